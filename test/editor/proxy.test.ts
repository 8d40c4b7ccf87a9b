import { expect, onTestFinished, test } from 'vitest';
import { CHAT_DONE, startServer, sendEvents } from '../providers/support';
import { startEditor } from './harness';

test("a model request goes through VS Code's own proxy setting, ahead of the variable", async () => {
  // The proxy responds in place of the model server, so no request leaves this machine.
  const proxy = await startServer(({ url, method }, response) =>
    url.host === 'models.invalid' && method === 'POST' ? sendEvents(response, [CHAT_DONE]) : undefined,
  );
  const unused = await startServer(() => undefined);
  const editor = await startEditor({
    env: { HTTP_PROXY: unused.url },
    settings: {
      'http.proxy': proxy.url,
      'longwick.model': 'company/m',
      'longwick.providers': { company: { baseUrl: 'http://models.invalid/v1' } },
    },
  });
  onTestFinished(editor.close);
  await editor.send('Hello');
  await editor.panel().getByText('Done.', { exact: true }).first().waitFor();
  expect(proxy.requests.map(({ url }) => url.href)).toContain('http://models.invalid/v1/chat/completions');
});
