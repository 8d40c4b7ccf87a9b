// The checks of `/doctor`.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { getErrorMessage } from '../../base/errors';
import { findOnPath } from '../../base/find-on-path';
import { formatPlural } from '../../protocol/format';
import { createHelperEnvironment } from '../../workspace/helper-environment';
import type { AgentContext } from '../agent-context';
import { loadMcpTools } from '../tool-registry';
import { checkModel } from './model-checks';
import type { CheckResult, Diagnosis } from './types';

const PROGRAM_TIMEOUT_MS = 10_000;

async function checkProgram(
  name: string,
  findProgram: () => Promise<string | undefined> | string | undefined,
  failure: Omit<CheckResult, 'name'>,
): Promise<CheckResult> {
  try {
    const program = await findProgram();
    if (!program) return { name, ...failure, detail: `Not on the PATH. ${failure.detail}` };
    const options = { env: createHelperEnvironment(), timeout: PROGRAM_TIMEOUT_MS, windowsHide: true };
    const { stdout } = await promisify(execFile)(program, ['--version'], options);
    return { name, status: 'passed', detail: stdout.split('\n')[0]!.trim() };
  } catch (error) {
    return { name, ...failure, detail: `${getErrorMessage(error).trim().replace(/\.$/, '')}. ${failure.detail}` };
  }
}

async function checkSandbox({ workspace }: AgentContext): Promise<CheckResult> {
  const reason = await workspace.sandbox.getUnavailableReason();
  return reason
    ? { name: 'Sandbox', status: 'warning', detail: `${reason} Until then, the auto mode asks before each command.` }
    : { name: 'Sandbox', status: 'passed', detail: 'It ran an empty command.' };
}

/** Starts the servers as a turn does, with the usual approvals. */
async function checkMcpServers(agentContext: AgentContext, signal: AbortSignal): Promise<CheckResult[]> {
  const warnings: string[] = [];
  const emit: AgentContext['emit'] = (event) =>
    void (event.type === 'warning' ? warnings.push(event.text) : agentContext.emit(event));
  await loadMcpTools({ ...agentContext, emit }, signal);
  const servers = agentContext.services.mcp.getStatus();
  const checks = servers.map(({ name: serverName, state, tools, error }): CheckResult => {
    const name = `MCP server ${serverName}`;
    if (state === 'ready') return { name, status: 'passed', detail: formatPlural(tools, 'tool') };
    if (state === 'disabled') return { name, status: 'skipped', detail: 'It is disabled. /mcp enables it.' };
    const cause = (error ?? `Its state is ${state}`).replace(/\.?$/, '.');
    return state === 'failed'
      ? { name, status: 'failed', detail: `${cause} Correct its definition, then run /reload.` }
      : {
          name,
          status: 'warning',
          detail: `${cause} To use it, trust the workspace and approve the server (--yes on the command line).`,
        };
  });
  // The remaining warnings concern configuration files, whose servers have no status.
  for (const detail of warnings.filter((text) => !servers.some(({ error }) => error && text.includes(error))))
    checks.push({ name: 'MCP configuration', status: 'warning', detail });
  return checks.length ? checks : [{ name: 'MCP servers', status: 'passed', detail: 'None is configured.' }];
}

export async function runChecks(agentContext: AgentContext, signal: AbortSignal): Promise<Diagnosis> {
  const diagnosis = await checkModel(agentContext, signal);
  agentContext.setActivity({ state: 'tools' });
  const [sandbox, git, ripgrep, servers] = await Promise.all([
    checkSandbox(agentContext),
    checkProgram('git', () => findOnPath(process.platform === 'win32' ? 'git.exe' : 'git'), {
      status: 'warning',
      detail: 'Install git, which /review and git commands need.',
    }),
    checkProgram('ripgrep', () => agentContext.services.host.workspace.getRipgrepPath(), {
      status: 'failed',
      detail: 'Reinstall Longwick, or put a working `rg` on the PATH.',
    }),
    checkMcpServers(agentContext, signal),
  ]);
  return { ...diagnosis, checks: [...diagnosis.checks, sandbox, git, ripgrep, ...servers] };
}
