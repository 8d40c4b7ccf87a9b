import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Providers } from '../../extension/providers/registry';
import { createTempDirectory } from '../support/isolate';
import { createClient, createProviders, sendJson, neverAbortedSignal, startServer, sendEvents } from './support';

const REF = 'chatgpt/gpt-6.2-sol';
const EMAIL = 'user@example.com';

afterEach(() => void vi.unstubAllEnvs());

/** A combined authorization server and API. Each refresh token is valid once. */
async function startAuthService({
  seconds = 3600,
  scope = 'openid chatgpt.tokens.use.direct',
  answer = 'code=the-code',
} = {}) {
  const state = { asked: new URLSearchParams(), issued: 0, revoked: false, strayStatus: 0, revocationStatus: 200 };
  const encodeJwtPart = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const server = await startServer(({ url, raw, headers }, response) => {
    if (url.pathname === '/.well-known/openid-configuration')
      return { issuer: url.origin, revocation_endpoint: state.revocationStatus ? `${url.origin}/revoke` : undefined };
    if (url.pathname === '/revoke') {
      state.revoked = raw.includes(`token=refresh-token-${state.issued}`) && raw.includes('client_id=issued-id');
      return sendJson(response, state.revocationStatus, {});
    }
    if (url.pathname === '/api/accounts/oauth/token') {
      const form = new URLSearchParams(raw);
      const challenge = createHash('sha256')
        .update(form.get('code_verifier') ?? '')
        .digest('base64url');
      const isAuthorized = form.has('code')
        ? challenge === state.asked.get('code_challenge') &&
          form.get('redirect_uri') === state.asked.get('redirect_uri')
        : !state.revoked && form.get('refresh_token') === `refresh-token-${state.issued}`;
      if (!isAuthorized || form.get('client_id') !== 'issued-id' || !form.has('resource'))
        return sendJson(response, 400, { error: 'invalid_grant' });
      const now = Math.floor(Date.now() / 1000);
      const claims = {
        iss: url.origin,
        aud: 'issued-id',
        sub: 'u',
        iat: now,
        exp: now + 3600,
        email: EMAIL,
        nonce: state.asked.get('nonce'),
      };
      const id_token = `${encodeJwtPart({ alg: 'RS256' })}.${encodeJwtPart(claims)}.c2ln`;
      state.issued++;
      return {
        token_type: 'Bearer',
        access_token: `access-token-${state.issued}`,
        refresh_token: `refresh-token-${state.issued}`,
        expires_in: state.issued === 1 ? seconds : 3600,
        scope,
        id_token,
      };
    }
    if (headers.authorization !== `Bearer access-token-${state.issued}`) return sendJson(response, 401, {});
    if (url.pathname === '/v1/responses')
      return sendEvents(response, [{ type: 'response.completed', response: { output: [] } }]);
    return {
      models: [
        { slug: 'gpt-6.2-sol', visibility: 'list' },
        { slug: 'gpt-6-luna', context_window: 500_000 },
        { slug: 'hidden', visibility: 'hide' },
      ],
    };
  });
  const openUrl = async (page: string) => {
    state.asked = new URL(page).searchParams;
    const callback = state.asked.get('redirect_uri');
    state.strayStatus = (await fetch(`${callback}?code=other&state=other`)).status;
    await fetch(`${callback}?${answer}&client_id=issued-id&state=${state.asked.get('state')}`);
  };
  const settings = { providers: { chatgpt: { baseUrl: `${server.url}/v1` } } };
  return { server, state, ...createProviders(settings, { chatgptIssuer: server.url, openUrl }) };
}

async function startWithAccount(options?: Parameters<typeof startAuthService>[0]) {
  const all = await startAuthService(options);
  await all.providers.signIn('chatgpt', neverAbortedSignal);
  return all;
}

test('signing in registers this installation and ignores a callback with another state; signing out reverses it', async () => {
  const { providers, state } = await startWithAccount();
  const hostId = state.asked.get('ext_agent_host_id');
  expect([state.asked.get('client_id'), state.strayStatus]).toEqual(['dynamic_agent_client', 404]);
  expect(await providers.getDefaultModel()).toBe(REF);
  expect((await providers.keys()).values).toEqual(['access-token-1', 'refresh-token-1']);

  await providers.setKey('chatgpt', undefined);
  await expect((await createClient(providers, REF)).send()).rejects.toThrow(/not signed in/);
  await providers.signIn('chatgpt', neverAbortedSignal);
  expect([hostId, state.asked.get('ext_agent_host_id')]).toEqual([expect.stringMatching(/^urn:uuid:/), hostId]);
});

test.each([
  [{ answer: 'error=access_denied' }, /failed \(access_denied\)/],
  [{ scope: 'openid' }, /did not allow Longwick to use its plan/],
])('a sign-in with %j stores nothing', async (options, message) => {
  const { providers } = await startAuthService(options);
  await expect(providers.signIn('chatgpt', neverAbortedSignal)).rejects.toThrow(message);
  expect(await providers.getDefaultModel()).toBeUndefined();
});

test.each([
  ['revokes the refresh token', 200, true, undefined],
  ['skips revocation when the issuer offers none', 0, false, undefined],
  ['reports a failed revocation', 503, true, 'revocation_failed'],
])('signing out deletes the tokens and %s', async (_, revocationStatus, isRequested, errorCode) => {
  const { providers, state } = await startWithAccount();
  state.revocationStatus = revocationStatus;
  expect(await providers.setKey('chatgpt', undefined).catch(({ code }) => code)).toBe(errorCode);
  expect(state.revoked).toBe(isRequested);
  expect(await providers.getDefaultModel()).toBeUndefined();
});

test('with the browser on another machine, the redirect URL can be pasted', async () => {
  const { host, state } = await startAuthService();
  const prompts: string[] = [];
  const providers = new Providers({
    ...host,
    openUrl: async (page) => void (state.asked = new URL(page).searchParams),
    async askForAddress(prompt) {
      const from = prompts.push(prompt) === 1 ? 'another' : state.asked.get('state');
      return ` ${state.asked.get('redirect_uri')}?code=the-code&client_id=issued-id&state=${from}\n`;
    },
  });
  await providers.signIn('chatgpt', neverAbortedSignal);
  expect(prompts[1]).toMatch(/^That address is not from this sign-in/);
  expect(await providers.getDefaultModel()).toBe(REF);
});

test('the prompt for the redirect URL is cancelled when the redirect arrives', async () => {
  const { host } = await startAuthService();
  let page = '';
  let question: AbortSignal;
  await new Providers({
    ...host,
    openUrl: async (url) => void (page = url),
    async askForAddress(_, signal) {
      question = signal;
      await host.openUrl(page).catch(() => {});
      return undefined;
    },
  }).signIn('chatgpt', neverAbortedSignal);
  expect(question.aborted).toBe(true);
});

test('a sign-in can be cancelled', async () => {
  const { host } = await startAuthService();
  const cancel = new AbortController();
  const providers = new Providers({ ...host, openUrl: async () => cancel.abort(new Error('cancelled')) });
  await expect(providers.signIn('chatgpt', cancel.signal)).rejects.toThrow(/^cancelled$/);
});

test('a request has only the fields that a subscription accepts, and the window is larger only when advertised', async () => {
  const { providers, server } = await startWithAccount();
  const { send, provider } = await createClient(providers, REF);
  await send(undefined, { maxOutputTokens: 500, webSearch: true });
  expect(server.last().raw).not.toMatch(/max_output_tokens|prompt_cache_(options|breakpoint)|"system"/);
  expect(server.last().body).toMatchObject({
    store: false,
    stream: true,
    tools: [{ type: 'namespace', tools: [{ name: 'read_file' }] }],
  });
  expect(provider.warm).toBeUndefined();
  expect(await provider.listModels()).toMatchObject([
    { window: 272_000, subscription: true, prices: { input: 2 } },
    { window: 500_000 },
  ]);
});

test('two windows with an expiring token refresh it once, and both requests succeed', async () => {
  const { providers, host, server } = await startWithAccount({ seconds: 1 });
  const windows = [providers, providers, new Providers(host)];
  await Promise.all(windows.map(async (one) => (await one.get('chatgpt')).listModels()));
  expect(server.requests.filter(({ raw }) => raw.includes('grant_type=refresh_token'))).toHaveLength(1);
  expect((await providers.keys()).values).toContain('refresh-token-2');
});

test('a revoked session requires a new sign-in; an unavailable service does not', async () => {
  const { providers, state, server } = await startWithAccount({ seconds: 1 });
  state.revoked = true;
  const { send } = await createClient(providers, REF);
  await expect(send()).rejects.toMatchObject({ kind: 'key', message: expect.stringContaining('Sign in again') });
  server.close();
  await expect(send()).rejects.toMatchObject({ kind: 'unreachable' });
});

describe.skipIf(process.platform === 'win32')('quota', () => {
  async function quotaWith(script?: string) {
    const directory = createTempDirectory();
    if (script) writeFileSync(join(directory, 'codex'), `#!${process.execPath}\n${script}`, { mode: 0o755 });
    vi.stubEnv('PATH', directory).stubEnv('OPENAI_API_KEY', 'not-for-codex').stubEnv('COPY', 'Bearer access-token-1');
    return (await (await startWithAccount()).providers.get('chatgpt')).quota!(neverAbortedSignal);
  }

  const codex = (email: string) => `
    if (process.argv[2] !== 'app-server' || process.env.OPENAI_API_KEY || process.env.COPY) process.exit(1);
    const results = {
      initialize: {},
      'account/read': { account: { type: 'chatgpt', email: '${email}' } },
      'account/rateLimits/read': { rateLimits: { planType: 'plus',
        primary: { usedPercent: 80, windowDurationMins: 10080, resetsAt: 1800000000 },
        secondary: { usedPercent: 25, windowDurationMins: 300, resetsAt: null } } },
    };
    require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method } = JSON.parse(line);
      console.log(JSON.stringify(id ? { id, result: results[method] } : { method: 'some/notification' }));
    });`;

  test("Codex's windows are labelled by their duration", async () => {
    expect(await quotaWith(codex(EMAIL.toUpperCase()))).toEqual({
      plan: 'Plus',
      windows: [
        { label: '5-hour', usedFraction: 0.25 },
        { label: 'Weekly', usedFraction: 0.8, resetsAt: 1_800_000_000_000 },
      ],
    });
  });

  test.each([
    ['not signed in to the same account', codex('other@example.com')],
    ['not installed', undefined],
    ['failed', 'process.exit(1)'],
  ])('when Codex is %s, a note links to the usage page', async (reason, script) => {
    expect(await quotaWith(script)).toEqual({
      windows: [],
      note: { text: expect.stringContaining(reason), url: 'https://chatgpt.com/settings/usage' },
    });
  });
});
