import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Editor } from '../../editor/harness';
import { clearPanel, timeClicking, timeSending, timeWorkbench, withEditor } from './support/editor';
import { checkBelow, formatCount, formatMs, printFigure, printMethod, SCALES } from './support/figures';
import { type Call, model, MODEL } from './support/model';
import { createMarkCommand, takeSourceText, writeCodeFiles } from './support/source-code';

const LENS = '.codelens-decoration';
/** Lets the editor finish the work that the previous action started. */
const SETTLE_MS = 1500;

/** Runs `call` in a new session, and returns the card of its changes. */
async function runTurn(editor: Editor, call: Call) {
  await editor.runCommand('View: Close All Editors');
  await clearPanel(editor);
  model.queueSteps([[call]]);
  await editor.send('Change it');
  const card = editor.panel().locator('.card', { hasText: /files? changed/ });
  await card.locator('.counts').first().waitFor();
  await editor.page.waitForTimeout(SETTLE_MS);
  return card;
}

async function timeReview(editor: Editor, fileCount: number) {
  const name = `files${fileCount}`;
  writeCodeFiles(join(editor.directory, name), fileCount, 200);
  const card = await runTurn(editor, { name: 'shell', input: { command: createMarkCommand(`${name}/*`, 50, name) } });
  const button = card.getByRole('button', { name: 'Review', exact: true });
  await button.hover();
  return timeWorkbench(editor, () => button.dispatchEvent('click'), '.multiDiffEditor', `// ${name}`);
}

async function measureHunks(editor: Editor, hunkCount: number) {
  const name = `hunks${hunkCount}`;
  const size = `${hunkCount} hunks in ${formatCount(hunkCount * 15)} lines`;
  writeCodeFiles(join(editor.directory, name), 1, hunkCount * 15);
  await runTurn(editor, { name: 'shell', input: { command: createMarkCommand(`${name}/*`, 15, name) } });
  await editor.runCommand('Longwick: Go to Next Change');
  const getLens = (text: string) => editor.page.locator(`${LENS} a:visible`, { hasText: text }).first();
  for (const [index, verb] of ['Keep', 'Undo'].entries()) {
    await getLens(`of ${hunkCount - index}:`).waitFor();
    await editor.page.waitForTimeout(SETTLE_MS);
    const time = await timeWorkbench(editor, () => getLens(verb).click(), LENS, `of ${hunkCount - index - 1}:`);
    printFigure(`${verb} in the file, until its lenses update, ${size}`, formatMs(time));
    await editor.runCommand('Longwick: Go to Next Change');
  }
}

async function measureInlineDiff(editor: Editor, lineCount: number) {
  const path = `edit${lineCount}.java`;
  const text = takeSourceText(lineCount / 2);
  writeFileSync(join(editor.directory, path), text);
  const input = { path, old_text: text, new_text: text.replaceAll('\n', ' // revised\n') };
  await runTurn(editor, { name: 'edit_file', input });
  const time = await timeClicking(editor, editor.panel().getByRole('button', { name: /^Edited/ }), {
    selector: '[class^=hljs-]',
  });
  printFigure(`An edit's diff in the panel, with syntax colours, ${lineCount} lines`, formatMs(time));
}

printMethod(
  'the packaged extension in code-server; single runs, from the click or Enter until the result is on screen. ' +
    'One command changed every 50th line of real source files of 200 lines. No language server runs. A review opens at its first page of 20 files.',
);
await withEditor(
  async (editor) => {
    const firstMs = await timeReview(editor, 2);
    printFigure("Opening a review of 2 files, as the window's first editor", formatMs(firstMs));
    for (const fileCount of [50, 500]) {
      const openMs = await timeReview(editor, fileCount);
      printFigure(`Opening the review of ${fileCount} files`, formatMs(openMs), checkBelow(openMs, 1000, 'ms'));
      await editor.runCommand('View: Close All Editors');
      await editor.page.waitForTimeout(SETTLE_MS);
      for (const [command, expected] of Object.entries({ '/undo': 'to before "', '/redo': 'to before the undo' }))
        printFigure(
          `${command} in the panel, ${fileCount} files`,
          formatMs(await timeSending(editor, command, expected)),
        );
      await editor.messageBox().fill('/diff ');
      const diffMs = await timeWorkbench(editor, () => editor.messageBox().press('Enter'), '.view-lines', '+++ b/');
      printFigure(`/diff in the panel, ${fileCount} files`, formatMs(diffMs));
    }
    for (const scale of SCALES) await measureHunks(editor, 20 * scale);
    for (const scale of SCALES) await measureInlineDiff(editor, 30 * scale);
  },
  { 'longwick.approvals': 'allowAll', 'longwick.model': MODEL },
);
