// Finds and runs external programs. This directory runs before `npm ci`, so it imports only Node's modules.
import { spawnSync } from 'node:child_process';
import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const TOOLS = join(CHECKOUT, '.tools');

const WINDOWS = process.platform === 'win32';

/** An expected failure, printed without a stack trace. */
export class SetupError extends Error {}

/** Returns the program's absolute path, searching PATH and then `extraDirectories`. */
export function findProgram(name, ...extraDirectories) {
  const files = WINDOWS ? [`${name}.exe`, `${name}.cmd`] : [name];
  return [...(process.env.PATH ?? '').split(delimiter), ...extraDirectories]
    .flatMap((directory) => files.map((file) => join(directory, file)))
    .find((path) => isFile(path));
}

function isFile(path) {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Runs a program synchronously in the checkout. With `stdio: 'pipe'` its output is shown only on failure. */
export function runSync(program, args, options = {}) {
  const spawnOptions = { cwd: CHECKOUT, stdio: 'inherit', ...options };
  // Windows runs a batch file only through a shell, which takes a single command line.
  const result = program.endsWith('.cmd')
    ? spawnSync([program, ...args].map((word) => `"${word}"`).join(' '), { ...spawnOptions, shell: true })
    : spawnSync(program, args, spawnOptions);
  if (result.status !== 0) {
    const output = result.error?.message ?? [result.stdout, result.stderr].join('');
    throw new SetupError(`This command failed: ${[program, ...args].join(' ')}\n${output}`);
  }
}

export const runNpm = (args, options) => runSync(findProgram('npm') ?? 'npm', args, options);

/** The `code` command of a desktop VS Code that can open a window here. */
export function findDesktopCode() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return undefined;
  const inMacApp = 'Applications/Visual Studio Code.app/Contents/Resources/app/bin';
  const directories = WINDOWS
    ? [`${process.env.LOCALAPPDATA}/Programs`, `${process.env.ProgramFiles}`].map((root) =>
        join(root, 'Microsoft VS Code/bin'),
      )
    : [join('/', inMacApp), join(homedir(), inMacApp)];
  const code = findProgram('code', ...directories) ?? findProgram('code-insiders');
  // In a remote window and in WSL, `code` is a remote CLI and does not support --extensionDevelopmentPath.
  const isRemoteCli = code && (realpathSync(code).includes('remote-cli') || code.startsWith('/mnt/'));
  return isRemoteCli ? undefined : code;
}
