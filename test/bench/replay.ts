// Runs the referee on a built command line, and sums the `estimated_cost` that it reports.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { toUsageTotals } from '../../extension/usage/ledger';
import { CHECKOUT } from '../../scripts/launch/programs.js';
import { runProgram } from '../support/cli';

export const REFEREE = join(CHECKOUT, 'test/referee');
export const WORKLOADS = readdirSync(join(REFEREE, 'workloads')).map((file) => basename(file, '.json'));
/** Maximum difference between `estimated_cost` and the referee's bill, in USD. */
export const TOLERANCE_DOLLARS = 0.001;

export interface ReplayResult {
  workload: string;
  model: string;
  dollars: number;
  /** The sum of `estimated_cost` over the workload's runs. */
  estimated: number;
  /** Longwick's estimate of the bill without folds and early trims, as `/cost` shows it. */
  estimatedBaseline: number;
  steps: number;
  extraSteps: number;
  summaries: number;
  overflows: number;
  prompts: number;
  promptsKept: number;
  split: Record<'input' | 'read' | 'write' | 'output', number>;
  faults: Record<string, number>;
  /** Reported for traces only. */
  editMisses?: number;
  failedEdits?: number;
}

const quoteShellWord = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

function sumSavings(stateHome: string) {
  const sessions = join(stateHome, 'longwick/sessions');
  return readdirSync(sessions)
    .flatMap((id) =>
      readFileSync(join(sessions, id, 'transcript.jsonl'), 'utf8')
        .trim()
        .split('\n'),
    )
    .map((line) => JSON.parse(line))
    .reduce((sum, event) => sum + (event.type === 'usage' ? toUsageTotals(event).savedVersusBaseline : 0), 0);
}

export async function replayWorkload(
  cli: string,
  workload: string,
  model: string,
  { refereeFlags = [] as string[], settings = {} } = {},
): Promise<ReplayResult> {
  const root = mkdtempSync(join(tmpdir(), 'longwick-replay-'));
  try {
    // The referee discards an agent's output, so a wrapper keeps each run's JSON.
    const [wrapper, outputs] = [join(root, 'longwick'), join(root, 'outputs')];
    const command = `${quoteShellWord(process.execPath)} ${quoteShellWord(cli)} -o json "$@" > "$(mktemp ${quoteShellWord(`${outputs}/XXXXXX`)})"`;
    mkdirSync(outputs);
    const [stateHome, configHome] = [join(root, 'state'), join(root, 'config')];
    const variables = `XDG_STATE_HOME=${quoteShellWord(stateHome)} XDG_CONFIG_HOME=${quoteShellWord(configHome)}`;
    mkdirSync(join(configHome, 'longwick'), { recursive: true });
    writeFileSync(join(configHome, 'longwick/settings.json'), JSON.stringify(settings));
    writeFileSync(wrapper, `#!/bin/sh\nexport ${variables}\nexec ${command}\n`, { mode: 0o700 });

    const args = [join(REFEREE, 'replay.mjs'), '--bin', wrapper, '--model', model, ...refereeFlags, workload];
    const { stdout, stderr, code } = await runProgram(process.execPath, args);
    if (code !== 0) throw new Error(`The replay of ${workload} on ${model} failed:\n${stderr}`);
    const costs = readdirSync(outputs).map(
      (file) => JSON.parse(readFileSync(join(outputs, file), 'utf8')).estimated_cost,
    );
    const estimated = costs.reduce((sum, cost) => sum + cost, 0);
    return { ...JSON.parse(stdout), estimated, estimatedBaseline: estimated + sumSavings(stateHome) };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
