import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { generateLargeConfiguration } from '../../support/rule-files';
import { runCalls } from './support/command-line';
import { checkBelow, computeMedian, formatMs, printFigure, printMethod } from './support/figures';

const RUN_COUNT = 25;

printMethod(
  `200 path rules, 100 skills and 20 agents of 2 kB. From the start of the built command line to its first request; median of ${RUN_COUNT} runs that alternate with an empty project.`,
);
const [emptyDirectory, largeDirectory] = ['empty', 'large'].map((name) => join(homedir(), name));
mkdirSync(emptyDirectory);
for (const [name, text] of Object.entries<string>(generateLargeConfiguration())) {
  mkdirSync(dirname(join(largeDirectory, name)), { recursive: true });
  writeFileSync(join(largeDirectory, name), text);
}

async function measureStartUp(directory: string) {
  process.chdir(directory);
  return (await runCalls([])).waits[0];
}

const runs: number[][] = [];
while (runs.length < RUN_COUNT) runs.push([await measureStartUp(emptyDirectory), await measureStartUp(largeDirectory)]);
// The machine's speed drifts, so each run is compared with its neighbour.
const addedMs = computeMedian(runs.map(([emptyMs, largeMs]) => largeMs - emptyMs));
printFigure('Start-up in an empty project', formatMs(computeMedian(runs.map(([emptyMs]) => emptyMs))));
printFigure('Added by 320 files', formatMs(addedMs), checkBelow(addedMs, 50, 'ms'));
