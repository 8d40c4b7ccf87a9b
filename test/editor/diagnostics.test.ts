import { afterAll, beforeAll, expect, test } from 'vitest';
import { startFakeProvider } from '../fake-provider';
import { startEditor } from './harness';
import { screenshotOnFailure, createUserActions } from './user';

let fake, editor;
beforeAll(async () => {
  fake = await startFakeProvider({ apiKey: 'a-test-key' });
  editor = await startEditor({ env: { ANTHROPIC_API_KEY: 'a-test-key', ANTHROPIC_BASE_URL: fake.url } });
});
screenshotOnFailure(() => editor);
afterAll(() => Promise.all([editor?.close(), fake.close()]));

test('a looping turn stops and resumes with Continue, and Show Log lists its requests', async () => {
  const user = createUserActions(editor, fake);
  const reply = { calls: [{ name: 'read_file', input: { path: 'missing.txt' } }] };
  fake.queue(...Array(6).fill(reply), { text: 'Resumed.' });
  await editor.runCommand('Longwick: Open Chat');
  await editor.send('CONFIDENTIAL prompt');
  await user.waitForText('kept repeating the same call');
  await editor.runCommand('Longwick: Show Log');
  const output = editor.page.locator('.output-view .view-lines');
  await output
    .getByText(/loop\sdetected/)
    .last()
    .waitFor();
  expect(await output.innerText()).toMatch(/status=200/);
  expect(await output.innerText()).not.toContain('CONFIDENTIAL');
  await user.clickButton('Continue');
  await user.waitForText('Resumed.');
});
