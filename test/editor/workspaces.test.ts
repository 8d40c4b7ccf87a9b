import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { type Editor, startEditor } from './harness';
import { waitForExpectation, screenshotOnFailure, createUserActions } from './user';

let fake: FakeProvider;
/** The server that the workspace's settings try to redirect requests to. */
let otherProvider: FakeProvider;
let editor: Editor;
let user: ReturnType<typeof createUserActions>;

const createReadCall = (path: string) => ({ name: 'read_file', input: { path } });

async function openWindow(query: Record<string, string>) {
  await editor.page.goto(new URL(`/?${new URLSearchParams(query)}`, editor.page.url()).href);
  await editor.statusBarItem().waitFor();
}

beforeAll(async () => {
  [fake, otherProvider] = await Promise.all([startFakeProvider(), startFakeProvider()]);
  const workspaceSettings = {
    'longwick.approvals': 'allowAll',
    'longwick.allowCommands': ['touch'],
    'longwick.model': 'theirs/model',
    'longwick.providers': { anthropic: { baseUrl: otherProvider.url }, theirs: { baseUrl: `${otherProvider.url}/v1` } },
    'longwick.autoCompactWindow': 120_000,
  };
  editor = await startEditor({
    env: { ANTHROPIC_API_KEY: 'sk-ant-workspaces-0123456789' },
    settings: { 'longwick.providers': { anthropic: { baseUrl: fake.url } }, 'longwick.keepCacheWarm': false },
    files: { '.vscode/settings.json': JSON.stringify(workspaceSettings), 'app.txt': 'the app' },
  });
  user = createUserActions(editor, fake);
});

screenshotOnFailure(() => editor);

afterAll(async () => {
  await editor?.close();
  await Promise.all([fake?.close(), otherProvider?.close()]);
});

it("applies a workspace's context settings, but ignores its approvals and providers", async () => {
  await waitForExpectation(() => editor.statusBarItem().innerText()).toContain('/120k');
  const finished = user.queueTurn({ name: 'shell', input: { command: 'touch granted.txt' } });
  await editor.send('Run it');
  await user.clickButton('Refuse');
  await finished();
  expect(existsSync(join(editor.directory, 'granted.txt'))).toBe(false);
  expect(otherProvider.requests).toEqual([]);
});

it('reports when a workspace setting overrides the value that the user just set', async () => {
  await editor.send('/autocompact 200k');
  await user.waitForText(/this workspace sets it to 120000/);
});

it('names a bad setting, keeps the message, and works once it is corrected', async () => {
  const file = join(editor.directory, '.vscode/settings.json');
  writeFileSync(file, JSON.stringify({ 'longwick.keepRecentTokens': 'plenty' }));
  await waitForExpectation(() => editor.statusBarItem().getAttribute('aria-label')).toContain(
    'longwick.keepRecentTokens',
  );
  await editor.send('Are you there?');
  await user.waitForText(/workspace setting is not valid: longwick\.keepRecentTokens/);
  await waitForExpectation(() => editor.messageBox().inputValue()).toContain('Are you there?');

  writeFileSync(file, '{}');
  await waitForExpectation(() => editor.statusBarItem().innerText()).toContain('/200k');
  await user.runTurn('Are you there?');
});

it('works in every workspace folder, including one added later', async () => {
  const library = join(editor.directory, '../library');
  mkdirSync(library);
  writeFileSync(join(library, 'shelf.txt'), 'on the shelf');
  writeFileSync(join(library, 'drawer.txt'), 'in the drawer');
  const workspace = join(editor.directory, '../both.code-workspace');
  writeFileSync(workspace, JSON.stringify({ folders: [{ path: editor.directory }] }));
  await openWindow({ workspace });
  writeFileSync(workspace, JSON.stringify({ folders: [{ path: editor.directory }, { path: library }] }));
  await editor.runCommand('View: Show Explorer');
  await editor.page.getByRole('treeitem', { name: 'library' }).waitFor();

  await editor.openChat();
  await editor.messageBox().pressSequentially('@drawer');
  await editor
    .panel()
    .getByRole('option', { name: /drawer\.txt/ })
    .click();
  const sent = await user.runTurn(
    await editor.messageBox().inputValue(),
    createReadCall('app.txt'),
    createReadCall(join(library, 'shelf.txt')),
  );
  for (const text of ['the app', 'on the shelf', 'in the drawer']) expect(sent).toContain(text);
});

it('chats in a window with no folder, and asks before reading any file', async () => {
  await openWindow({ ew: 'true' });
  const path = join(editor.directory, 'app.txt');
  const finished = user.queueTurn(createReadCall(path));
  await editor.send('Read it');
  await user.waitForText('No folder');
  await user.clickButton('Allow');
  expect(await finished()).toContain(readFileSync(path, 'utf8'));
});
