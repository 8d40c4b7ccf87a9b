import { createHash, randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createServer } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { expect, test, vi } from 'vitest';
import { startHttpServer, writeFiles } from '../../support/fixtures';
import { createServer as createCurrentServer } from './current-revision-server.js';
import { createMcpHost, defineCurrentServer, openServers } from './support';

const echo = async ({ callTool }) => (await callTool('mcp__web__echo', { message: 'hi' })).text;

/** The reference server over streamable HTTP. */
function createStreamableHandler(sessions = new Map()) {
  return async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (created) => void sessions.set(created, transport),
    });
    await createServer().server.connect(transport);
    await transport.handleRequest(request, response);
  };
}

/** The reference server behind an authorization server that checks registration, redirect URL and PKCE. */
async function startProtectedServer() {
  const state = { access: undefined, refresh: undefined, deny: false };
  const mcp = createStreamableHandler();
  let client, challenge;
  const url = await startHttpServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, url);
    const json = (body, status = 200) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    switch (pathname) {
      case '/about':
        return json({ resource: `${url}/mcp`, authorization_servers: [url] });
      case '/.well-known/oauth-authorization-server':
        return json({
          issuer: url,
          authorization_endpoint: `${url}/authorize`,
          token_endpoint: `${url}/token`,
          registration_endpoint: `${url}/register`,
          authorization_response_iss_parameter_supported: true,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
        });
      case '/register':
        client = { ...JSON.parse(await text(request)), client_id: randomUUID() };
        return client.application_type === 'native' ? json(client, 201) : json({ error: 'invalid_redirect_uri' }, 400);
      case '/authorize': {
        state.scope = query.get('scope');
        if (query.get('client_id') === 'registered')
          client = { client_id: 'registered', redirect_uris: [query.get('redirect_uri')] };
        if (query.get('client_id') !== client.client_id || query.get('redirect_uri') !== client.redirect_uris[0])
          return json({}, 400);
        challenge = query.get('code_challenge');
        const answer = `${state.deny ? 'error=access_denied' : 'code=granted'}&state=${query.get('state')}&iss=${url}`;
        return response.writeHead(302, { location: `${client.redirect_uris[0]}?${answer}` }).end();
      }
      case '/token': {
        const form = new URLSearchParams(await text(request));
        state.clientAuthorization = request.headers.authorization;
        const proof = createHash('sha256')
          .update(form.get('code_verifier') ?? '')
          .digest('base64url');
        const valid = form.has('code')
          ? form.get('code') === 'granted' && proof === challenge
          : form.get('refresh_token') === state.refresh;
        if (!valid) return json({ error: 'invalid_grant' }, 400);
        Object.assign(state, { access: randomUUID(), refresh: randomUUID() });
        return json({ access_token: state.access, refresh_token: state.refresh, token_type: 'Bearer' });
      }
      case '/mcp':
        if (state.access && request.headers.authorization === `Bearer ${state.access}`) return mcp(request, response);
        return response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${url}/about"` }).end();
      default:
        return json({}, 404);
    }
  });
  const host = createMcpHost({ web: { type: 'http', url: `${url}/mcp` } });
  host.openUrl = vi.fn(async (page) => {
    const stray = await fetch(`${new URL(page).searchParams.get('redirect_uri')}?code=stray&state=other`);
    expect(stray.status).toBe(404);
    await fetch(page);
  });
  return { url, state, host };
}

test('streamable HTTP sends its headers, and reconnects after a session expires', async () => {
  const sessions = new Map();
  const mcp = createStreamableHandler(sessions);
  const url = await startHttpServer((request, response) =>
    request.headers['x-team'] === 'a' ? mcp(request, response) : response.writeHead(403).end(),
  );
  const servers = openServers(createMcpHost({ web: { url, headers: { 'X-Team': '${TEAM:-a}' } } }));
  expect(await echo(servers)).toBe('Echo: hi');
  await servers.tools();
  sessions.clear();
  expect(await echo(servers)).toBe('Echo: hi');
});

test.each(['sse', undefined])('the older SSE transport, with type %s', async (type) => {
  let transport;
  const url = await startHttpServer(async (request, response) => {
    if (request.url.startsWith('/messages')) return transport.handlePostMessage(request, response);
    if (request.method !== 'GET') return response.writeHead(405).end();
    await createServer().server.connect((transport = new SSEServerTransport('/messages', response)));
  });
  expect(await echo(openServers(createMcpHost({ web: { type, url } })))).toBe('Echo: hi');
});

test('OAuth signs in once, keeps and refreshes its tokens, and signs in again when they are revoked', async () => {
  const { state, host } = await startProtectedServer();
  const first = openServers(host);
  expect(await echo(first)).toBe('Echo: hi');
  expect([...host.stored.values()].join()).toContain(state.access);
  await first.mcp.close();

  state.access = undefined;
  const second = openServers(host);
  expect(await echo(second)).toBe('Echo: hi');
  expect(host.openUrl).toHaveBeenCalledTimes(1);

  await second.tools();
  state.access = state.refresh = undefined;
  expect(await echo(second)).toBe('Echo: hi');
  expect(host.openUrl).toHaveBeenCalledTimes(2);
});

test('credentials stored without an issuer are refreshed without a sign-in', async () => {
  const { url, state, host } = await startProtectedServer();
  state.refresh = 'stored-refresh';
  const tokens = { access_token: 'expired', refresh_token: state.refresh, token_type: 'Bearer' };
  host.stored.set(`mcp-oauth:${url}/mcp`, JSON.stringify({ client: { client_id: 'stored' }, tokens }));
  expect(await echo(openServers(host))).toBe('Echo: hi');
  expect(host.openUrl).not.toHaveBeenCalled();
});

test("Cursor's auth field supplies the client and scopes, with variables", async () => {
  const { url, state, host } = await startProtectedServer();
  const auth = { CLIENT_ID: 'registered', CLIENT_SECRET: '${UNSET:-secret}', scopes: ['read', 'write'] };
  writeFiles(host.workspace.folders[0], {
    '.mcp.json': '{}',
    '.cursor/mcp.json': JSON.stringify({ mcpServers: { web: { url: `${url}/mcp`, auth } } }),
  });
  expect(await echo(openServers(host))).toBe('Echo: hi');
  expect(state).toMatchObject({ scope: 'read write', clientAuthorization: `Basic ${btoa('registered:secret')}` });
});

test('revision 2026-07-28 is negotiated over HTTP, with arguments mirrored to headers', async () => {
  const handler = createMcpHandler(createCurrentServer);
  const regions = [];
  const url = await startHttpServer(async (request, response) => {
    const { method, headers } = request;
    regions.push(headers['mcp-param-region']);
    const result = await handler.fetch(new Request(url, { method, headers, body: (await text(request)) || undefined }));
    response.writeHead(result.status, Object.fromEntries(result.headers));
    for await (const chunk of result.body ?? []) response.write(chunk);
    response.end();
  });
  const { callTool, mcp } = openServers(createMcpHost({ web: { url } }));
  expect((await callTool('mcp__web__locate', { region: 'eu' })).text).toBe('{"region":"eu"}');
  expect(regions).toContain('eu');
  expect(mcp.getConnection('web').protocolVersion).toBe('2026-07-28');
});

test('a tool added under revision 2026-07-28 is listed', async () => {
  const { callTool, names } = openServers(createMcpHost({ now: defineCurrentServer() }));
  await callTool('mcp__now__grow');
  await vi.waitFor(async () => expect(await names()).toContain('mcp__now__added'), 10_000);
});

test('an older server that answers the version probe with HTTP 500 still connects', async () => {
  const mcp = createStreamableHandler();
  const url = await startHttpServer((request, response) =>
    request.headers['mcp-protocol-version'] === '2026-07-28' ? response.writeHead(500).end() : mcp(request, response),
  );
  expect(await echo(openServers(createMcpHost({ web: { url } })))).toBe('Echo: hi');
});

test('a denied sign-in, an invalid key and a failing server each produce one warning', async () => {
  const { url, state, host } = await startProtectedServer();
  state.deny = true;
  const broken = await startHttpServer((_, response) => response.writeHead(503).end('down for repairs'));
  for (const [one, message] of [
    [host, 'the sign-in was refused (access_denied)'],
    [
      createMcpHost({ web: { url: `${url}/mcp`, headers: { Authorization: 'Bearer old' } } }),
      'refused the Authorization header',
    ],
    [createMcpHost({ web: { url: broken } }), 'HTTP 503'],
  ]) {
    const { names, warnings } = openServers(one);
    expect([await names(), await names(), warnings]).toEqual([[], [], [expect.stringContaining(message)]]);
  }
});

test('an unbounded response fails at the size limit', async () => {
  const mcp = createStreamableHandler();
  let flooding = false;
  const url = await startHttpServer((request, response) => {
    if (!flooding || request.method !== 'POST') return mcp(request, response);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: ${'x'.repeat(11e6)}`);
  });
  const { tools } = openServers(createMcpHost({ web: { url } }));
  const [tool] = await tools();
  flooding = true;
  await expect(
    tool.run({}, { requestPermission: async () => {}, signal: new AbortController().signal }),
  ).rejects.toThrow('over 10 MB');
});
