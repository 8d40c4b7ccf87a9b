import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { checkEveryTheme } from './accessibility';
import { type Editor, startEditor } from './harness';
import { createUserActions, screenshotOnFailure, waitForExpectation } from './user';

const CART = `# Totals in cents.
def get_total(prices):
    return sum(prices) * 100


def get_label(name):
    print("debug")
    return "Item " + name
`;

let fake: FakeProvider;
let editor: Editor;
let user: ReturnType<typeof createUserActions>;

const readFile = (name: string) => readFileSync(join(editor.directory, name), 'utf8');
const createEdit = (old_text: string, new_text: string) => ({
  name: 'edit_file',
  input: { path: 'cart.py', old_text, new_text },
});
const getLenses = (text: string) => editor.page.locator('.codelens-decoration a:visible', { hasText: text });

screenshotOnFailure(() => editor);

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    files: { 'cart.py': CART, 'old.txt': 'obsolete\n' },
    env: { ANTHROPIC_BASE_URL: fake.url, ANTHROPIC_API_KEY: 'sk-ant-review-0123456789' },
    settings: { 'longwick.keepCacheWarm': false, 'longwick.allowCommands': ['sh'], 'files.autoSave': 'off' },
  });
  user = createUserActions(editor, fake);
});

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test('a proposal has syntax colours and changed words, and is revised and allowed in the diff editor', async () => {
  const { page } = editor;
  const finished = user.queueTurn(
    { name: 'read_file', input: { path: 'cart.py' } },
    createEdit('sum(prices) * 100', 'round(sum(prices) * 100)'),
  );
  await editor.send('Round the total');
  await editor.panel().locator('.added .changed', { hasText: 'round' }).waitFor();
  await editor.panel().locator('.added .hljs-keyword').waitFor();
  await user.clickButton('Open in the diff editor');
  await page.locator('.monaco-diff-editor .modified .view-lines').getByText('round').click();
  await page.keyboard.press('End');
  await page.keyboard.insertText('  # mine');
  await user.waitForText('mine');
  await checkEveryTheme(editor, 'review-proposal');

  await page.getByRole('button', { name: 'Allow Proposed Edits' }).click();
  expect(await finished()).toMatch(/The user changed your proposal.*# mine/s);
  expect(readFile('cart.py')).toContain('100)  # mine\n');
  await page.getByRole('tab', { name: /\(proposed\)/ }).waitFor({ state: 'detached' });
});

test('a proposal is refused in the diff editor', async () => {
  const finished = user.queueTurn(createEdit('Item', 'Article'));
  await editor.send('Rename it');
  await user.clickButton('Open in the diff editor');
  await editor.page.getByRole('button', { name: 'Refuse Proposed Edits' }).click();
  expect(await finished()).toContain('the user refused');
  expect(readFile('cart.py')).not.toContain('Article');
});

test("a turn's files open together, with the real file editable on the right", async () => {
  const { page } = editor;
  const command = "sed -i '/debug/d' cart.py; rm old.txt; echo fresh > new.txt";
  const finished = user.queueTurn({ name: 'shell', input: { command } });
  await editor.send('Clean up');
  await user.clickButton('Allow');
  await finished();
  await editor.panel().getByRole('listitem').filter({ hasText: 'new.txt' }).getByText('+1').waitFor();
  await user.clickButton('Review');
  const multiDiff = page.locator('.multiDiffEditor');
  await multiDiff.getByText('obsolete').first().waitFor();
  await multiDiff.locator('.modified .view-lines').getByText('fresh').click();
  await page.keyboard.press('End');
  await page.keyboard.insertText('er');
  await page.keyboard.press('ControlOrMeta+s');
  await waitForExpectation(() => readFile('new.txt')).toBe('fresher\n');
  await checkEveryTheme(editor, 'review-turn');
  await user.clickButton('Review session');
  await page.getByRole('tab', { name: /the session's changes/ }).waitFor();
});

test('/diff opens a read-only document, which closes without a prompt to save', async () => {
  await editor.send('/diff ');
  await editor.page.locator('.view-lines').getByText('+fresh').waitFor();
  await editor.runCommand('View: Close Editor');
  await editor.page.getByRole('tab', { name: 'session.diff' }).waitFor({ state: 'detached' });
});

test('hunks in the file are undone, redone and kept, also after a reload', async () => {
  await user.openFile('cart.py');
  await editor.runCommand('Longwick: Go to Next Change');
  await editor.page.getByText('Ln 3, Col 1').waitFor();
  await waitForExpectation(() => getLenses('Undo').count()).toBe(2);
  await editor.page.locator('.dirty-diff-glyph').first().waitFor({ state: 'attached' });
  await checkEveryTheme(editor, 'review-hunks');

  await getLenses('Undo').last().dblclick();
  await waitForExpectation(() => getLenses('Undo').count()).toBe(1);
  expect(readFile('cart.py')).toMatch(/round.*debug/s);
  expect(await user.runTurn('Go on')).toContain('undid only your change at line 7');
  await editor.send('/redo');
  await waitForExpectation(() => getLenses('Undo').count()).toBe(2);

  await getLenses('Keep').first().click();
  await waitForExpectation(() => getLenses('Keep').count()).toBe(1);
  await editor.reload();
  await getLenses('1 of 1: +0 −1').waitFor();
});

test('a large review opens in pages, and all together on request', async () => {
  const { page } = editor;
  const command = 'for n in $(seq 10 50); do echo "content$n" > "page$n.txt"; done';
  const finished = user.queueTurn({ name: 'shell', input: { command } });
  await editor.send('Generate files');
  await user.clickButton('Allow');
  await finished();
  const pageFiles = editor.panel().getByRole('button', { name: /^Review page/ });
  expect(await pageFiles.count()).toBe(6);
  await user.clickButton('Review');
  await page.getByRole('tab', { name: /page 1 of 3 \(20 files\)/ }).waitFor();
  await user.findNotification('This review has 41 files').waitFor();
  await editor.screenshot('review-pages');
  await user.clickButton('Show more files');
  await waitForExpectation(() => pageFiles.count()).toBe(41);

  await page.getByRole('button', { name: 'Next Page of the Review' }).click();
  await page.locator('.multiDiffEditor').getByText('content30').first().waitFor();
  expect(await page.getByRole('tab', { name: /page \d of 3/ }).count()).toBe(1);
  await page.getByRole('button', { name: 'Open All Files of the Review' }).click();
  await page.getByRole('tab', { name: /the turn's changes \(41 files\)/ }).waitFor();
  await page.getByRole('button', { name: 'Next Page of the Review' }).waitFor({ state: 'detached' });
});

test('a closed review leaves no cursor position in the next message', async () => {
  // A review takes the focus once it has rendered, and would then receive the text meant for the palette.
  await editor.page.locator('.multiDiffEditor .modified .view-lines').getByText('content10').click();
  await editor.page.locator('.multiDiffEditor .monaco-editor.focused').waitFor();
  await editor.runCommand('View: Close All Editors');
  const requestText = await user.runTurn('Go on again');
  expect(requestText.slice(requestText.indexOf('content$n'))).not.toContain('Cursor at');
});

test('a review opens beside the chat when that is a tab', async () => {
  await editor.runCommand('Longwick: Open Chat in an Editor Tab');
  await editor.tab().getByRole('button', { name: 'Review', exact: true }).last().click();
  await editor.page.getByRole('tab', { name: /page 1 of 3/ }).waitFor();
  await editor.page.getByRole('button', { name: 'Next Page of the Review' }).click();
  await editor.page.getByRole('tab', { name: /page 2 of 3/ }).waitFor();
  expect(await editor.page.locator('.editor-group-container').count()).toBe(2);
  expect(await editor.tab().getByLabel('Message', { exact: true }).isVisible()).toBe(true);
});
