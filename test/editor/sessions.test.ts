// The session list, the tree, the model and effort controls and the settings list, in the real editor.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { checkEveryTheme, findAxeViolations } from './accessibility';
import { type Editor, startEditor } from './harness';
import { createUserActions, screenshotOnFailure, waitForExpectation } from './user';

let fake: FakeProvider;
let editor: Editor;
let user: ReturnType<typeof createUserActions>;

const getField = (label: string) => editor.panel().getByLabel(label, { exact: true });
const getRows = () => editor.panel().getByRole('group', { name: 'Report', exact: true }).getByRole('listitem');
const clickRowButton = (row: string, name: string) =>
  getRows().filter({ hasText: row }).getByRole('button', { name, exact: true }).click();
const waitForFocus = (label: string) => getField(label).and(editor.panel().locator(':focus')).waitFor();

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    env: { ANTHROPIC_API_KEY: 'sk-ant-sessions-0123456789', ANTHROPIC_BASE_URL: fake.url },
    settings: { 'longwick.approvals': 'acceptEdits' },
  });
  user = createUserActions(editor, fake);
  await editor.openChat();
  await editor.setSideBarWidth(300);
});
afterAll(async () => {
  await editor?.close();
  await fake?.close();
});
screenshotOnFailure(() => editor);

test('the model and the effort change independently, and the settings list edits in place', async () => {
  await getField('Effort').selectOption('medium');
  await editor.panel().getByTitle('Change the model').click();
  await waitForFocus('Search models');
  await editor.screenshot('sessions-models');
  expect.soft(await findAxeViolations(editor.panel())).toEqual([]);
  await editor.page.keyboard.type('opus-5-5');
  await editor.page.keyboard.press('Enter');
  await waitForFocus('Message');
  await user.runTurn('Billing fix');
  expect(fake.requests.at(-1)?.body).toMatchObject({ model: 'claude-opus-5-5', output_config: { effort: 'medium' } });

  await editor.send('/config');
  await getField('autoCompactWindow').fill('5');
  await getField('autoCompactWindow').press('Enter');
  await user.waitForText('Nothing was saved.');
  await getField('autoCompactWindow').fill('300k');
  await getField('autoCompactWindow').press('Enter');
  await waitForExpectation(() => getField('autoCompactWindow').inputValue()).toBe('300000');
  await editor.screenshot('sessions-config');
  expect.soft(await findAxeViolations(editor.panel())).toEqual([]);
});

test('the tree stays open after a move, and leaving the rename field saves the title', async () => {
  await user.runTurn('Now check the quokka invoices', { name: 'write_file', input: { path: 'a.txt', content: 'a' } });
  await editor.send('/tree');
  await clickRowButton('Billing fix', 'Go here');
  await user.waitForText('Restore files too');
  await editor.screenshot('sessions-tree');
  await clickRowButton('quokka', 'Go here');
  await getRows().filter({ hasText: 'quokka' }).and(editor.panel().locator('[aria-current]')).waitFor();

  await user.clickButton('Rename the session');
  await getField('Session title').fill('Billing repair');
  await editor.messageBox().click();
  await editor.panel().getByRole('heading', { name: 'Billing repair' }).waitFor();
});

test('the session list shows states, stays open after a delete, and filters by prompts', async () => {
  await user.startNewSession();
  fake.queue({ calls: [{ name: 'shell', input: { command: 'touch b.txt' } }] });
  await editor.send('Create a file');
  await editor.panel().getByRole('button', { name: 'Allow', exact: true }).waitFor();
  await user.startNewSession();
  await editor.runCommand('Longwick: Resume Session (/resume)');
  await waitForFocus('Search titles and prompts');
  await user.waitForText(/Waiting for you ·/);
  await clickRowButton('Create a file', 'Delete');
  await user.waitForText('It is waiting for you in this window.');
  await checkEveryTheme(editor, 'sessions-list');
  await user.clickButton('Stop and delete');
  await user.waitForText('Deleted "Create a file".');
  await waitForExpectation(() => getRows().count()).toBe(1);

  await getField('Search titles and prompts').click();
  await editor.page.keyboard.type('invoices quokka');
  await user.waitForText(/check the quokka invoices/);
  await editor.runCommand('Longwick: Open Chat in an Editor Tab');
  await editor.tab().getByText('Sessions in this folder').waitFor();
  await editor.screenshot('sessions-tab');
  expect.soft(await findAxeViolations(editor.tab())).toEqual([]);
  await getField('Search titles and prompts').click();
  await editor.page.keyboard.press('Enter');
  await editor.panel().getByRole('heading', { name: 'Billing repair' }).waitFor();
});

test('the palette takes any auto-compact size, and Esc at the effort step keeps the model', async () => {
  await editor.runCommand('Longwick: Auto-Compact (/autocompact)');
  await user.submitInputBox('Auto-Compact', '123k');
  await waitForExpectation(() => editor.statusBarItem().innerText()).toContain('/123k');

  await editor.runCommand('Longwick: Choose Model and Effort');
  await editor.page.locator('.quick-input-box input').fill('anthropic/claude-sonnet-5-5');
  await user.selectQuickPickItem('per million');
  await editor.page.locator('.quick-input-title', { hasText: 'Effort for' }).waitFor();
  await editor.page.keyboard.press('Escape');
  await editor.panel().getByTitle('Change the model').getByText('Sonnet').waitFor();
  expect(await getField('Effort').inputValue()).toBe('medium');
});
