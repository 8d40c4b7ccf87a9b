// Reads the quota from Codex's app server, since the ChatGPT sign-in reports none. Codex must use the same account.
import { spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { createInterface } from 'node:readline';
import { getErrorMessage } from '../../base/errors';
import type { Quota, QuotaWindow } from '../types';

/** Covers Codex's start-up and its request to OpenAI. */
const TIMEOUT_MS = 15_000;

const CODEX_REQUIRED_MESSAGE = "ChatGPT's usage windows can be read only through the Codex command line";

interface CodexWindow {
  usedPercent: number;
  windowDurationMins: number | null;
  /** Unix seconds. */
  resetsAt: number | null;
}

interface RateLimitSnapshot {
  primary: CodexWindow | null;
  secondary: CodexWindow | null;
  planType?: string | null;
}

/** Labels a window by its duration, since `primary` and `secondary` have no fixed meaning. */
function formatWindowLabel(minutes: number | null): string {
  if (!minutes) return 'Usage';
  if (minutes === 7 * 24 * 60) return 'Weekly';
  return minutes % (24 * 60) === 0 ? `${minutes / (24 * 60)}-day` : `${Number((minutes / 60).toFixed(1))}-hour`;
}

function toQuotaWindows({ primary, secondary }: RateLimitSnapshot): QuotaWindow[] {
  return [primary, secondary]
    .flatMap((window) => window ?? [])
    .sort((a, b) => (a.windowDurationMins ?? 0) - (b.windowDurationMins ?? 0))
    .map(({ usedPercent, windowDurationMins, resetsAt }) => ({
      label: formatWindowLabel(windowDurationMins),
      usedFraction: usedPercent / 100,
      resetsAt: resetsAt ? resetsAt * 1000 : undefined,
    }));
}

/** The quota of the account `email`, or a message that explains why it is unavailable. */
export async function readCodexQuota(
  email: string | undefined,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<Quota | string> {
  // On Windows npm installs a .cmd file, which needs a shell. The shell searches `cwd` first, so `cwd` is not the
  // workspace.
  const child = spawn('codex', ['app-server'], {
    env,
    signal,
    cwd: homedir(),
    shell: process.platform === 'win32',
    stdio: ['pipe', 'pipe', 'ignore'],
    windowsHide: true,
  });
  const reader = createInterface({ input: child.stdout });
  const lines = reader[Symbol.asyncIterator]();
  let failure: NodeJS.ErrnoException | undefined;
  const recordFailure = (error: Error): void => {
    failure ??= error;
    reader.close();
  };
  child.on('error', recordFailure);
  child.stdin.on('error', recordFailure);
  const timer = setTimeout(() => recordFailure(new Error('it did not answer')), TIMEOUT_MS);

  const sendRequest = async <Result>(method: string, params?: object): Promise<Result> => {
    child.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const { id, result, error } = JSON.parse(line.value) as { id?: string; result: Result; error?: Error };
      if (id !== method) continue;
      if (error) throw new Error(error.message);
      return result;
    }
    throw failure ?? new Error('it ended without an answer');
  };

  try {
    await sendRequest('initialize', { clientInfo: { name: 'longwick', title: 'Longwick', version: '1' } });
    child.stdin.write(`${JSON.stringify({ method: 'initialized' })}\n`);
    const { account } = await sendRequest<{ account: { email?: string; planType?: string } | null }>(
      'account/read',
      {},
    );
    if (!email || account?.email?.toLowerCase() !== email.toLowerCase()) {
      return `${CODEX_REQUIRED_MESSAGE}, which is not signed in to the same account. Run \`codex login\`.`;
    }
    const { rateLimits } = await sendRequest<{ rateLimits: RateLimitSnapshot }>('account/rateLimits/read');
    const windows = toQuotaWindows(rateLimits);
    const plan = (rateLimits.planType ?? account.planType)?.replace(/^./, (first) => first.toUpperCase());
    return windows.length ? { plan, windows } : 'Codex reports no usage windows for this account.';
  } catch (error) {
    signal.throwIfAborted();
    return `${CODEX_REQUIRED_MESSAGE}, which ${failure?.code === 'ENOENT' ? 'is not installed' : `failed: ${getErrorMessage(error)}`}.`;
  } finally {
    clearTimeout(timer);
    child.stdin.end();
    child.kill();
  }
}
