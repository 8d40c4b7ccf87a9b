// A window with no key, on an untrusted workspace. The tests share state and run in order.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { type Editor, startEditor } from './harness';
import { checkEveryTheme } from './accessibility';
import { waitForExpectation, screenshotOnFailure, createUserActions } from './user';

let local: FakeProvider;
let editor: Editor;
let user: ReturnType<typeof createUserActions>;

const touch = { name: 'shell', input: { command: 'touch made.txt' } };

beforeAll(async () => {
  local = await startFakeProvider({ server: 'vllm', models: ['tiny'], window: 32_000 });
  editor = await startEditor({
    trust: true,
    files: { 'app.txt': 'the app' },
    extensions: [join(import.meta.dirname, 'companion')],
    settings: {
      'security.workspace.trust.startupPrompt': 'never',
      'longwick.approvals': 'allowAll',
    },
  });
  user = createUserActions(editor, local);
});

screenshotOnFailure(() => editor);

afterAll(async () => {
  await editor?.close();
  await local?.close();
});

it('has a walkthrough, whose button opens the chat', async () => {
  const { page } = editor;
  await editor.runCommand('Welcome: Open Walkthrough...');
  await page.getByPlaceholder(/Select a walkthrough/).fill('Longwick');
  await user.selectQuickPickItem('Get started with Longwick');
  await page.getByRole('button', { name: 'Set API Key' }).waitFor();
  const media = page.locator('iframe.webview.ready').last().contentFrame().frameLocator('#active-frame');
  await media.getByText('What you need').waitFor();
  await editor.screenshot('walkthrough');
  await page.getByText('Ask for a change', { exact: true }).click();
  await page.getByRole('button', { name: 'Open Chat', exact: true }).click();
  await user.waitForText('Welcome to Longwick');
  await editor.runCommand('View: Close All Editors');
});

it('has an empty state with no axe violation in any theme', () => checkEveryTheme(editor, 'welcome'));

it("selects the editor's model from the empty state", async () => {
  await editor.panel().getByText("Use the editor's models").click();
  await user.waitForText('What shall we work on?');
  await user.waitForText('Parrot');
});

it('configures a local server by URL from the empty state', async () => {
  await editor.send('/config unset model');
  await editor.panel().getByRole('button', { name: 'Dismiss' }).waitFor();
  await editor.send('/new');
  await editor.panel().getByText('Use a local server').click();
  await user.selectQuickPickItem('vLLM');
  await user.submitInputBox('address', `${local.url}/v1`);
  await waitForExpectation(() => editor.statusBarItem().innerText()).toContain('/32k');
  await user.runTurn('Hello');
});

it('runs no command until the workspace is trusted, and shows why', async () => {
  expect(await user.runTurn('Make it', touch)).toContain('not trusted');
  expect(existsSync(join(editor.directory, 'made.txt'))).toBe(false);
  await user.waitForText('This workspace is not trusted');
  await editor.screenshot('untrusted');

  await user.clickButton('Manage trust');
  await editor.page
    .getByRole('button', { name: /^Trust\b/ })
    .first()
    .click();
  await editor.panel().getByText('This workspace is not trusted').waitFor({ state: 'detached' });
  await editor.page.keyboard.press('Escape');
  await user.runTurn('Make it now', touch);
  expect(existsSync(join(editor.directory, 'made.txt'))).toBe(true);
});
