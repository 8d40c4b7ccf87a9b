import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runProgram } from '../../support/cli';
import { withEditor } from './support/editor';
import { measureMedian, printMethod, formatMs, printFigure, checkBelow } from './support/figures';

const SDKS = /node_modules\/(@anthropic-ai|openai|@modelcontextprotocol|@opentelemetry)\//;

async function activateAlone(): Promise<{ time: number; files: string[] }> {
  const { stdout, stderr, code } = await runProgram(process.execPath, [
    join(import.meta.dirname, 'support/activate.cjs'),
  ]);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

printMethod(
  'loading the code and running `activate`: alone in a new process, with a stand-in for the editor; ' +
    'then as Show Running Extensions gives it, while the rest of the window starts on the same cores.',
);
const alone = await measureMedian(9, async () => (await activateAlone()).time);
printFigure('Activation, alone', formatMs(alone), checkBelow(alone, 30, 'ms'));

const sources: string[] = (await activateAlone()).files
  .filter((file) => existsSync(`${file}.map`))
  .flatMap((file) => JSON.parse(readFileSync(`${file}.map`, 'utf8')).sources);
const fromSdks = sources.filter((source) => SDKS.test(source)).length;
printFigure('Source files loaded that belong to an SDK', `${fromSdks} of ${sources.length}`, ['none', !fromSdks]);

await withEditor(async ({ page, reload, runCommand }) => {
  const time = await measureMedian(3, async () => {
    await reload();
    await runCommand('Developer: Show Running Extensions');
    const row = page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Longwick' });
    const [, figure] = /(\d+)ms/.exec(await row.getByText(/Activation: \d+ms/).innerText())!;
    await runCommand('View: Close All Editors');
    return Number(figure);
  });
  printFigure('Activation, in code-server', formatMs(time), checkBelow(time, 30, 'ms'));
});
