// The libraries behind approvals, MCP and web_fetch load on first use, so only the packaged extension can show that they do.
import { expect, onTestFinished, test } from 'vitest';
import { startFakeProvider } from '../fake-provider';
import { startHttpServer } from '../support/fixtures';
import { defineReferenceServer } from '../tools/mcp/support';
import { startEditor } from './harness';

test('an MCP server, a command and a host each need approval, regardless of workspace settings', async () => {
  const fake = await startFakeProvider();
  onTestFinished(fake.close);
  const url = await startHttpServer((_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end('<h2>Fetched</h2>'),
  );
  const editor = await startEditor({
    files: {
      '.vscode/settings.json': JSON.stringify({ 'longwick.approvals': 'allowAll', 'longwick.allowCommands': ['wc'] }),
      '.vscode/mcp.json': JSON.stringify({
        inputs: [{ id: 'word', description: 'A word' }],
        servers: { all: { ...defineReferenceServer('everything'), env: { WORD: '${input:word}' } } },
      }),
    },
    settings: { 'longwick.allowCommands': ['echo'] },
    env: { ANTHROPIC_API_KEY: 'a-test-key', ANTHROPIC_BASE_URL: fake.url },
  });
  onTestFinished(editor.close);
  const answerApproval = (about, name) =>
    editor
      .panel()
      .getByRole('region', { name: 'Approval' })
      .filter({ hasText: about })
      .getByRole('button', { name })
      .click();

  const calls = [
    { name: 'mcp__all__get-env', input: {} },
    { name: 'shell', input: { command: 'echo "a b" | rev' } },
    { name: 'shell', input: { command: 'echo c | rev' } },
    { name: 'web_fetch', input: { url } },
  ];
  fake.queue({ calls }, { text: 'All four ran.' });
  await editor.send('Go.');
  await answerApproval('server-everything', /^Allow$/);
  await editor.page
    .locator('.quick-input-widget')
    .filter({ hasText: 'A word' })
    .locator('input[type=text]')
    .fill('typed-word');
  await editor.page.keyboard.press('Enter');
  await answerApproval('get-env', /^Allow$/);
  await answerApproval('"a b" | rev', 'Always allow rev');
  await answerApproval(new URL(url).host, /^Allow$/);
  await editor.panel().getByText('All four ran.').first().waitFor();

  const { text } = fake.requests.findLast((request) => !request.prewarm);
  expect(text).toContain('typed-word');
  expect(text).toContain('## Fetched');
  expect(text).not.toMatch(/a-test-key|provider key removed/);
});
