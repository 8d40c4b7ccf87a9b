// Recovery from a missing key, an invalid setting and a window reload. The tests share state and run in order.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { type Editor, startEditor } from './harness';
import { waitForExpectation, screenshotOnFailure, createUserActions } from './user';

const KEY = 'test-openai-key-0123456789';

let editor: Editor;
let fake: FakeProvider;
let user: ReturnType<typeof createUserActions>;

const getButton = (name: string) => editor.panel().getByRole('button', { name, exact: true });
const expectDraft = (text: string) => waitForExpectation(() => editor.messageBox().inputValue()).toBe(text);

/** The settings editor is modal. The first Escape may only clear its search field. */
function closeSettings() {
  return waitForExpectation(async () => {
    await editor.page.keyboard.press('Escape');
    return editor.page.locator('.settings-editor').isVisible();
  }).toBe(false);
}

beforeAll(async () => {
  fake = await startFakeProvider({ apiKey: KEY });
  editor = await startEditor({
    files: { 'notes.txt': 'attached line\n' },
    env: { OPENAI_BASE_URL: `${fake.url}/v1`, ANTHROPIC_BASE_URL: fake.url },
    settings: { 'longwick.model': 'opnai/gpt-6.2-sol', 'longwick.keepCacheWarm': false },
  });
  user = createUserActions(editor, fake);
  await editor.openChat();
});

screenshotOnFailure(() => editor);

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test('a misspelt provider is reported with a button to its setting, and /config corrects it', async () => {
  await user.waitForText(/no provider "opnai".*Did you mean openai/);
  await user.clickButton('Open the setting');
  await editor.page.locator('.settings-editor [data-key="longwick.model"]').waitFor();
  await editor.screenshot('invalid-setting');
  await closeSettings();
  await editor.send('/config set model openai/gpt-6.2-sol');
  await getButton('Open the setting').waitFor({ state: 'detached' });
});

test('"Enter a key" preselects the provider that failed, and saves only a key that it accepts', async () => {
  const quickInput = editor.page.locator('.quick-input-widget');
  await editor.send('Hello');
  await user.clickButton('Enter a key');
  await quickInput.getByText('Whose API key?').waitFor();
  await waitForExpectation(() => quickInput.locator('.monaco-list-row.focused').innerText()).toBe('OpenAI');
  await editor.page.keyboard.press('Enter');
  await user.submitInputBox('OpenAI API key', 'sk-ant-api03-example');
  await quickInput.getByText('This key is from Anthropic').waitFor();
  await user.submitInputBox('OpenAI API key', 'mistyped-key');
  await quickInput.getByText('OpenAI did not accept this key').waitFor();
  await user.submitInputBox('OpenAI API key', KEY);
  await user.findNotification('OpenAI accepted the key').waitFor();
  const finish = user.queueTurn();
  await user.clickButton('Try again');
  await finish();
});

test('commands run while a setting is invalid', async () => {
  const file = join(editor.directory, '.vscode/settings.json');
  mkdirSync(join(file, '..'));
  writeFileSync(file, '{"longwick.autoCompactWindow": 30000}');
  await user.waitForText(/autoCompactWindow: expected 0 or at least 50000/);
  for (const [command, title] of Object.entries({ help: 'Commands', config: 'Settings', model: /^Model: openai/ })) {
    await editor.send(`/${command}`);
    await editor.panel().getByRole('heading', { name: title }).waitFor();
  }
  await user.startNewSession();
  await user.clickButton('Open the setting');
  await editor.page.locator('.settings-editor [data-key="longwick.autoCompactWindow"]').waitFor();
  writeFileSync(file, '{}');
  await getButton('Open the setting').waitFor({ state: 'detached' });
  await closeSettings();
});

test('a queued message with its attachment, and the draft, survive a window reload', async () => {
  fake.queue({ error: { status: 429, headers: { 'retry-after': '50' } } });
  await editor.send('Long task');
  await user.waitForText(/Trying again/);
  await user.openFile('notes.txt');
  await editor.runCommand('Longwick: Add File to Chat');
  await getButton('Remove notes.txt').waitFor();
  await editor.send('Queued text');
  await editor.panel().getByLabel('Queued').getByText('Queued text').waitFor();
  await editor.messageBox().fill('Draft text');
  await editor.reload();
  await editor.openChat();
  await expectDraft('Queued text\n\nDraft text');
  await getButton('Remove notes.txt').waitFor();
});

test('a draft stays with its session', async () => {
  await editor.runCommand('Longwick: New Session (/new)');
  await expectDraft('');
  expect(await getButton('Remove notes.txt').count()).toBe(0);
  await editor.messageBox().fill('For the new session');
  await editor.panel().getByRole('button', { name: 'Long task' }).click();
  await expectDraft('Queued text\n\nDraft text');
  await getButton('Remove notes.txt').waitFor();
  await editor.runCommand('Longwick: New Session (/new)');
  await expectDraft('For the new session');
});

test('a draft survives the closing of its chat tab', async () => {
  await editor.runCommand('Longwick: Open Chat in an Editor Tab');
  const tabMessageBox = editor.tab().getByLabel('Message', { exact: true });
  await waitForExpectation(() => tabMessageBox.inputValue()).toBe('For the new session');
  await tabMessageBox.fill('Typed in the tab');
  await editor.runCommand('View: Close All Editors');
  await expectDraft('Typed in the tab');
  await editor.runCommand('Longwick: Open Chat in an Editor Tab');
  await waitForExpectation(() => tabMessageBox.inputValue()).toBe('Typed in the tab');
});
