// The panel and the status bar at each limit, at the default side bar width.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startFakeProvider } from '../fake-provider';
import { startEditor } from './harness';
import { createUserActions, screenshotOnFailure, waitForExpectation } from './user';

let fake, editor, user;
const createQuotaError = (resets_at) => ({
  error: { status: 429, body: { error: { type: 'usage_limit_reached', message: 'Limit reached', resets_at } } },
});
const findButton = (name) => editor.panel().getByRole('button', { name });
const getStatusBarColor = () => editor.statusBarItem().evaluate((item) => item.closest('.statusbar-item').className);

beforeAll(async () => {
  fake = await startFakeProvider({ requiresWorkspaceId: true });
  editor = await startEditor({
    settings: { 'longwick.model': 'anthropic/claude-sonnet-5-6', 'longwick.keepCacheWarm': false },
    env: { ANTHROPIC_API_KEY: 'a-test-key', ANTHROPIC_BASE_URL: fake.url },
    extensions: [join(import.meta.dirname, 'billed-model')],
  });
  user = createUserActions(editor, fake);
}, 180_000);

screenshotOnFailure(() => editor);

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test('a missing workspace id is asked for and saved, and the turn continues', async () => {
  const waitForReply = user.queueTurn();
  await editor.send('Hello.');
  await findButton('Enter the workspace id').waitFor();
  await editor.screenshot('limits-workspace');
  await findButton('Enter the workspace id').click();
  await editor.page.locator('.quick-input-box input').fill(' wrkspc_01AB ');
  await editor.page.keyboard.press('Enter');
  await waitForReply();
  expect(fake.requests.at(-1).headers['anthropic-workspace-id']).toBe('wrkspc_01AB');
});

test('a used-up budget warns, and its card continues with a raised budget', async () => {
  expect(await getStatusBarColor()).not.toContain('warning-kind');
  await editor.send('/config set maxSessionCost 0.005');
  await findButton(/budget \d+%/).waitFor();
  await waitForExpectation(getStatusBarColor).toContain('warning-kind');
  const waitForReply = user.queueTurn();
  await editor.send('More.');
  await findButton(/^Raise to \$[\d.]+ and continue$/).waitFor();
  await editor.screenshot('limits-budget');
  await findButton(/^Raise to/).dblclick();
  await waitForReply();
  await editor.send('/config set maxSessionCost 0');
  await waitForExpectation(getStatusBarColor).not.toContain('warning-kind');
});

test('a turn at a limit resumes at the reset time on request', async () => {
  fake.queue(createQuotaError(Date.now() / 1000 + 12));
  const waitForReply = user.queueTurn();
  await editor.send('Again.');
  await findButton(/^Resume at/).waitFor();
  await editor.screenshot('limits-reset-offer');
  await findButton(/^Resume at/).click();
  await findButton('Do not resume').waitFor();
  await editor.screenshot('limits-reset-scheduled');
  await waitForReply();
});

async function scheduleResume(delaySeconds) {
  fake.queue(createQuotaError(Date.now() / 1000 + delaySeconds));
  await editor.send('Once more.');
  await findButton(/^Resume at/).click();
  await findButton('Do not resume').waitFor();
}

test('a scheduled resume survives a reload, also in a background session, and so does its cancellation', async () => {
  await scheduleResume(3600);
  await editor.reload();
  await findButton('Do not resume').click();
  await findButton(/^Resume at/).waitFor();
  await editor.reload();
  await findButton(/^Resume at/).waitFor();

  await scheduleResume(40);
  await user.startNewSession();
  await editor.reload();
  fake.queue({ text: 'Resumed.' });
  await editor.page
    .getByText(/"Hello\." has finished/)
    .first()
    .waitFor({ timeout: 60_000 });
}, 180_000);

test('the fallback model takes over with a price, and an editor model is billed from its usage part', async () => {
  await user.startNewSession();
  await editor.send('/config set fallbackModel vscode/billed/claude-sonnet-5.6');
  await user.waitForText(/fallbackModel/);
  await editor.send('/config set autoCompactWindow 200000');
  await user.waitForText(/autoCompactWindow/);
  fake.queue(createQuotaError());
  await editor.send('Go on.');
  await user.waitForText(/Billed Sonnet takes over.*for ~\$/);
  const allowButton = editor.page.getByRole('button', { name: 'Allow', exact: true });
  await Promise.race([allowButton.click(), user.waitForText('A billed reply.')]);
  await user.waitForText('A billed reply.');
  // 50,000 uncached tokens at $2, 100,000 cached at $0.10 and 1,000 output at $10 per million.
  await waitForExpectation(() => editor.statusBarItem().innerText()).toContain('$0.1200');
  await editor.panel().locator('footer .context.near-limit').waitFor();
  expect(await getStatusBarColor()).toContain('warning-kind');
  await editor.screenshot('limits-fallback');
});
