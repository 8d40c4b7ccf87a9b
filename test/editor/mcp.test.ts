import { expect, onTestFinished, test } from 'vitest';
import { startFakeProvider } from '../fake-provider';
import { defineCurrentServer } from '../tools/mcp/support';
import { startEditor } from './harness';

test("/mcp starts a server from Cursor's file, whose resource is mentioned and whose form is answered", async () => {
  const fake = await startFakeProvider();
  onTestFinished(fake.close);
  const editor = await startEditor({
    files: { '.cursor/mcp.json': JSON.stringify({ mcpServers: { now: defineCurrentServer() } }) },
    settings: { 'longwick.approvals': 'allowAll' },
    env: { ANTHROPIC_API_KEY: 'a-test-key', ANTHROPIC_BASE_URL: fake.url },
  });
  onTestFinished(editor.close);
  await editor.send('/mcp');
  await editor
    .panel()
    .getByRole('region', { name: 'Approval' })
    .getByRole('button', { name: /^Allow$/ })
    .click();
  await editor.panel().getByText('protocol 2026-07-28').waitFor();

  fake.queue({ calls: [{ name: 'mcp__now__ask', input: {} }] }, { text: 'Form received.' });
  await editor.send('Follow @now:docs://guide now.');
  const question = editor.panel().getByRole('region', { name: 'Question' });
  await question.getByLabel('Your answer').fill('3');
  await question.getByLabel('Your answer').press('Enter');
  await question.getByRole('button', { name: 'blue' }).waitFor();
  await question.getByRole('button', { name: 'blue' }).click();
  await editor.panel().getByText('Form received.').first().waitFor();
  expect(fake.requests.at(-1).text).toMatch(/GUIDE_TEXT[^]*count\W+3\W+color\W+blue/);
});
