import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { probeSandbox } from '../../../extension/workspace/sandbox/probe';
import { runLongwick } from './support/command-line';
import { checkBelow, computeMedian, formatCount, formatMs, printFigure, printMethod } from './support/figures';
import { model, MODEL } from './support/model';

const STEP_COUNT = 30;
const FILES_PER_DIRECTORY = 10;
const COMMANDS = { 'read-only': 'true', writable: 'touch a' };

async function measureStep(command: string, mode: string) {
  model.queueSteps(
    Array.from({ length: STEP_COUNT }, (_, index) => [
      { name: 'shell', input: { command: `${command}${' a'.repeat(index)}` } },
    ]),
  );
  const { stderr } = await runLongwick(['--model', MODEL, '--approvals', mode, '-p', 'Go on.']);
  assert.doesNotMatch(stderr, /: (failed|refused|exit [1-9]\d*)$/m);
  return computeMedian(model.latenciesMs.slice(1));
}

const probe = await probeSandbox();
assert.ok('backend' in probe, JSON.stringify(probe));
printMethod(
  `the built command line with checkpoints off; the median of ${STEP_COUNT} steps in auto, less that in allowAll. ${FILES_PER_DIRECTORY} files per directory.`,
);
await runLongwick(['config', 'set', 'checkpoints', 'false']);
for (const fileCount of [100, 10_000]) {
  const workspace = join(homedir(), `workspace-${fileCount}`);
  for (let index = 0; index < fileCount; index++) {
    const directory = join(workspace, `directory-${Math.floor(index / FILES_PER_DIRECTORY)}`);
    mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, index ? `${index}.ts` : '.env'), '');
  }
  // The scan does not cache a directory that changed in the last two seconds.
  await sleep(2000);
  process.chdir(workspace);
  for (const [access, command] of Object.entries(COMMANDS)) {
    const addedMs = (await measureStep(command, 'auto')) - (await measureStep(command, 'allowAll'));
    printFigure(
      `Added by the ${access} sandbox, ${formatCount(fileCount)} files`,
      formatMs(addedMs),
      checkBelow(addedMs, 60, 'ms'),
    );
  }
}
