// The job, question and plan cards.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { type Editor, startEditor } from './harness';
import { createUserActions, screenshotOnFailure } from './user';

let editor: Editor;
let fake: FakeProvider;
let user: ReturnType<typeof createUserActions>;

const getRegion = (name: string) => editor.panel().getByRole('region', { name, exact: true });
const JOB_CALL = { name: 'shell', input: { command: 'seq 4170 4173; sleep 600', background: true } };

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    env: { ANTHROPIC_API_KEY: 'test-anthropic-key-0123456789', ANTHROPIC_BASE_URL: fake.url },
    settings: { 'longwick.keepCacheWarm': false, 'longwick.approvals': 'allowAll' },
  });
  user = createUserActions(editor, fake);
});

beforeEach(() => user.startNewSession());
screenshotOnFailure(() => editor);
afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test('shows a job beside a question, and takes the answer by keyboard', async () => {
  const options = ['SQLite, in a file beside the project, which needs no server', 'Redis'];
  const waitForReply = user.queueTurn(JOB_CALL, { name: 'ask_user', input: { question: 'Which store?', options } });
  await editor.send('Add a cache');
  await getRegion('Question').waitFor();
  await getRegion('Running jobs').getByRole('button', { name: /^seq/ }).click();
  await getRegion('Running jobs').getByText('4172').waitFor();
  await editor.screenshot('job-and-question');
  await getRegion('Question').getByRole('textbox').focus();
  await editor.page.keyboard.press('Shift+Tab');
  await editor.page.keyboard.press('Enter');
  expect(await waitForReply()).toMatch(/The user answered: \W+Redis/);
  await user.clickButton(`Stop ${JOB_CALL.input.command}`);
  await getRegion('Running jobs').waitFor({ state: 'detached' });
});

test('starts a plan in the chosen mode', async () => {
  await editor.send('/plan on');
  await user.waitForText('Plan mode is on');
  await user.runTurn('Plan a cache');
  await getRegion('Plan approval').waitFor();
  await editor.screenshot('plan-approval');
  const waitForReply = user.queueTurn();
  await user.clickButton('Start, and accept edits');
  expect(await waitForReply()).toContain('Plan mode is off');
});

test('names the jobs that leaving a session or reloading the window ends', async () => {
  await user.runTurn('Serve', JOB_CALL);
  await user.startNewSession();
  await user.findNotification('leaving the session stopped "seq').waitFor();
  await user.runTurn('Serve', JOB_CALL);
  await editor.reload();
  await user.waitForText(/stopped 1 running command: "seq/);
});
