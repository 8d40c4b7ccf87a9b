// `npm run bench:cost [-- NAME... --model ID --no-pauses --no-baseline --workers N]`: what the referee's sessions
// cost through Longwick, beside other agents. NAME is part of a session's path, such as `traces` or `cclog`.
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { CHECKOUT, runNpm } from '../../scripts/launch/programs.js';
import otherAgents from '../referee/other-agents.json';
import { REFEREE, replayWorkload, TOLERANCE_DOLLARS, type ReplayResult } from './replay';

const [SONNET, HAIKU] = ['claude-sonnet-5-5', 'claude-haiku-4-5'];
const SESSION_SETS = ['traces', 'workloads'] as const;
const WIDE_REFACTOR = 'wide-refactor';
/** Maximum error of the estimated bill without folds, on a trace. */
const MAX_BASELINE_ERROR_PERCENT = 5;

type SessionSet = (typeof SESSION_SETS)[number];
/** `baselineDollars` is the bill of a second replay with `foldEarly` off. */
type SessionResult = ReplayResult & { baselineDollars?: number };
type RecordedResults = Record<string, { agent: string; dollars: number; promptsKept: number }[] | undefined>;

const { values: options, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: 'string' },
    'no-pauses': { type: 'boolean' },
    'no-baseline': { type: 'boolean' },
    workers: { type: 'string' },
  },
});

const sumBy = (rows: ReplayResult[], getValue: (row: SessionResult) => number | undefined) =>
  rows.reduce((sum, row) => sum + (getValue(row) ?? 0), 0);
const countFaults = (row: ReplayResult) => Object.values(row.faults).reduce((sum, count) => sum + count, 0);
const computeExtraStepPercent = (rows: ReplayResult[]) =>
  (100 * sumBy(rows, (row) => row.extraSteps)) / sumBy(rows, (row) => row.steps);
const computeBaselineErrorPercent = ({ estimatedBaseline, baselineDollars = estimatedBaseline }: SessionResult) =>
  100 * Math.abs(estimatedBaseline / baselineDollars - 1);
const listSessions = (set: SessionSet) => readdirSync(join(REFEREE, set)).map((file) => join(set, file));

function printTable(title: string, rows: string[][]) {
  const head = [
    '',
    'Dollars',
    'Extra steps',
    'Edit misses',
    'Prompts kept',
    'Summaries',
    'Overflows',
    'Faults',
    "Longwick's own figure",
    'Without folds',
    'Estimate of that',
  ];
  const widths = head.map((name, column) => Math.max(name.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const formatRow = (cells: string[]) =>
    `| ${widths.map((width, column) => (cells[column] ?? '').padEnd(width)).join(' | ')} |`;
  console.log([`\n${title}\n`, ...[head, widths.map((width) => '-'.repeat(width)), ...rows].map(formatRow)].join('\n'));
}

function formatCells(name: string, rows: SessionResult[]) {
  const sumField = (field: Exclude<keyof SessionResult, 'workload' | 'model' | 'faults' | 'split'>) =>
    sumBy(rows, (row) => row[field]);
  return [
    name,
    `$${sumField('dollars').toFixed(4)}`,
    `${sumField('extraSteps')} of ${sumField('steps')} (${computeExtraStepPercent(rows).toFixed(1)}%)`,
    rows[0]?.editMisses === undefined ? '' : String(sumField('editMisses')),
    `${sumField('promptsKept')} of ${sumField('prompts')}`,
    String(sumField('summaries')),
    String(sumField('overflows')),
    String(sumBy(rows, countFaults)),
    `$${sumField('estimated').toFixed(4)}`,
    ...(rows[0]?.baselineDollars === undefined
      ? []
      : [
          `$${sumField('baselineDollars').toFixed(4)}`,
          `$${sumField('estimatedBaseline').toFixed(4)} (error up to ${Math.max(...rows.map(computeBaselineErrorPercent)).toFixed(1)}%)`,
        ]),
  ];
}

function printComparison(model: string, set: SessionSet, rows: ReplayResult[]) {
  const promptCount = sumBy(rows, (row) => row.prompts);
  const recorded: RecordedResults = (options['no-pauses'] ? otherAgents.withoutPauses : otherAgents)[set];
  printTable(`${model}, all ${rows.length} ${set} (default settings unless marked; other agents as recorded)`, [
    formatCells('Longwick', rows),
    ...(recorded[model] ?? []).map(({ agent, dollars, promptsKept }) => [
      agent,
      `$${dollars}`,
      '',
      '',
      `${promptsKept} of ${promptCount}`,
    ]),
  ]);
  const parts = (['output', 'read', 'write'] as const).map(
    (part) => `${part} $${sumBy(rows, ({ split }) => split[part]).toFixed(2)}`,
  );
  console.log(`\nLongwick's bill by rate: ${parts.join(', ')}`);
}

/** The targets apply to Sonnet, with the recorded pauses. */
function printTargets(set: SessionSet, rows: ReplayResult[]) {
  const piDollars: Record<string, number> = otherAgents.piDollarsByTrace;
  const dollars = sumBy(rows, (row) => row.dollars);
  const targets: [label: string, value: number, maximum: number][] =
    set === 'traces'
      ? [
          ['Bill, in dollars', dollars, 19],
          ['Extra steps, in percent', computeExtraStepPercent(rows), 1],
          ['Edit misses', sumBy(rows, (row) => row.editMisses), 5],
          [
            "Highest bill of one trace, in percent of pi's",
            Math.max(...rows.map((row) => (100 * row.dollars) / piDollars[row.workload])),
            105,
          ],
        ]
      : [
          ['Bill, in dollars', dollars, 21.95],
          ['Extra steps, in percent', computeExtraStepPercent(rows), 3],
        ];
  console.log();
  for (const [label, value, maximum] of targets)
    console.log(
      `${label}: ${Number(value.toFixed(2))} (target: at most ${maximum}; ${value <= maximum ? 'met' : 'not met'})`,
    );
}

function findProblems(row: SessionResult) {
  const isTrace = row.editMisses !== undefined;
  return [
    Math.abs(row.estimated - row.dollars) > TOLERANCE_DOLLARS && `estimated $${row.estimated}, billed $${row.dollars}`,
    isTrace &&
      computeBaselineErrorPercent(row) > MAX_BASELINE_ERROR_PERCENT &&
      `estimated $${row.estimatedBaseline} without folds, billed $${row.baselineDollars}`,
    countFaults(row) > 0 && `faults ${JSON.stringify(row.faults)}`,
    row.overflows > 0 && 'overflowed',
    row.promptsKept < row.prompts && 'lost prompts',
    Boolean(row.failedEdits) && `${row.failedEdits} failed edits`,
    row.workload === WIDE_REFACTOR && row.extraSteps > 0 && 'took extra steps',
  ].flatMap((problem) => (problem ? `${row.workload} on ${row.model}: ${problem}` : []));
}

const models = options.model ? [options.model] : [SONNET, HAIKU];
const sessionFiles = SESSION_SETS.flatMap(listSessions);
const jobs = [
  ...models.flatMap((model) => sessionFiles.map((file) => ({ model, file }))),
  { model: models[0], file: `${WIDE_REFACTOR}.json` },
].filter(({ file }) => !names.length || names.some((name) => file.includes(name)));
if (!jobs.length) {
  console.error(`No session matches. They are: ${[...sessionFiles, WIDE_REFACTOR].join(', ')}`);
  process.exit(2);
}

runNpm(['run', 'build'], { stdio: 'pipe' });
const results: SessionResult[] = [];
const pendingJobs = jobs.entries();
const runWorker = async () => {
  const cliPath = join(CHECKOUT, 'dist/cli/longwick.cjs');
  for (const [index, { model, file }] of pendingJobs) {
    console.error(`Replaying ${basename(file, '.json')} on ${model}`);
    const refereeFlags = options['no-pauses'] ? ['--no-pauses'] : [];
    const replayWith = (settings: object) =>
      replayWorkload(cliPath, join(REFEREE, file), model, { refereeFlags, settings });
    results[index] = await replayWith({});
    if (!options['no-baseline']) results[index].baselineDollars = (await replayWith({ foldEarly: false })).dollars;
  }
};
await Promise.all(Array.from({ length: Math.max(1, Number(options.workers) || availableParallelism()) }, runWorker));

for (const model of new Set(jobs.map((job) => job.model))) {
  printTable(
    model,
    results.filter((row) => row.model === model).map((row) => formatCells(row.workload, [row])),
  );
  for (const set of SESSION_SETS) {
    const rows = results.filter((row, index) => row.model === model && dirname(jobs[index].file) === set);
    if (rows.length < listSessions(set).length) continue;
    printComparison(model, set, rows);
    if (model === SONNET && !options['no-pauses']) printTargets(set, rows);
  }
}

const problems = results.flatMap(findProblems);
console.log(`\n${problems.join('\n') || "Longwick's own figure is within a tenth of a cent of every bill."}`);
process.exitCode = problems.length ? 1 : 0;
