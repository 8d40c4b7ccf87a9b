import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../base/errors';
import { findOnPath } from '../base/find-on-path';
import { createHelperEnvironment } from './helper-environment';

const MAX_STDERR_CHARS = 1000;

/** The editor's own copy, else the one installed with the command line, else the one on the PATH. */
export async function findRipgrep(appRoot?: string): Promise<string> {
  const program = process.platform === 'win32' ? 'rg.exe' : 'rg';
  const platform = `${process.platform}-${process.arch}`;
  const binaryDirectories = ['ripgrep/bin', `ripgrep-universal/bin/${platform}`, `ripgrep-${platform}/bin`];
  const inEditor = (appRoot ? ['node_modules', 'node_modules.asar.unpacked'] : [])
    .flatMap((modules) =>
      binaryDirectories.map((directory) => join(appRoot ?? '', modules, '@vscode', directory, program)),
    )
    .find((path) => existsSync(path));
  const path =
    inEditor ??
    (await import('@vscode/ripgrep').then(
      ({ rgPath }) => rgPath,
      () => findOnPath(program),
    ));
  if (!path)
    throw new UserError(
      'ripgrep_not_found',
      'Searching needs ripgrep, which was not found. Install it so that `rg` is on the PATH.',
    );
  return path;
}

/** Runs ripgrep and passes each output record to `onRecord`, until that returns false. */
export function runRipgrep(
  run: {
    program: string;
    args: string[];
    cwd: string;
    separator?: string;
    input?: string | Buffer;
    signal?: AbortSignal;
  },
  onRecord: (record: string) => boolean | void,
): Promise<void> {
  const { program, args, cwd, separator = '\n', signal } = run;
  return new Promise((resolve, reject) => {
    // With --no-messages, unreadable files are skipped and stderr reports only an invalid pattern or option.
    const child = spawn(program, ['--no-config', '--no-messages', ...args], {
      cwd,
      signal,
      env: createHelperEnvironment(),
      stdio: 'pipe',
      windowsHide: true,
    });
    // Ripgrep closes its input early when it is stopped or the pattern is invalid.
    child.stdin.on('error', () => {}).end(run.input);
    let rest = '';
    let stderr = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      if (child.killed) return;
      // Splitting only the new chunk keeps a very long record linear.
      const records = chunk.split(separator);
      records[0] = rest + records[0];
      rest = records.pop() ?? '';
      if (records.some((record) => onRecord(record) === false)) child.kill();
    });
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
      stderr = (stderr + chunk).slice(0, MAX_STDERR_CHARS);
    });
    child.on('error', reject);
    child.on('close', (code) =>
      code === 2 && stderr ? reject(new UserError('search_failed', stderr.trim())) : resolve(),
    );
  });
}
