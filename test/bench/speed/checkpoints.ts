import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { runLongwick } from './support/command-line';
import { checkBelow, computeMedian, formatCount, formatMs, printFigure, printMethod } from './support/figures';
import { model, MODEL } from './support/model';

const STEP_COUNT = 15;
const FILES_PER_DIRECTORY = 20;
const GOALS_MS = new Map([
  [100, 60],
  [10_000, 60],
  [100_000, 500],
]);

async function measureSteps(hasCheckpoints: boolean) {
  await runLongwick(['config', 'set', 'checkpoints', String(hasCheckpoints)]);
  const createStep = (index: number) => [{ name: 'shell', input: { command: `echo ${index} >> output.txt` } }];
  model.queueSteps(Array.from({ length: STEP_COUNT }, (_, index) => createStep(index)));
  const { stderr } = await runLongwick(['--model', MODEL, '--yes', '-p', 'Go on.']);
  assert.doesNotMatch(stderr, /unavailable|: (failed|refused|exit [1-9]\d*)$/m);
  return { slowestMs: Math.max(...model.latenciesMs), medianMs: computeMedian(model.latenciesMs.slice(1)) };
}

printMethod(
  `the built command line; the median of ${STEP_COUNT} commands that each change one file, with checkpoints on, less that with them off. Files of 1 kB, ${FILES_PER_DIRECTORY} per directory. The model answers at once, so the first checkpoint overlaps nothing.`,
);
for (const [fileCount, goalMs] of GOALS_MS) {
  const workspace = join(homedir(), `workspace-${fileCount}`);
  for (let index = 0; index < fileCount; index++) {
    const directory = join(workspace, `directory-${Math.floor(index / FILES_PER_DIRECTORY)}`);
    if (index % FILES_PER_DIRECTORY === 0) mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, `${index}.ts`), `export const value = ${index};\n`.repeat(40));
  }
  process.chdir(workspace);
  const [withCheckpoints, without] = [await measureSteps(true), await measureSteps(false)];
  const addedMs = withCheckpoints.medianMs - without.medianMs;
  const size = `${formatCount(fileCount)} files`;
  printFigure(`Added to a writing command, ${size}`, formatMs(addedMs), checkBelow(addedMs, goalMs, 'ms'));
  printFigure(`The step with the first checkpoint, ${size}`, formatMs(withCheckpoints.slowestMs));
  printFigure(`A step with checkpoints off, ${size}`, formatMs(without.medianMs));
}
