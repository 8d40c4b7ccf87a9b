// The panel at its narrowest on a small screen, with the long paths and secrets of a real project.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { createGate } from '../support/gate';
import { type Editor, startEditor } from './harness';
import { findAxeViolations, checkEveryTheme } from './accessibility';
import { waitForExpectation, screenshotOnFailure, createUserActions } from './user';

const PAGE = 'packages/storefront/src/app/(shop)/checkout/[id]/payment-methods/page.tsx';
const generateLines = (word: string) => Array.from({ length: 80 }, (_, index) => `// ${word} ${index}\n`).join('');

let editor: Editor;
let fake: FakeProvider;
let user: ReturnType<typeof createUserActions>;

const getButton = (name: string) => editor.panel().getByRole('button', { name, exact: true }).last();
const boxHasFocus = () => editor.messageBox().evaluate((box) => document.hasFocus() && document.activeElement === box);
const readClipboard = () => editor.page.evaluate(() => navigator.clipboard.readText());

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    files: { [PAGE]: generateLines('old'), 'notes.md': '' },
    env: { ANTHROPIC_API_KEY: 'test-anthropic-key-0123456789', ANTHROPIC_BASE_URL: fake.url },
    settings: { 'longwick.keepCacheWarm': false },
  });
  user = createUserActions(editor, fake);
  await editor.page.setViewportSize({ width: 1366, height: 650 });
  await editor.openChat();
  await editor.setSideBarWidth(250);
});

beforeEach(() => user.startNewSession());
screenshotOnFailure(() => editor);

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test("an approval's buttons stay in view beside a plan, a queue and a report, and its diff tab closes", async () => {
  const items = ['Read', 'Rewrite', 'Test'].map((text) => ({ text, status: 'pending' }));
  const finished = user.queueTurn(
    { name: 'write_plan', input: { items } },
    { name: 'read_file', input: { path: PAGE } },
    { name: 'write_file', input: { path: PAGE, content: generateLines('new') } },
  );
  await editor.send('Rewrite the page');
  await getButton('Allow').waitFor();
  for (const text of ['One more', 'And another', 'Not this one']) await editor.send(text);
  await user.waitForText('Not this one');
  await getButton('Take back').click();
  await waitForExpectation(() => editor.messageBox().inputValue()).toBe('Not this one');
  await editor.send('/status');
  await getButton('Close the report').waitFor();
  await editor.screenshot('laptop-approval');
  const isOnTop = (element: Element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  expect(await getButton('Allow').evaluate(isOnTop)).toBe(true);
  expect((await editor.panel().getByLabel('Report', { exact: true }).boundingBox())!.height).toBeGreaterThan(50);
  await getButton('Close the report').click();
  await getButton('Close the report').waitFor({ state: 'detached' });
  await editor.screenshot('laptop-approval-alone');
  expect(await editor.panel().getByLabel('Reason for refusing').evaluate(isOnTop)).toBe(true);
  expect(await findAxeViolations(editor.panel())).toEqual([]);

  await getButton('Open in the diff editor').click();
  const proposal = editor.page.getByRole('tab', { name: /\(proposed\)/ });
  await proposal.waitFor();
  await getButton('Allow').click();
  await proposal.waitFor({ state: 'detached' });
  const read = await finished();
  expect([read.includes('And another'), read.includes('Not this one')]).toEqual([true, false]);
  await editor
    .panel()
    .getByRole('button', { name: /Read page/ })
    .click();
  await editor.screenshot('laptop-steps');
});

test('focus returns to the message box after the model picker, Stop and Continue', async () => {
  await user.openFile('notes.md');
  await editor.panel().locator('footer').getByRole('button').first().click();
  await editor.panel().getByLabel('Search models').waitFor();
  await editor.page.keyboard.press('Escape');
  await waitForExpectation(boxHasFocus).toBe(true);

  fake.queue({ text: 'Begun. ', wait: createGate().wait });
  await editor.send('Start');
  await user.waitForText('Begun.');
  await getButton('Stop').press('Enter');
  await waitForExpectation(boxHasFocus).toBe(true);
  const finished = user.queueTurn();
  await getButton('Continue').press('Enter');
  await finished();
  expect(await boxHasFocus()).toBe(true);
});

test('masked code is copied and inserted unmasked', async () => {
  const formatCodeBlock = (password: string) => `\`\`\`sh\nDB_PASSWORD=${password} npm start\n\`\`\``;
  fake.queue({ text: `Development:\n${formatCodeBlock('postgres')}\nStaging:\n${formatCodeBlock('staging-1')}` });
  await editor.send('How do I start it?');
  await user.waitForText('Staging:');
  await user.waitForIdle();
  expect(await editor.panel().getByLabel('Code', { exact: true }).last().innerText()).toContain('=[hidden] npm');
  await getButton('Copy code').press('Enter');
  await waitForExpectation(readClipboard).toBe('DB_PASSWORD=staging-1 npm start');
  await getButton('Copy').press('Enter');
  await waitForExpectation(readClipboard).toContain('DB_PASSWORD=postgres');
  await user.openFile('notes.md');
  await getButton('Insert at cursor').click();
  await editor.page.locator('.editor-instance').getByText('staging-1').waitFor();
  await editor.runCommand('File: Revert File');
});

test('find steps through each match in a long reply, and scrolls it into view', async () => {
  const filler = Array.from({ length: 40 }, (_, index) => `Line ${index}.`).join('\n');
  const table = `| File | What changes in it |\n|---|---|\n| \`${PAGE}\` | The total is now rounded<br>once |`;
  fake.queue({
    text: `A needle first.\n${filler}\nThe **next needle**.\n${filler}\n\n${table}\n\n[A *needle* last](notes.md)`,
  });
  await editor.send('Write');
  await user.waitForText('last');
  await user.waitForIdle();
  await editor.messageBox().press('Control+f');
  const find = editor.panel().getByLabel('Find in the conversation');
  await find.fill('Needle');
  const getVisibleMatchText = () =>
    editor
      .panel()
      .getByLabel('Conversation', { exact: true })
      .evaluate((list) => {
        const [range] = [...(CSS.highlights.get('chosen') ?? [])] as Range[];
        const [matchRect, view] = [range?.getBoundingClientRect(), list.getBoundingClientRect()];
        return (
          matchRect && matchRect.top >= view.top && matchRect.bottom <= view.bottom && range!.endContainer.textContent
        );
      });
  await user.waitForText('3 of 3');
  await waitForExpectation(getVisibleMatchText).toBe('needle');
  await checkEveryTheme(editor, 'laptop-find');
  await find.click();
  await find.press('Enter');
  await waitForExpectation(getVisibleMatchText).toBe('next needle');
  await find.press('Enter');
  await waitForExpectation(getVisibleMatchText).toBe('A needle first.');
});
