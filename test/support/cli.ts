import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CHECKOUT } from '../../scripts/launch/programs.js';
import { getRunDirectory } from './run-directory';

interface RunOptions {
  cwd?: string;
  /** Added to the test's own environment, which has a fresh home and no keys. */
  env?: NodeJS.ProcessEnv;
  stdin?: string | Buffer;
}

/** Returns the path of the command-line bundle, building it on first use in a test run. */
export function getCliPath() {
  const directory = join(getRunDirectory(), 'cli');
  if (!existsSync(directory)) {
    const temporaryDirectory = mkdtempSync(`${directory}-`);
    execFileSync(process.execPath, ['test/support/build-cli.js', temporaryDirectory], { cwd: CHECKOUT });
    try {
      renameSync(temporaryDirectory, directory);
    } catch (error) {
      // Another worker may have finished first.
      if (!existsSync(directory)) throw error;
    }
  }
  return join(directory, 'longwick.cjs');
}

/** Does not block, so a fake provider in this process can answer the program. */
export async function runProgram(program: string, args: string[], { cwd, env, stdin }: RunOptions = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(stdin);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { stdout, stderr, code: code as number | null };
}

export const runCli = (args: string[], options?: RunOptions) =>
  runProgram(process.execPath, [getCliPath(), ...args], options);
