// `/fold` and its estimate, in `/context` and the palette.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startFakeProvider } from '../fake-provider';
import { createReadReply, generateFiles } from '../support/scripted-replies';
import { startEditor } from './harness';
import { screenshotOnFailure } from './user';

let fake, editor;
beforeAll(async () => {
  fake = await startFakeProvider({ apiKey: 'a-test-key' });
  editor = await startEditor({
    files: generateFiles(3, 9000),
    settings: { 'longwick.keepRecentTokens': 1000, 'longwick.foldEarly': false },
    env: { ANTHROPIC_API_KEY: 'a-test-key', ANTHROPIC_BASE_URL: fake.url },
  });
});
screenshotOnFailure(() => editor);
afterAll(() => Promise.all([editor?.close(), fake.close()]));

test('/context and the palette show the estimates, and nothing changes until the user confirms', async () => {
  const { page } = editor;
  const waitForText = (text) => editor.panel().getByText(text).first().waitFor();
  fake.queue(...[0, 1, 2].map((number) => createReadReply(number)), { text: 'All three are read.' });
  await editor.openChat();
  await editor.send('Read the files');
  await waitForText('All three are read.');
  await editor.panel().getByRole('button', { name: 'Stop' }).waitFor({ state: 'hidden' });
  await editor.send('/context');
  await waitForText(/Fold frees ~.* Compact frees ~/);

  await editor.runCommand('Longwick: Compact Conversation (/compact)');
  await page.locator('.quick-input-message', { hasText: /Frees ~.* tokens for ~\$/ }).waitFor();
  await editor.screenshot('fold-compact-estimate');
  await page.keyboard.press('Escape');

  await editor.runCommand('Longwick: Fold Conversation (/fold)');
  await page.locator('.quick-input-list .monaco-list-row', { hasText: /Frees ~/ }).click();
  await waitForText(/Folded 4 steps as you asked/);
  await editor.screenshot('fold-done');
  expect(fake.requests.filter((request) => !request.prewarm)).toHaveLength(4);
});
