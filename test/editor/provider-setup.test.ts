// A window with no key. The tests share state and run in order.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { checkEveryTheme } from './accessibility';
import { type Editor, startEditor } from './harness';
import { createUserActions, screenshotOnFailure } from './user';

const KEY = 'gateway-key-0123456789';

let fake: FakeProvider;
let editor: Editor;
let user: ReturnType<typeof createUserActions>;

const getField = (name: string) => editor.panel().getByRole('textbox', { name, exact: true });

beforeAll(async () => {
  fake = await startFakeProvider({ server: 'vllm', models: ['large', 'small'], window: 64_000, apiKey: KEY });
  editor = await startEditor({ files: { 'app.txt': 'the app' } });
  user = createUserActions(editor, fake);
});

screenshotOnFailure(() => editor);

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

it('saves nothing for a rejected key', async () => {
  await editor.runCommand('Longwick: Open Chat');
  await user.waitForText('Use a cloud account');
  await editor.screenshot('provider-welcome');
  await editor.panel().getByText('Add a provider by address').click();
  await getField('Address').fill(fake.url);
  await getField('API key').fill('wrong-key-0123456789');
  await user.clickButton('Check and save');
  await user.waitForText('The server did not accept the API key. Nothing was saved.');
  await editor.screenshot('provider-form');
});

it('has no axe violation in any theme', () => checkEveryTheme(editor, 'provider-form'));

it('saves the provider after one request, and uses it', async () => {
  await getField('API key').fill(KEY);
  await user.clickButton('Check and save');
  await user.waitForText('Choose a model.');
  await editor.panel().getByRole('combobox', { name: 'Model' }).selectOption('small');
  await editor.panel().getByRole('button', { name: 'Check and save' }).dblclick();
  await user.waitForText('custom/small answered');
  expect(fake.requests).toHaveLength(1);
  await user.runTurn('Hello');
  expect(fake.requests.at(-1)).toMatchObject({ body: { model: 'small' }, headers: { authorization: `Bearer ${KEY}` } });
});

it('shows the report of /doctor', async () => {
  fake.queue({ calls: [{ name: 'ping', input: { text: 'hello' } }] });
  await editor.send('/doctor');
  await user.waitForText('The model called the tool.');
  await editor.screenshot('doctor');
  await user.clickButton('Copy the report');
  await user.clickButton('Close the report');
});

it('opens the form from the palette in a session that has a model', async () => {
  await editor.runCommand('Longwick: Add a Provider by Address');
  await user.clickButton('Cancel');
  await user.waitForText('Reply 1.');
});

it('sets up Bedrock, and names the remedy for missing credentials', async () => {
  await editor.runCommand('Longwick: Use a Cloud Account');
  await user.selectQuickPickItem('Amazon Bedrock');
  await user.submitInputBox('Amazon Bedrock region', 'eu-west-1');
  await user.submitInputBox('Amazon Bedrock profile', '');
  await user.selectQuickPickItem('Claude Opus 5.6');
  await user.selectQuickPickItem('default');
  await user.waitForText('Opus 5.6');
  await editor.send('Hello again');
  await user.waitForText(/no valid credentials for Amazon Bedrock.*aws sso login/);
});
