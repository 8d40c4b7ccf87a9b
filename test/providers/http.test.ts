import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { httpFetch, getProxyAgent, sendWithRedirects } from '../../extension/providers/http';
import { CHAT_DONE, connectProvider as connectModel, startServer, sendEvents } from './support';

test('accepts a Request, and decompresses the response', async () => {
  const server = await startServer(({ raw }, response) =>
    response.writeHead(201, { 'content-encoding': 'gzip' }).end(gzipSync(raw)),
  );
  const response = await httpFetch(new Request(server.url, { method: 'POST', body: new URLSearchParams({ a: 'é' }) }));
  expect([response.status, await response.text()]).toEqual([201, 'a=%C3%A9']);
  expect(server.last().headers['content-type']).toContain('x-www-form-urlencoded');
});

test('supports a response without a body', async () => {
  const server = await startServer((_, response) => response.writeHead(204).end());
  expect((await httpFetch(server.url)).body).toBeNull();
});

test('a redirect forwards the key only to the same origin', async () => {
  const other = await startServer(() => ({}));
  const server = await startServer(({ url }, response) =>
    response.writeHead(307, { location: url.pathname === '/' ? '/next' : other.url }).end(),
  );
  const response = await httpFetch(server.url, { method: 'POST', body: 'x', headers: { 'api-key': 'k' } });
  expect(response.url).toBe(`${other.url}/`);
  expect([server.last().headers['api-key'], other.last().headers['api-key'], other.last().raw]).toEqual([
    'k',
    undefined,
    'x',
  ]);
  expect((await httpFetch(server.url, { redirect: 'manual' })).status).toBe(307);
});

test('a redirect loop fails', async () => {
  const server = await startServer((_, response) => response.writeHead(302, { location: '/' }).end());
  await expect(httpFetch(server.url)).rejects.toThrow('too many redirects');
});

test('the idle timeout applies before and during the response', async () => {
  const server = await startServer(({ url }, response) => {
    if (url.pathname === '/midway') response.write('half');
    return response;
  });
  for (const path of ['/', '/midway']) {
    const answer = sendWithRedirects(new URL(path, server.url), { method: 'GET', headers: {}, idleTimeoutMs: 200 });
    await expect(answer.then((response) => response.text())).rejects.toThrow('no data for 0.2 seconds');
  }
});

test('cancelling the body closes the connection', async () => {
  let closed = false;
  const server = await startServer((_, response) => {
    response.on('close', () => (closed = true)).write('more to come');
    return response;
  });
  await (await httpFetch(server.url)).body!.cancel();
  await vi.waitUntil(() => closed, 10_000);
  expect(closed).toBe(true);
});

test('the proxy is used for all but loopback addresses', async () => {
  const [target, proxy] = [await startServer(() => ({ reached: true })), await startServer(() => undefined)];
  const tunnels: unknown[] = [];
  proxy.server.on('connect', ({ url, headers }, socket) => {
    tunnels.push([url, headers['proxy-authorization']]);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(target.port, '127.0.0.1')).pipe(socket);
  });
  vi.stubEnv('HTTP_PROXY', proxy.url.replace('//', '//me:pw@'));
  for (const url of ['http://models.invalid/', target.url]) {
    expect(await text((await httpFetch(url)).body!)).toBe('{"reached":true}');
  }
  expect(tunnels).toEqual([['models.invalid:80', `Basic ${btoa('me:pw')}`]]);
});

test('NO_PROXY exempts a host', async () => {
  vi.stubEnv('HTTPS_PROXY', (await startServer(() => undefined)).url).stubEnv('NO_PROXY', '.inside.invalid');
  expect(await getProxyAgent(new URL('https://models.outside.invalid'))).toBeDefined();
  expect(await getProxyAgent(new URL('https://models.inside.invalid'))).toBeUndefined();
});

test('after a keep-alive connection is reset, a model request is retried and any other POST is not', async () => {
  const used = new WeakSet();
  const server = await startServer((_, response) => {
    if (used.has(response.socket!)) return response.destroy();
    used.add(response.socket!);
    return sendEvents(response, [CHAT_DONE]);
  });
  const { send } = await connectModel('openai/gpt-6.2-sol', server.url, { api: 'chat' });
  await send();
  await send();
  expect(server.requests).toHaveLength(3);
  await expect(httpFetch(server.url, { method: 'POST', body: 'once' })).rejects.toThrow('socket hang up');
  expect(server.requests).toHaveLength(4);
});
