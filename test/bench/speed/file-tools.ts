import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from '../../../scripts/launch/programs.js';
import { createPdf } from '../../support/pdf';
import { runCalls, timeCall } from './support/command-line';
import { formatCount, formatMs, measureMedian, printFigure, printMethod, SCALES } from './support/figures';
import { enterWorkspace, generateText } from './support/input';
import { takeSourceLines, takeSourceText } from './support/source-code';

/** Only GPT models are given `apply_patch`. The scripted server ignores the model's name. */
const PATCH_MODEL = 'anthropic/gpt-5.5';
const HUNKS_PER_FILE = 4;
const TEST_OUTPUT = readFileSync(join(CHECKOUT, 'test/fixtures/failed-commands/vitest.txt'), 'utf8');

async function timePatch(fileCount: number) {
  let patch = '*** Begin Patch\n';
  for (let index = 0; index < fileCount; index++) {
    const blocks = Array.from({ length: HUNKS_PER_FILE }, (_, hunk) => `${takeSourceText(75)}let step${hunk} = 0;\n`);
    writeFileSync(`${index}.js`, blocks.join(''));
    patch += `*** Update File: ${index}.js\n`;
    for (const hunk of blocks.keys()) patch += `@@\n-let step${hunk} = 0;\n+let step${hunk} = 1;\n`;
  }
  const call = { name: 'apply_patch', input: { input: `${patch}*** End Patch` } };
  return (await runCalls([call], [], { modelRef: PATCH_MODEL })).waits.at(-1)!;
}

/** Every tenth cell has a plot of 40 kB. */
function writeNotebook(cellCount: number) {
  const cells = Array.from({ length: cellCount }, (_, index) => ({
    cell_type: 'code',
    execution_count: index,
    id: `cell-${index}`,
    metadata: {},
    outputs: [
      index % 10
        ? { name: 'stdout', output_type: 'stream', text: [generateText(300)] }
        : { data: { 'image/png': btoa(generateText(30_000)) }, metadata: {}, output_type: 'display_data' },
    ],
    source: [...takeSourceLines(10).map((line) => `${line}\n`), `result_${index} = 0`],
  }));
  writeFileSync('analysis.ipynb', JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5 }, null, 1));
}

async function timeNotebookEdit(cellCount: number) {
  writeNotebook(cellCount);
  const input = { path: 'analysis.ipynb', old_text: 'result_20 = 0', new_text: 'result_20 = 1' };
  return (await runCalls([{ name: 'edit_file', input }])).waits.at(-1)!;
}

async function timeFailure() {
  const call = { name: 'shell', input: { command: 'cat output.log; exit 1' } };
  return (await runCalls([call], [], { expectsFailure: true })).waits.at(-1)!;
}

printMethod(
  'the built command line, from the reply that makes the first call of a process to the next request; median of 3, except for PDFs. ' +
    'Patched files have 300 lines, PDF pages 3,000 characters, and the failed command prints recorded vitest output.',
);
for (const scale of SCALES) {
  enterWorkspace(`patch-${scale}`);
  printFigure(
    `apply_patch, ${5 * scale} files of ${HUNKS_PER_FILE} hunks`,
    formatMs(await measureMedian(3, () => timePatch(5 * scale))),
  );

  enterWorkspace(`formats-${scale}`);
  const cellCount = 100 * scale;
  const notebookSize = `a notebook of ${formatCount(cellCount)} cells`;
  printFigure(`edit_file, ${notebookSize}`, formatMs(await measureMedian(3, () => timeNotebookEdit(cellCount))));
  printFigure(`read_file, ${notebookSize}`, formatMs(await timeCall('read_file', { path: 'analysis.ipynb' })));

  writeFileSync('paper.pdf', createPdf(Array.from({ length: 30 * scale }, () => generateText(3000))));
  const pdfCalls = [1, 1001].map((start_line) => ({ name: 'read_file', input: { path: 'paper.pdf', start_line } }));
  const [, firstMs, laterMs] = (await runCalls(pdfCalls)).waits;
  printFigure(`read_file, a PDF of ${30 * scale} pages`, formatMs(firstMs));
  printFigure('  A further range of it', formatMs(laterMs));

  enterWorkspace(`failure-${scale}`);
  const output = TEST_OUTPUT.repeat(10 * scale);
  writeFileSync('output.log', output);
  printFigure(
    `A failed command and its preview, ${(output.length / 1e6).toFixed(1)} MB of output`,
    formatMs(await measureMedian(3, timeFailure)),
  );
}
