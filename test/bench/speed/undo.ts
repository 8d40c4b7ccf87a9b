import assert from 'node:assert/strict';
import { runCalls, runLongwick, timeRun } from './support/command-line';
import { formatCount, formatMs, measureMs, printFigure, printMethod } from './support/figures';
import { enterWorkspace } from './support/input';
import { createMarkCommand, writeCodeFiles } from './support/source-code';

async function timeRestore(command: string) {
  return measureMs(async () => assert.match((await runLongwick(['--continue', '-p', command])).stdout, /^Restored/));
}

printMethod(
  'the built command line, from start to exit. One command changed every 50th line of real source files. ' +
    '/undo and /redo are single runs, and include flushing their snapshots to disk.',
);
for (const [fileCount, lineCount] of [
  [50, 200],
  [500, 200],
  [1, 2000],
  [1, 20_000],
]) {
  enterWorkspace(`${fileCount}-${lineCount}`);
  writeCodeFiles('src', fileCount, lineCount);
  await runCalls([{ name: 'shell', input: { command: createMarkCommand('src/*', 50, 'changed') } }]);
  const size = `${fileCount} × ${formatCount(lineCount)} lines`;
  printFigure(`longwick -p /diff, ${size}`, formatMs(await timeRun('--continue', '-p', '/diff')));
  printFigure(`longwick -p /undo, ${size}`, formatMs(await timeRestore('/undo')));
  printFigure(`longwick -p /redo, ${size}`, formatMs(await timeRestore('/redo')));
}
