// The PATH of the user's login shell. It is cached on disk, because the command line starts a process per prompt.
import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { getCachePath, PRIVATE_DIRECTORY_OPTIONS, PRIVATE_FILE_OPTIONS } from '../../base/directories';
import { logError } from '../../base/logger';
import { killTree } from './process-tree';

/** Commands wait at most this long after resolution starts. It then continues in the background. */
const WAIT_MS = 3000;
const SHELL_TIMEOUT_MS = 20_000;
const DAY_MS = 86_400_000;
const MAX_OUTPUT_CHARS = 100_000;
const MARKER = '__LONGWICK_PATH__';
const MARKED_PATH = new RegExp(`${MARKER}\\n(.*)\\n${MARKER}`);
/** The profile starts from this, so that one project's virtual environment cannot enter the shared cache. */
const INITIAL_PATH = '/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin';
const PROFILE_FILES = '.profile .bash_profile .bash_login .bashrc .zshenv .zprofile .zshrc .config/fish/config.fish';

/** `path` is absent if the shell did not answer within `WAIT_MS`. */
interface CacheEntry {
  key: string;
  path?: string;
}

let loginPath = '';
let resolution: Promise<void> | undefined;

/** Changes daily, and when a profile does. */
function getCacheKey(shell: string): string {
  const times = PROFILE_FILES.split(' ').map(
    (name) => statSync(join(homedir(), name), { throwIfNoEntry: false })?.mtimeMs,
  );
  return [shell, Math.floor(Date.now() / DAY_MS), ...times].join();
}

function readCache(file: string): CacheEntry | undefined {
  try {
    return JSON.parse(readFileSync(file, 'utf8')) as CacheEntry;
  } catch {
    return undefined;
  }
}

function writeCache(file: string, entry: CacheEntry): void {
  try {
    mkdirSync(dirname(file), PRIVATE_DIRECTORY_OPTIONS);
    writeFileSync(file, JSON.stringify(entry), PRIVATE_FILE_OPTIONS);
  } catch (error) {
    logError('Caching the login PATH failed', error);
  }
}

/** Resolves with an empty string if `shell` fails or times out. It never keeps this process alive. */
function queryShell(shell: string): Promise<string> {
  const { USER, LOGNAME, LANG, ZDOTDIR, XDG_CONFIG_HOME } = process.env;
  const child = spawn(shell, ['-i', '-l', '-c', `echo ${MARKER}; /usr/bin/printenv PATH; echo ${MARKER}`], {
    cwd: homedir(),
    env: { USER, LOGNAME, LANG, ZDOTDIR, XDG_CONFIG_HOME, HOME: homedir(), SHELL: shell, PATH: INITIAL_PATH },
    stdio: ['ignore', 'pipe', 'ignore'],
    detached: true,
  });
  const killShell = (): void => void (child.pid && killTree(child.pid));
  const timer = setTimeout(killShell, SHELL_TIMEOUT_MS).unref();
  process.on('exit', killShell);
  child.unref();
  (child.stdout as typeof child.stdout & { unref(): void }).unref();
  return new Promise((resolve) => {
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      output = (output + chunk).slice(-MAX_OUTPUT_CHARS);
      const match = MARKED_PATH.exec(output);
      if (match) resolve(match[1]!);
    });
    child.on('error', () => resolve(''));
    child.on('close', () => {
      clearTimeout(timer);
      process.off('exit', killShell);
      resolve('');
    });
  });
}

async function resolveLoginPath(): Promise<void> {
  const shell = process.platform !== 'win32' && (process.env.SHELL || userInfo().shell);
  if (!shell) return;
  const file = getCachePath('login-path.json');
  const key = getCacheKey(shell);
  const cached = readCache(file);
  const isCurrent = cached?.key === key;
  loginPath = typeof cached?.path === 'string' ? cached.path : '';
  if (isCurrent && cached.path !== undefined) return;
  const query = queryShell(shell).then((path) => writeCache(file, { key, path: (loginPath = path || loginPath) }));
  // A shell that was too slow for an earlier process is not waited for again.
  if (isCurrent) return;
  await new Promise<void>((resolve) => {
    const timer = setTimeout(() => resolve(writeCache(file, { key })), WAIT_MS).unref();
    void query.then(() => resolve(clearTimeout(timer)));
  });
}

/** Starts the resolution, once per process. */
export function preloadLoginPath(): void {
  resolution ??= resolveLoginPath().catch((error: unknown) => logError('Resolving the login PATH failed', error));
}

/** Returns within `WAIT_MS` of the first `preloadLoginPath`. */
export async function waitForLoginPath(): Promise<void> {
  preloadLoginPath();
  // The resolution holds no reference on the event loop, so this timer keeps the process alive for it.
  const keepAlive = setTimeout(() => {}, SHELL_TIMEOUT_MS);
  await resolution;
  clearTimeout(keepAlive);
}

/** Appends the login shell's directories to the PATH of `env`. Its own come first, so an active toolchain still wins. */
export function addLoginPath(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inherited = env.PATH ? env.PATH.split(delimiter) : [];
  const added = loginPath
    .split(delimiter)
    .filter((directory) => isAbsolute(directory) && !inherited.includes(directory));
  return added.length ? { ...env, PATH: [...inherited, ...new Set(added)].join(delimiter) } : env;
}
