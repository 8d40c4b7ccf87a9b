// One session in the packaged extension, from the first prompt to a compaction. The tests share state and run in order.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { startFakeProvider } from '../fake-provider';
import { MAIN_JOB_FILES, MAIN_JOB_PROMPT, MAIN_JOB_REPLY, NEEDLE, queueMainJob } from '../support/main-job';
import { startEditor } from './harness';
import { waitForExpectation, screenshotOnFailure } from './user';

let fake, editor;
beforeAll(async () => {
  fake = await startFakeProvider({ apiKey: 'a-test-key' });
  editor = await startEditor({
    files: MAIN_JOB_FILES,
    settings: { 'longwick.keepRecentTokens': 1000, 'longwick.foldEarly': false },
    env: { ANTHROPIC_API_KEY: 'a-test-key', ANTHROPIC_BASE_URL: fake.url },
  });
});
screenshotOnFailure(() => editor);
afterEach(() => {
  expect(fake.requests.filter((request) => request.rejected)).toEqual([]);
});
afterAll(() => Promise.all([editor?.close(), fake.close()]));

const getStatusBarText = async () => (await editor.statusBarItem().innerText()).trim();
const pollStatusBar = () => waitForExpectation(getStatusBarText);
const conversation = () => editor.panel().getByRole('region', { name: 'Conversation' });
const waitForText = (text) => conversation().getByText(text).first().waitFor();
const approval = () => editor.panel().getByRole('region', { name: 'Approval' });
const allowApproval = () => approval().getByRole('button', { name: 'Allow', exact: true }).click();
const readGreeting = () => readFileSync(join(editor.directory, 'greet.js'), 'utf8');

async function runTurn(prompt, reply) {
  fake.queue({ text: reply });
  await editor.send(prompt);
  await waitForText(reply);
  await editor.panel().getByRole('button', { name: 'Stop' }).waitFor({ state: 'hidden' });
  return fake.requests.findLast((request) => !request.prewarm);
}

test('the status bar item is shown before any chat, and opens the panel', async () => {
  await pollStatusBar().toMatch(/^~?[\d.]+k?\/1M$/i);
  await editor.statusBarItem().click();
  await editor.messageBox().waitFor();
  expect(fake.requests).toEqual([]);
});

test('a prompt leads to a read, an approved edit, a command whose output spills, and a read-back', async () => {
  queueMainJob(fake);
  await editor.send(MAIN_JOB_PROMPT);
  await approval().getByText('Hello').waitFor();
  expect(fake.requests.at(-1).text).toContain('Helo, ');
  expect(readGreeting()).toBe(MAIN_JOB_FILES['greet.js']);
  await allowApproval();

  await approval().getByText('node report.js', { exact: true }).waitFor();
  expect(readGreeting()).toContain('Hello, ');
  await allowApproval();

  await waitForText(MAIN_JOB_REPLY);
  const steps = fake.requests.filter((request) => !request.prewarm);
  expect(steps.map(({ text }) => text.includes(NEEDLE))).toEqual([false, false, false, false, true]);
  expect(steps[3].text).toContain('line 2000');
  expect(steps.every((request) => request.extendsPrevious)).toBe(true);
  await pollStatusBar().toMatch(/^~?[\d.]+k\/1M · ~\$0\.\d{4}$/i);
});

test('a reloaded window restores its session, and the next request hits the cache', async () => {
  const before = await getStatusBarText();
  await editor.reload();
  await waitForText(MAIN_JOB_REPLY);
  await pollStatusBar().toBe(before);
  const request = await runTurn('Anything else?', 'Nothing else.');
  expect(request.extendsPrevious).toBe(true);
  expect(request.usage.cacheRead).toBeGreaterThan(0.9 * request.tokens);
});

test('the session can be left and resumed', async () => {
  await editor.runCommand('Longwick: New Session (/new)');
  await conversation().getByText('Nothing else.').waitFor({ state: 'hidden' });
  await pollStatusBar().not.toContain('$');
  await editor.runCommand('Longwick: Resume Session (/resume)');
  await editor
    .panel()
    .getByRole('button', { name: /^Resume/ })
    .click();
  await waitForText('Nothing else.');
  const request = await runTurn('Are you sure?', 'Quite sure.');
  expect(request).toMatchObject({ extendsPrevious: true, text: expect.stringContaining(NEEDLE) });
});

test('/compact from the palette shows the summary, and lowers the token count in the status bar', async () => {
  const generateEssay = (subject) => `${subject} ${'and so on, '.repeat(1_000)}`;
  for (const subject of ['Wax', 'Wicks']) {
    fake.queue({ text: generateEssay(subject) });
    await editor.send(`Tell me about ${subject}.`);
    await waitForText(`${subject} and so on`);
  }
  const before = await runTurn('Enough.', 'As you wish.');

  fake.queue({ text: 'The greeting had a typo, now gone.' });
  await editor.runCommand('Longwick: Compact Conversation (/compact)');
  await editor.page.locator('.quick-input-message', { hasText: /Frees ~.* tokens for ~\$/ }).waitFor();
  await editor.page.keyboard.press('Enter');
  await conversation().getByRole('group', { name: 'Summary' }).getByText('The greeting had a typo').waitFor();
  await pollStatusBar().toMatch(/^~/);
  expect(fake.requests.at(-1).usage.cacheRead).toBeGreaterThan(0.9 * before.tokens);

  const after = await runTurn('Thanks.', 'You are welcome.');
  expect(after.tokens).toBeLessThan(before.tokens);
  expect(after.text).toContain(MAIN_JOB_PROMPT);
  expect(after.text).not.toContain('Wax and so on');
});

test('/autocompact from the palette shows the state, and a cap is applied to the status bar and the settings', async () => {
  await editor.runCommand('Longwick: Auto-Compact (/autocompact)');
  await editor.page.locator('.quick-input-title', { hasText: 'Auto-Compact' }).waitFor();
  await editor.page.keyboard.press('Enter');
  await editor.panel().getByRole('heading', { name: 'Automatic compaction is on' }).waitFor();
  await editor.panel().getByRole('button', { name: 'Cap at 200k' }).click();
  await pollStatusBar().toContain('/200k');
  await editor.reload();
  await pollStatusBar().toContain('/200k');
});
