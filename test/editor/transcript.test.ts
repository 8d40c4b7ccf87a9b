// What the transcript and the message box show, at 300 px and in a tab, in each theme kind.
import { afterAll, beforeAll, beforeEach, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { checkEveryTheme } from './accessibility';
import { type Editor, startEditor } from './harness';
import { createUserActions, screenshotOnFailure, waitForExpectation } from './user';

let editor: Editor;
let fake: FakeProvider;
let user: ReturnType<typeof createUserActions>;

const createCall = (name: string, input: object) => ({ name, input });
const getButton = (name: string | RegExp) => editor.panel().getByRole('button', { name });
const PLAN_CALL = createCall('write_plan', { items: [{ text: 'Fix the total', status: 'active' }] });

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    files: { 'a.js': 'const total = 1;\n', 'src/b.js': '' },
    env: { ANTHROPIC_API_KEY: 'test-anthropic-key-0123456789', ANTHROPIC_BASE_URL: fake.url },
    settings: { 'longwick.keepCacheWarm': false, 'longwick.approvals': 'allowAll' },
  });
  user = createUserActions(editor, fake);
  await editor.openChat();
  await editor.setSideBarWidth(300);
});

beforeEach(() => user.startNewSession());
screenshotOnFailure(() => editor);
afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test('follows a running command, and Escape closes Find without stopping it', async () => {
  fake.queue({ calls: [createCall('shell', { command: 'for i in $(seq 600); do seq 20; sleep 0.3; done' })] });
  await editor.send('Count');
  await editor.panel().getByRole('timer').waitFor();
  await getButton(/^Run for/).click();
  const output = editor.panel().getByRole('group', { name: 'Output' });
  await waitForExpectation(() => output.evaluate((element) => element.scrollTop)).toBeGreaterThan(1000);
  await user.clickButton('Find');
  await editor.messageBox().press('Escape');
  await editor.panel().getByRole('search').waitFor({ state: 'detached' });
  await editor.messageBox().fill('And then rest');
  await user.clickButton('Send');
  await editor.panel().getByRole('list', { name: 'Queued' }).waitFor();
  await editor.screenshot('transcript-running');
  await user.clickButton('Stop');
  await user.waitForIdle();
});

test('shows edits, failures, sub-agents, images and mentions without expanding anything', async () => {
  const panel = editor.panel();
  fake.queue(
    { calls: [PLAN_CALL, createCall('read_file', { path: 'a.js' })] },
    {
      calls: [
        createCall('write_file', { path: 'a.js', content: 'const total = 2;\nexport { total };\n' }),
        createCall('shell', { command: 'echo "Error: expected 3"; exit 1' }),
        createCall('delegate', { task: 'Find the callers. Report each one with its line.' }),
      ],
    },
    { text: 'The wombat module calls it.' },
    {
      text: 'See [the docs][1].\n\n```js\nconst total = computeTotal(items, discounts);\n```\n\n[1]: https://example.com',
    },
  );
  const buffer = await editor.page.screenshot();
  await panel.locator('input[type=file]').setInputFiles({ name: 'shot.png', mimeType: 'image/png', buffer });
  await panel.getByRole('list', { name: 'Attachments' }).waitFor();
  await editor.send('Fix the total');
  await panel.getByRole('link', { name: 'the docs' }).waitFor();
  await user.waitForIdle();
  await panel.locator('[aria-live] [data-announcement^="See [the docs]"]').waitFor({ state: 'attached' });
  await panel.getByRole('img', { name: 'Thumbnail of shot.png' }).waitFor({ state: 'attached' });
  await panel.locator('li', { hasText: 'a.js' }).getByText('+2 −1').first().waitFor();
  await panel.getByText('Error: expected 3', { exact: true }).waitFor();

  await editor.messageBox().fill("Compare @a.js's total with @missing.js,@src/b.js#L1-2 again");
  await waitForExpectation(() => panel.locator('mark').allTextContents()).toEqual(['@a.js', '@src/b.js#L1-2']);
  await checkEveryTheme(editor, 'transcript-narrow');

  await user.clickButton('Dismiss the plan');
  await panel.getByRole('region', { name: 'Plan', exact: true }).waitFor({ state: 'detached' });
  await user.clickButton('Find');
  await panel.getByLabel('Find in the conversation').fill('wombat module');
  await panel.locator('[data-active-match]', { hasText: 'The wombat module' }).waitFor();
  await user.clickButton('Close find');
  await editor.send('/context');
  await getButton('Compact').waitFor();
  await editor.runCommand('Longwick: Open Chat in an Editor Tab');
  await editor.tab().getByRole('img', { name: 'Thumbnail of shot.png' }).waitFor({ state: 'attached' });
  await checkEveryTheme(editor, 'transcript-tab', editor.tab());
});
