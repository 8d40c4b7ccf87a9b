import assert from 'node:assert/strict';
import { join } from 'node:path';
import { CHECKOUT } from '../../../../scripts/launch/programs.js';
import { runProgram } from '../../../support/cli';
import { measureMs, measureMedian } from './figures';
import { type Call, model, MODEL } from './model';

export const CLI = join(CHECKOUT, 'dist/cli/longwick.cjs');

export async function runLongwick(args: string[], nodeArgs: string[] = []) {
  const result = await runProgram(process.execPath, [...nodeArgs, CLI, ...args]);
  assert.equal(result.code, 0, result.stderr);
  return result;
}

/** From the start of the process to its exit. */
export const timeRun = (...args: string[]) => measureMedian(3, () => measureMs(() => runLongwick(args)));

interface CallOptions {
  nodeArgs?: string[];
  modelRef?: string;
  expectsFailure?: boolean;
}

/** Runs a prompt with one reply per entry of `calls`. Returns each request's latency and the standard error. */
export async function runCalls(
  calls: Call[],
  args: string[] = [],
  { nodeArgs, modelRef = MODEL, expectsFailure = false }: CallOptions = {},
) {
  model.queueSteps(calls.map((call) => [call]));
  const { stderr } = await runLongwick(['--model', modelRef, '--yes', ...args, '-p', 'Go on.'], nodeArgs);
  assert.equal(/: (failed|refused|exit [1-9]\d*)$/m.test(stderr), expectsFailure, stderr);
  return { waits: model.latenciesMs, stderr };
}

/** From the reply that makes the call to the request with its result, as the first call of a new process. */
export const timeCall = (name: string, input: object, ...args: string[]) =>
  measureMedian(3, async () => (await runCalls([{ name, input }], args)).waits.at(-1)!);
