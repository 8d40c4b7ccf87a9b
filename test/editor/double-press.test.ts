// One press, one action; and approvals whose text is masked.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { createGate } from '../support/gate';
import { type Editor, startEditor } from './harness';
import { waitForExpectation, screenshotOnFailure, createUserActions } from './user';

let editor: Editor;
let fake: FakeProvider;
let user: ReturnType<typeof createUserActions>;

const getButton = (name: string) => editor.panel().getByRole('button', { name, exact: true });
const getApproval = () => editor.panel().getByRole('region', { name: 'Approval' });
const fileExists = (name: string) => existsSync(join(editor.directory, name));
const createTouchCall = (name: string) => ({ name: 'shell', input: { command: `touch ${name}` } });

/** Two separate clicks at one position, 150 ms apart, so the panel updates between them. */
async function clickTwice(target: Locator) {
  await target.hover();
  const { x, y, width, height } = (await target.boundingBox())!;
  await editor.page.mouse.click(x + width / 2, y + height / 2);
  await editor.page.waitForTimeout(150);
  await editor.page.mouse.click(x + width / 2, y + height / 2);
}

/** Starts two sub-agents whose commands wait for approval at the same time. */
async function requestTwoApprovals(prefix: string) {
  const delegate = (task: string) => ({ name: 'delegate', input: { task } });
  fake.queue(
    { calls: [delegate('First task'), delegate('Second task')] },
    { calls: [createTouchCall(`${prefix}-1`)] },
    { calls: [createTouchCall(`${prefix}-2`)] },
  );
  await editor.send('Create both');
  await getApproval().getByText('1 more').waitFor();
}

async function expectOnePendingApproval() {
  await getApproval().getByText('1 more').waitFor({ state: 'detached' });
  await editor.page.waitForTimeout(500);
  expect(await getApproval().count()).toBe(1);
  await getButton('Stop').click();
  await user.waitForIdle();
}

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    files: { 'app.conf': 'MAX_TOKEN=4096\nDB_PASSWORD=first-value\n' },
    env: { ANTHROPIC_API_KEY: 'test-anthropic-key-0123456789', ANTHROPIC_BASE_URL: fake.url },
    settings: { 'longwick.keepCacheWarm': false },
  });
  user = createUserActions(editor, fake);
});

beforeEach(() => user.startNewSession());
screenshotOnFailure(() => editor);

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test('Ctrl+Enter pressed twice and then held allows one command', async () => {
  await requestTwoApprovals('key');
  const { keyboard } = editor.page;
  await editor.messageBox().focus();
  await keyboard.press('Control+Enter');
  await editor.page.waitForTimeout(150);
  await keyboard.down('Control');
  await keyboard.down('Enter');
  await editor.page.waitForTimeout(600);
  await keyboard.down('Enter');
  await keyboard.up('Enter');
  await keyboard.up('Control');
  await expectOnePendingApproval();
  expect(fileExists('key-1') && fileExists('key-2')).toBe(false);
});

test.each(['Allow', 'Refuse'])('two clicks on %s answer one approval', async (name) => {
  await requestTwoApprovals(name);
  await clickTwice(getButton(name));
  await expectOnePendingApproval();
});

test('two clicks on Send do not stop the turn, and Enter twice on Take back does not resend', async () => {
  const reply = createGate();
  fake.queue({ text: 'Not stopped.', wait: reply.wait });
  await editor.messageBox().fill('Go');
  await clickTwice(getButton('Send'));
  await editor.send('Queued text');
  await getButton('Take back').press('Enter');
  await editor.page.waitForTimeout(150);
  await editor.page.keyboard.press('Enter');
  await waitForExpectation(() => editor.messageBox().inputValue()).toBe('Queued text');
  reply.open();
  await user.waitForIdle();
  expect(await editor.messageBox().inputValue()).toBe('Queued text');
  expect(await editor.panel().getByText('Stopped.', { exact: true }).count()).toBe(0);
});

test("two clicks on a file's Undo delete one created file", async () => {
  const names = ['a.txt', 'b.txt', 'c.txt'];
  await editor.panel().getByLabel('Approvals').selectOption('acceptEdits');
  await user.runTurn('Create them', ...names.map((path) => ({ name: 'write_file', input: { path, content: 'text' } })));
  await clickTwice(getButton('Undo b.txt'));
  await user.waitForText('Restored 1 file.');
  await editor.page.waitForTimeout(500);
  expect(names.filter(fileExists)).toEqual(['a.txt', 'c.txt']);
});

test('an approval shows ordinary values, and masked text can be revealed', async () => {
  const path = 'app.conf';
  const input = { path, old_text: '4096\nDB_PASSWORD=first', new_text: '999999\nDB_PASSWORD=second' };
  const finish = user.queueTurn({ name: 'read_file', input: { path } }, { name: 'edit_file', input });
  await editor.send('Set DB_PASSWORD=second-value');
  await getApproval().getByText('MAX_TOKEN=999999').waitFor();
  expect(await getApproval().innerText()).not.toContain('-value');
  await getApproval().getByLabel('Reveal hidden text').click();
  await getApproval().getByText('DB_PASSWORD=second-value').waitFor();
  await editor.screenshot('approval-revealed');
  await user.clickButton('Allow');
  await finish();
  expect(readFileSync(join(editor.directory, path), 'utf8')).toContain('second-value');

  const conversation = editor.panel().getByLabel('Conversation');
  await conversation.getByLabel('Reveal hidden text').press('Enter');
  await conversation.getByText('Set DB_PASSWORD=second-value').waitFor();
  await conversation.getByRole('button', { name: /edited app\.conf/ }).click();
  await getButton('Edited app.conf').click();
  await conversation.getByLabel('Reveal hidden text').click();
  await conversation.getByText('DB_PASSWORD=first-value').waitFor();
  await editor.screenshot('step-revealed');
});
