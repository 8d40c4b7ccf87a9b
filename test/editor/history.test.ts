// Panel behaviour in long sessions: compactions, pins, branches, the cache and session management.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { createGate } from '../support/gate';
import { type Editor, startEditor } from './harness';
import { findAxeViolations } from './accessibility';
import { waitForExpectation, screenshotOnFailure, createUserActions } from './user';

const CHAPTERS = Array.from({ length: 24 }, (_, chapter) => `chapter-${chapter}.txt`);
/** Just too short to spill. */
const generateChapterText = (name: string) =>
  `A line of ${name}.\n`.repeat(150) + `The middle of ${name}.\n` + 'The rest of the tale goes on.\n'.repeat(150);
/** The cache TTL is 300 seconds, and renewal is due 20 seconds before expiry. */
const RENEWAL_DUE_MS = 280_000;

let fake: FakeProvider;
let editor: Editor;
let user: ReturnType<typeof createUserActions>;

const createReadCall = (path: string) => ({ name: 'read_file', input: { path } });
const conversation = () => editor.panel().getByRole('region', { name: 'Conversation' });
const getReport = () => editor.panel().getByRole('group', { name: 'Report', exact: true });
const clickRowButton = (row: string, name: string) =>
  getReport().getByRole('listitem').filter({ hasText: row }).first().getByRole('button', { name, exact: true }).click();

async function clickMessageButton(text: string, name: string) {
  const message = conversation().locator('.hover-area').filter({ hasText: text });
  await message.hover();
  await message.getByRole('button', { name, exact: true }).click();
}

async function setClockAhead(milliseconds: number) {
  const file = join(editor.home, 'clock-ahead');
  writeFileSync(file, String(milliseconds));
  await waitForExpectation(() => existsSync(file)).toBe(false);
}

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    files: Object.fromEntries(CHAPTERS.map((name) => [name, generateChapterText(name)])),
    env: { ANTHROPIC_API_KEY: 'sk-ant-history-0123456789', ANTHROPIC_BASE_URL: fake.url },
    settings: {
      'longwick.approvals': 'acceptEdits',
      'longwick.keepRecentTokens': 1000,
      'longwick.autoCompactWindow': 50_000,
    },
    extensions: [join(import.meta.dirname, 'companion')],
  });
  user = createUserActions(editor, fake);
});

beforeEach(() => user.startNewSession());
screenshotOnFailure(() => editor);
afterEach(() => setClockAhead(0));

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

it('prices the next message of an old session, then folds it in one line that can be undone', async () => {
  await user.runTurn('Read the opening', ...CHAPTERS.slice(0, 8).map(createReadCall));
  await user.startNewSession();
  await setClockAhead(2 * 3_600_000);
  await editor.panel().getByRole('button', { name: 'Read the opening' }).click();
  await user.waitForText(/Next message ~\$0\.\d{4} after a fold.*cache expired/);
  await editor.screenshot('history-expired');

  expect(await user.runTurn('And then?')).not.toContain('The middle of chapter-0');
  await user.waitForText(/Folded \d+ steps because the cache had expired.*Saves ~\$[\d.]+ a step\./);
  await user.waitForText('Read 8 files');
  await editor.screenshot('history-fold');
  expect(await findAxeViolations(editor.panel())).toEqual([]);
  await user.clickButton('Undo');
  await user.waitForText(/Folded.*Undone\./);
  expect(await user.runTurn('Once more')).toContain('The middle of chapter-0');
});

it('shows a one-line notice when old results were trimmed', async () => {
  await user.runTurn('Read it all', ...CHAPTERS.map(createReadCall));
  await user.waitForText(/Trimmed \d+ old results because the context was nearly full: [\d.]+k → [\d.]+k tokens/);
  await editor.screenshot('history-trim');
});

it('shows in the footer that the cache is kept warm while an approval waits', async () => {
  const held = createGate();
  fake.queue(
    { calls: CHAPTERS.slice(0, 6).map(createReadCall) },
    { text: 'One command. ', wait: held.wait, calls: [{ name: 'shell', input: { command: 'touch late.txt' } }] },
  );
  await editor.send('Take your time');
  await user.waitForText('One command.');
  await setClockAhead(RENEWAL_DUE_MS);
  held.open();
  await editor.panel().locator('footer').getByText('warm').waitFor();
  expect(fake.requests.at(-1)?.prewarm).toBe(true);
  await editor.screenshot('history-warming');
  await editor.messageBox().press('Escape');
  await user.waitForIdle();
});

it('pins a message from its button, lists the pins and removes one', async () => {
  await user.runTurn('Always use tabs');
  await clickMessageButton('Always use tabs', 'Pin');
  await conversation().getByText('Pinned', { exact: true }).waitFor();
  await editor.send('/pin Be brief');
  await user.waitForText('Pinned: Be brief');
  await editor.runCommand('Longwick: Show Pins (/pin)');
  await waitForExpectation(() => getReport().getByRole('listitem').count()).toBe(2);
  await editor.screenshot('history-pins');
  await clickRowButton('Always use tabs', 'Remove');
  await waitForExpectation(() => getReport().getByRole('listitem').allInnerTexts()).toEqual([
    expect.stringContaining('Be brief'),
  ]);
  expect(await conversation().getByText('Pinned', { exact: true }).count()).toBe(0);
});

it('branches from an edited message, and /tree goes back and restores the files', async () => {
  const createWriteCall = (content: string) => ({ name: 'write_file', input: { path: 'wick.txt', content } });
  const readWickFile = () => readFileSync(join(editor.directory, 'wick.txt'), 'utf8');
  await user.runTurn('Make a wick', createWriteCall('short'));
  await user.runTurn('Make it longer', createWriteCall('long'));

  await clickMessageButton('Make it longer', 'Edit and branch');
  await editor.panel().getByLabel('New text').fill('Make it thicker');
  await editor.screenshot('history-edit');
  const finished = user.queueTurn();
  await editor.panel().getByLabel('New text').press('Control+Enter');
  expect(await finished()).not.toContain('Make it longer');

  await editor.send('/tree');
  await getReport().getByText('another branch').waitFor();
  await editor.screenshot('history-tree');
  const requests = fake.requests.length;
  await clickRowButton('Make a wick', 'Go here');
  await conversation().getByText('Make it thicker').waitFor({ state: 'detached' });
  expect(readWickFile()).toBe('long');
  await user.clickButton('Restore files too');
  await user.waitForText('Restored 1 file');
  await editor.screenshot('history-restored');
  expect([readWickFile(), fake.requests.length]).toEqual(['short', requests]);
});

it('cancels /compact on Esc, and returns the queued message and the draft to the message box', async () => {
  for (const part of ['One', 'Two', 'Three']) await user.runTurn(`${part}. ${'Many words go here. '.repeat(300)}`);
  fake.queue({ text: 'The summary has begun. ', wait: createGate().wait });
  await editor.send('/compact');
  await user.waitForText('The summary has begun.');
  await editor.send('Sent meanwhile');
  await editor.panel().getByLabel('Queued').waitFor();
  await editor.messageBox().pressSequentially('half typed');
  await editor.screenshot('history-compacting');
  await editor.messageBox().press('Escape');
  await user.waitForText('the history is unchanged');
  await waitForExpectation(() => editor.messageBox().inputValue()).toBe('Sent meanwhile\n\nhalf typed');
});

it("opens a sub-agent's card to all of its rows", async () => {
  const steps = Array.from({ length: 22 }, (_, step) => ({
    text: `Remark ${step}.`,
    calls: [{ name: 'grep', input: { pattern: `nothing-${step}` } }],
  }));
  fake.queue({ calls: [{ name: 'delegate', input: { task: 'Look around' } }] }, ...steps, { text: 'Found nothing.' });
  await user.runTurn('Send someone');
  await user.clickButton('Delegated Look around');
  await user.waitForText('Found nothing.');
  expect(await conversation().getByText('Remark 0.').count()).toBe(0);
  await conversation()
    .getByRole('button', { name: /^Show \d+ earlier rows/ })
    .click();
  await user.waitForText('Remark 0.');
  await editor.screenshot('history-sub-agent');
});

it('renames a session in its header, and deletes it from the list', async () => {
  await user.runTurn('A dull title');
  await user.clickButton('Rename the session');
  await editor.panel().getByLabel('Session title').fill('Candle care');
  await editor.page.keyboard.press('Enter');
  await editor.panel().getByRole('heading', { name: 'Candle care' }).waitFor();

  await user.startNewSession();
  const recent = editor.panel().getByRole('region', { name: 'Welcome' }).getByText('Candle care');
  await recent.waitFor();
  await editor.send('/resume');
  await getReport().waitFor();
  await editor.screenshot('history-sessions');
  await clickRowButton('Candle care', 'Delete');
  await user.waitForText('Delete "Candle care"?');
  await user.clickButton('Delete');
  await user.waitForText('Deleted "Candle care".');
  await recent.waitFor({ state: 'detached' });
});

it('fits a task into 250 pixels, a short window and a tab', async () => {
  onTestFinished(async () => {
    await editor.runCommand('View: Close All Editors');
    await editor.page.setViewportSize({ width: 1400, height: 900 });
    await editor.setSideBarWidth(300);
  });
  const findOverflowingElements = () =>
    editor
      .panel()
      .locator('.chat, main, footer, .row, .dock, .composer')
      .evaluateAll((parts) =>
        parts.filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.className),
      );
  const createPlanCall = (status: string) => ({
    name: 'write_plan',
    input: { items: [{ text: 'Find out why the check fails', status }] },
  });
  await editor.page.setViewportSize({ width: 1400, height: 560 });
  await editor.setSideBarWidth(250);
  fake.queue(
    { text: 'First the check.', calls: [createPlanCall('active'), createReadCall(CHAPTERS[0]!)] },
    { text: 'Now to run it.', calls: [{ name: 'shell', input: { command: 'echo the wick is too short; exit 3' } }] },
    { calls: [createPlanCall('done')] },
    { text: 'The wick is too short:\n\n```js\nconst wick = candle.height - flame.height - 1;\n```' },
  );
  await editor.send('Why does the check fail?');
  const allow = editor.panel().getByRole('button', { name: 'Allow', exact: true });
  await allow.waitFor();
  await editor.screenshot('narrow-approval');
  expect(await findOverflowingElements()).toEqual([]);
  await allow.click();
  await user.waitForText('flame');
  await user.waitForIdle();
  await editor.screenshot('narrow-reply');
  expect(await findOverflowingElements()).toEqual([]);
  const getHeight = async (selector: string) => (await conversation().locator(selector).boundingBox())!.height;
  expect(await getHeight('.code pre')).toBeLessThan(50);
  expect(await getHeight('.end')).toBeLessThan(10);

  await editor.runCommand('Longwick: Open Chat in an Editor Tab');
  await editor.tab().getByText('The wick is too short:').waitFor();
  await editor.screenshot('narrow-tab');
  await editor.page
    .locator('.editor-actions')
    .getByRole('button', { name: /New Session/ })
    .click();
  await editor.tab().getByRole('region', { name: 'Welcome' }).waitFor();
});

it('reports in a second window that the session is locked by the first, and keeps the message', async () => {
  const held = createGate();
  fake.queue({ text: 'Still working. ', wait: held.wait });
  await editor.send('Shared work');
  await user.waitForText('Still working.');

  const second = await editor.openWindow();
  await second.send('/resume Shared work ');
  await second.panel().getByRole('listitem').filter({ hasText: 'Shared work' }).click();
  await second.panel().getByRole('heading', { name: 'Shared work', exact: true }).waitFor();
  await second.send('From the second window');
  await second.panel().getByRole('alert').getByText('working in another window').waitFor();
  await waitForExpectation(() => second.messageBox().inputValue()).toBe('From the second window');
  await second.screenshot('history-second-window');

  held.open();
  await user.waitForIdle();
  await second.messageBox().press('Enter');
  await second.panel().getByText('Done.', { exact: true }).waitFor();
  expect(fake.requests.at(-1)?.text).toMatch(/Still working.*From the second window/s);
  await second.page.close();
});
