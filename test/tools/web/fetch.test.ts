import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PermissionDeniedError } from '../../../extension/permissions/types';
import { webFetch } from '../../../extension/tools/web/fetch';
import { convertInWorker, convertPageToMarkdown } from '../../../extension/tools/web/markdown';
import { startProject } from '../../cli/support';
import { startHttpServer } from '../../support/fixtures';
import { getCliPath } from '../../support/cli';

// A worker thread is outside the test runner, so it needs its own way to load TypeScript.
vi.mock('node:worker_threads', async (original) => {
  const threads = await original<typeof import('node:worker_threads')>();
  const { fileURLToPath } = await import('node:url');
  class Worker extends threads.Worker {
    constructor(url, options) {
      super(`require('tsx/cjs'); require(${JSON.stringify(fileURLToPath(url))})`, { ...options, eval: true });
    }
  }
  return { ...threads, Worker };
});

const fetchPage = (url, more?) =>
  webFetch.run({ url }, { signal: new AbortController().signal, requestPermission: async () => {}, ...more });
const serveBody = (type, body, status = 200, headers = {}) =>
  startHttpServer((_, response) => response.writeHead(status, { 'content-type': type, ...headers }).end(body));
const serveRedirect = (location) => serveBody('text/plain', '', 302, { location });

test('the schema is small', () => {
  expect(JSON.stringify(webFetch.getSchema()).length).toBeLessThan(400);
});

test('a page becomes Markdown with its links, code and tables', async () => {
  const url = await serveBody(
    'text/html',
    `<!doctype html><html><head><title>Guide</title><script>track()</script></head><body><nav>Menu</nav><main>
     <h2>Use snake_case</h2><p>See <a href="../api?x=1">the API</a> &amp; <img alt="a chart" src="data:image/png;base64,AAAA"></p>
     <pre><code class="language-js">if (a) {\n  <b>b</b>();\n}</code></pre>
     <table><thead><tr><th>Name</th><th>Type</th></tr></thead><tbody><tr><td>a</td><td>x|y</td></tr><tr><td></td><td>z</td></tr></tbody></table>
     </main><footer>Legal</footer></body></html>`,
  );
  expect((await fetchPage(`${url}/docs/guide`)).text.split('\n\n')).toEqual([
    `${url}/docs/guide`,
    '# Guide',
    '## Use snake_case',
    `See [the API](${url}/api?x=1) & (image: a chart)`,
    '```js\nif (a) {\n  b();\n}\n```',
    '| Name | Type |\n| --- | --- |\n| a | x\\|y |\n|  | z |',
  ]);
});

test('a table that only lays out the page is not kept as one', () => {
  const html = '<table><tr><td><h1>Title</h1></td><td><table><tr><td>a</td><td>b</td></tr></table></td></tr></table>';
  expect(convertPageToMarkdown(html, new URL('https://a.test'))).toBe('# Title\n\n| a | b |\n| --- | --- |');
});

test('an article is found in a page that does not mark it', () => {
  const paragraphs = '<p>Sentences about the subject, at some length, with commas. </p>'.replace(
    'S',
    'Many words. '.repeat(30),
  );
  const html = `<html><body><div class="sidebar">Buy now</div><div>${paragraphs.repeat(5)}</div></body></html>`;
  const markdown = convertPageToMarkdown(html, new URL('https://a.test'));
  expect(markdown).toContain('about the subject');
  expect(markdown).not.toContain('Buy now');
});

test.each(['Hello', '<p>Hello', '<!doctype html><html><head></head><p>Hello</p></html>', '<body>Hello'])(
  'tags may be left out: %s',
  (html) => {
    expect(convertPageToMarkdown(html, new URL('https://a.test'))).toBe('Hello');
  },
);

test.each([
  ['text/plain; charset=windows-1252', Buffer.from([0x80, 0xe9]), '€é'],
  ['text/html', Buffer.from('<meta charset="Shift_JIS"><p>\x93\xfa\x96\x7b', 'latin1'), '日本'],
  ['application/vnd.api+json', '\uFEFF{"a":"<b>é</b>"}', '{"a":"<b>é</b>"}'],
])('reads %s', async (type, body, text) => {
  const url = await serveBody(type, body);
  expect((await fetchPage(url)).text).toBe(`${url}/\n\n${text}`);
});

test('each host is asked about before it is reached, also after a redirect', async () => {
  const reached = vi.fn((_, response) => response.end('there'));
  const second = await startHttpServer(reached);
  const first = await serveRedirect(second);
  const ask = vi.fn(async ({ url }) => {
    if (url.startsWith(`${second}/`)) throw new PermissionDeniedError('no');
  });
  await expect(fetchPage(first, { requestPermission: ask })).rejects.toBeInstanceOf(PermissionDeniedError);
  expect(ask.mock.calls.map(([{ host }]) => `http://${host}`)).toEqual([first, second]);
  expect(reached).not.toHaveBeenCalled();
  expect((await fetchPage(first)).text).toBe(`${second}/\n\nthere`);
});

test('only plain http(s) addresses are fetched', async () => {
  await expect(fetchPage('notes.txt')).rejects.toThrow('only full http');
  await expect(fetchPage(await serveRedirect('data:text/plain,hi'))).rejects.toThrow('only full http');
  await expect(fetchPage((await serveBody('text/plain', '')).replace('//', '//me:pw@'))).rejects.toThrow('password');
});

test('failures name their cause', async () => {
  expect(await fetchPage(await serveBody('text/plain', 'Gone', 404))).toMatchObject({
    isError: true,
    outcome: 'HTTP 404',
  });
  await expect(fetchPage(await serveRedirect('/again'))).rejects.toThrow('redirects more than 10');
  await expect(fetchPage(await serveBody('application/pdf', '%PDF'))).rejects.toThrow('application/pdf, not text');
  await expect(fetchPage(await startHttpServer((request) => request.destroy()))).rejects.toThrow(
    'could not be read: socket hang up',
  );
  const packed = await serveBody('text/plain', gzipSync(Buffer.alloc(11e6)), 200, { 'content-encoding': 'gzip' });
  await expect(fetchPage(packed)).rejects.toThrow('over 10 MB');
});

test('a stalled request ends on timeout or abort', async () => {
  const stop = new AbortController();
  await expect(fetchPage(await startHttpServer(() => stop.abort()), { signal: stop.signal })).rejects.toMatchObject({
    name: 'AbortError',
  });

  const stalling = await startHttpServer(() => vi.advanceTimersByTime(30_000));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  await expect(fetchPage(stalling)).rejects.toThrow('over 30 seconds');
});

test('an abort cancels the conversion of a large page', async () => {
  const stop = new AbortController();
  const converting = convertInWorker('<p>Some <b>text</b></p>'.repeat(300_000), new URL('https://a.test'), stop.signal);
  setImmediate(() => stop.abort());
  expect(await converting).toBeUndefined();
});

test('a conversion times out', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const converting = convertInWorker('<b>x'.repeat(30_000), new URL('https://a.test'), new AbortController().signal);
  vi.advanceTimersByTime(20_000);
  expect(await converting).toBeUndefined();
});

test('the built program converts a page', { timeout: 120_000 }, async () => {
  const { fake, run } = await startProject();
  fake.queue({ calls: [{ name: 'web_fetch', input: { url: await serveBody('text/html', '<h2>Hello</h2>') } }] });
  expect((await run(['--yes', '-p', 'Read it'])).code).toBe(0);
  expect(fake.requests.at(-1).text).toContain('## Hello');
  // The worker would run the whole program again, or in the editor fail on `vscode`.
  expect(readFileSync(join(dirname(getCliPath()), 'markdown.cjs'), 'utf8')).not.toContain('longwick.cjs');
});
