import { describe, expect, test, vi } from 'vitest';
import { PRESET_KEY_VARIABLES } from '../../extension/providers/keys';
import {
  CHAT_DONE,
  createClient,
  connectProvider,
  createProviders,
  KEY,
  startFakeClient,
  neverAbortedSignal,
  startServer,
  sendEvents,
} from './support';

const describeModel = async (ref: string, settings?: object) =>
  (await createProviders(settings).providers.resolve(ref)).model;

describe('the catalog', () => {
  test.each([
    [
      'anthropic/claude-fable-5-2',
      [8, 40, 0.2, 10, 16],
      { window: 1_000_000, defaultMaxOutput: 128_000, thinking: 'bound' },
    ],
    [
      'anthropic/claude-sonnet-5-5',
      [2, 10, 0.1, 2.5, 4],
      { cache: { seconds: 300, longSeconds: 3600, minTokens: 512 } },
    ],
    [
      'anthropic/claude-haiku-5-5',
      [0.1, 0.5, 0.01, 0.125, 0.2],
      { prices: { tier: { above: 100_000, cacheWriteLong: 1 } } },
    ],
    [
      'anthropic/claude-haiku-4-5-20251001',
      [1, 5, 0.1, 1.25, 2],
      { window: 200_000, thinking: 'kept', cache: { minTokens: 4096 } },
    ],
    [
      'openai/gpt-6.2-sol',
      [2, 10, 0.1, 2.5, 5],
      { window: 922_000, totalWindow: 1_050_000, prices: { tier: { above: 272_000, input: 4, output: 15 } } },
    ],
    ['openai/gpt-5.4-2026-03-05', [2.5, 15, 0.25, 2.5, 2.5], { id: 'gpt-5.4-2026-03-05' }],
  ])('%s', async (ref, [input, output, cacheRead, cacheWrite, cacheWriteLong], facts) => {
    const model = await describeModel(ref);
    expect(model.prices).toMatchObject({ input, output, cacheRead, cacheWrite, cacheWriteLong });
    expect(model).toMatchObject(facts);
  });

  test('configured rates and limits take precedence, and an omitted cache rate keeps its ratio', async () => {
    const model = await describeModel('anthropic/claude-haiku-5-5', {
      rates: { 'anthropic/claude-haiku-5-5': { input: 1, output: 2, cacheRead: 0 } },
      providers: { anthropic: { models: { 'claude-haiku-5-5': { contextWindow: 50_000, maxOutputTokens: 900 } } } },
    });
    expect(model).toMatchObject({ window: 50_000, defaultMaxOutput: 900 });
    expect(model.prices).toEqual({
      input: 1,
      output: 2,
      cacheRead: 0,
      cacheWrite: 1.25,
      cacheWriteLong: 2,
      webSearch: 0.01,
    });
  });
});

describe('server-reported metadata', () => {
  test.each(['llamacpp', 'ollama', 'lmstudio', 'vllm', 'openrouter'] as const)(
    '%s reports its context window',
    async (name) => {
      const { model } = await startFakeClient(`${name}/local-model`, {
        window: 16_384,
        server: name === 'ollama' ? 'openai' : name,
      });
      expect(model).toMatchObject({ window: 16_384 });
      expect(model.prices).toBeUndefined();
    },
  );

  test('LiteLLM reports its limits, and is queried once', async () => {
    const info = { data: [{ model_name: 'm', model_info: { max_input_tokens: 9000, max_output_tokens: 100 } }] };
    const server = await startServer(
      ({ url }) => ({ '/v1/models': { data: [{ id: 'm' }] }, '/v1/model/info': info })[url.pathname],
    );
    const { model, providers } = await connectProvider('gateway/m', server.url);
    expect(model).toMatchObject({ window: 9000, maxOutput: 100 });
    const asked = server.requests.length;
    await providers.resolve('gateway/m');
    expect(server.requests).toHaveLength(asked);
  });

  async function loadingOnDemand(ref: string, own = {}) {
    const state = { loaded: false, window: 4096 as number | undefined };
    const server = await startServer(({ method, url }, response) => {
      if (method === 'POST') state.loaded = true;
      const instances =
        state.loaded && state.window ? [{ name: 'qwen', id: 'qwen', context_length: state.window }] : [];
      if (url.pathname === '/api/ps') return { models: instances };
      if (url.pathname === '/api/v1/models')
        return { models: [{ key: 'qwen', loaded_instances: instances.map((config) => ({ id: 'qwen', config })) }] };
      return method === 'POST'
        ? sendEvents(response, [CHAT_DONE])
        : url.pathname === '/v1/models' && { data: [{ id: 'qwen' }] };
    });
    const posts = () => server.requests.filter(({ method }) => method === 'POST').map(({ body }) => body.max_tokens);
    return { state, posts, ...(await connectProvider(ref, server.url, own)) };
  }

  test.each(['ollama', 'lmstudio', 'mine'])(
    '%s loads a model to report its context window, but not to describe it',
    async (name) => {
      const { model, provider, state, posts } = await loadingOnDemand(`${name}/qwen`);
      expect([model.window, posts()]).toEqual([undefined, []]);
      expect([await provider.load(model, neverAbortedSignal), await provider.load(model, neverAbortedSignal)]).toEqual([
        true,
        false,
      ]);
      expect([(await provider.describe('qwen')).window, posts()]).toEqual([4096, [1]]);

      Object.assign(state, { loaded: false, window: 8192 });
      expect((await provider.listModels())[0].window).toBe(4096);
      await provider.load(model, neverAbortedSignal);
      expect((await provider.describe('qwen')).window).toBe(8192);
    },
  );

  test('a model with no context window after loading is not loaded again', async () => {
    const { model, provider, state, posts } = await loadingOnDemand('ollama/qwen');
    state.window = undefined;
    await provider.load(model, neverAbortedSignal);
    expect([await provider.load(model, neverAbortedSignal), posts()]).toEqual([false, [1]]);
  });

  test("a setting cannot raise a local server's window", async () => {
    const { model, provider } = await loadingOnDemand('ollama/qwen', { models: { qwen: { contextWindow: 128_000 } } });
    await provider.load(model, neverAbortedSignal);
    expect((await provider.describe('qwen')).window).toBe(4096);
  });

  test("OpenRouter's prices are per token, and a total window is not used as the input limit", async () => {
    const data = [
      {
        id: 'openai/gpt-6.2-sol',
        context_length: 1_050_000,
        pricing: { prompt: '0.000003', completion: '0.000012', input_cache_read: '0.0000003' },
      },
      { id: 'auto', pricing: { prompt: '-1' } },
      { id: 'no-tools', supported_parameters: ['temperature'] },
    ];
    const { provider } = await connectProvider('openrouter/auto', (await startServer(() => ({ data }))).url);
    const [sol, auto, ...rest] = await provider.listModels();
    expect(sol).toMatchObject({
      window: 922_000,
      webSearch: false,
      prices: { input: 3, output: 12, cacheRead: 0.3, cacheWrite: 3 },
    });
    expect([auto.prices, rest]).toEqual([undefined, []]);
  });

  test("Anthropic's list is read to its last page, and describes a model newer than the catalog", async () => {
    const yes = { supported: true };
    const capabilities = { thinking: { ...yes, types: { adaptive: yes } }, effort: { ...yes, low: yes, xhigh: null } };
    const server = await startServer(({ url }) =>
      url.searchParams.get('after_id') === 'first'
        ? {
            data: [{ id: 'claude-next', max_input_tokens: 2_000_000, max_tokens: 256_000, capabilities }],
            has_more: false,
          }
        : { data: [{ id: 'first', max_input_tokens: null, capabilities: null }], has_more: true },
    );
    const { model } = await connectProvider('anthropic/claude-next', server.url);
    expect(model).toMatchObject({
      window: 2_000_000,
      defaultMaxOutput: 256_000,
      thinkingControl: 'adaptive',
      efforts: ['low'],
    });
  });
});

describe('model selection', () => {
  test.each([
    ['sonnet', /Write PROVIDER\/ID/],
    ['antropic/x', /no provider "antropic".*anthropic/],
    ['constructor/x', /no provider "constructor"/],
    ['vscode/x', /only inside VS Code/],
  ])('%s is rejected', async (ref, message) => {
    await expect(describeModel(ref)).rejects.toThrow(message);
  });

  test('the default model is the setting, or that of the first provider with a key', async () => {
    const { providers } = createProviders();
    expect(await providers.getDefaultModel()).toBeUndefined();
    vi.stubEnv('OPENAI_API_KEY', KEY);
    expect(await providers.getDefaultModel()).toBe('openai/gpt-6.2-sol');
    await providers.setKey('anthropic', KEY);
    expect(await providers.getDefaultModel()).toBe('anthropic/claude-sonnet-5-6');
    expect(await createProviders({ model: 'a/b' }).providers.getDefaultModel()).toBe('a/b');
    expect([providers.getSmallModel('anthropic/x'), providers.getSmallModel('ollama/x')]).toEqual([
      'anthropic/claude-haiku-5-5',
      undefined,
    ]);
  });

  test('only selected servers are queried for models, and an unreachable one is skipped', async () => {
    const [live, dead] = [
      await startServer(() => ({ data: [{ id: 'm' }, { id: 'nomic-embed-text' }] })),
      await startServer(() => undefined),
    ];
    dead.close();
    const { providers } = createProviders({
      providers: { vllm: { baseUrl: live.url }, llamacpp: { baseUrl: dead.url } },
    });
    expect((await providers.list()).filter(({ ready }) => ready).map(({ name }) => name)).toEqual(['llamacpp', 'vllm']);
    expect((await providers.listModels()).map(({ ref }) => ref)).toEqual(['vllm/m']);
    expect(live.requests[0].url.pathname).toBe('/v1/models');
    await expect((await providers.get('llamacpp')).listModels()).rejects.toThrow(/Start the server/);
  });
});

describe('base URLs and keys', () => {
  const sentTo = async (
    server: Awaited<ReturnType<typeof startServer>>,
    ...[providers, ref]: Parameters<typeof createClient>
  ) => {
    await expect((await createClient(providers, ref)).send()).rejects.toMatchObject({ kind: 'model' });
    return server.last();
  };

  test('precedence is flag, setting, variable for the base URL, and stored key, variable for the key', async () => {
    const server = await startServer(() => undefined);
    vi.stubEnv('ANTHROPIC_BASE_URL', `${server.url}/variable/`).stubEnv('ANTHROPIC_API_KEY', ' from-variable\n');
    const settings = { providers: { anthropic: { baseUrl: `${server.url}/setting` } } };
    const flagged = createProviders(settings, {
      baseUrl: { provider: 'anthropic', url: `${server.url}/flag` },
    }).providers;
    await flagged.setKey('anthropic', KEY);
    const seen = [];
    for (const providers of [createProviders().providers, createProviders(settings).providers, flagged]) {
      const { url, headers } = await sentTo(server, providers, 'anthropic/claude-sonnet-5-6');
      seen.push(`${url.pathname} ${headers.authorization}`);
    }
    expect(seen).toEqual([
      '/variable/v1/messages Bearer from-variable',
      '/setting/v1/messages Bearer from-variable',
      `/flag/v1/messages Bearer ${KEY}`,
    ]);
  });

  test.each(['chat', 'responses', 'anthropic'])(
    "nothing in a vendor's variables reaches another %s server",
    async (api) => {
      const server = await startServer(() => undefined);
      for (const vendor of ['OPENAI', 'ANTHROPIC']) {
        for (const name of ['API_KEY', 'ADMIN_KEY', 'AUTH_TOKEN', 'ORG_ID', 'PROJECT_ID'])
          vi.stubEnv(`${vendor}_${name}`, 'private');
        vi.stubEnv(`${vendor}_CUSTOM_HEADERS`, 'x-team: private\nauthorization: private').stubEnv(
          `${vendor}_BASE_URL`,
          `${server.url}/private`,
        );
      }
      const { headers } = await sentTo(
        server,
        createProviders({ providers: { own: { api, baseUrl: server.url } } }).providers,
        'own/m',
      );
      expect(JSON.stringify(server.requests)).not.toContain('private');
      expect(headers.authorization).toBeUndefined();
    },
  );

  test('the key is substituted into the configured headers and query', async () => {
    const server = await startServer(() => undefined);
    vi.stubEnv('LONGWICK_TEST_KEY', 'azure-$&-key');
    const azure = {
      baseUrl: `${server.url}/openai/v1`,
      apiKeyEnv: 'LONGWICK_TEST_KEY',
      headers: { 'API-Key': '${apiKey}' },
      query: { 'api-version': 'a&b' },
    };
    const { url, headers } = await sentTo(server, createProviders({ providers: { azure } }).providers, 'azure/m');
    expect(url.pathname + url.search).toBe('/openai/v1/chat/completions?api-version=a%26b');
    expect([headers['api-key'], headers.authorization]).toEqual(['azure-$&-key', undefined]);
  });

  test('stored, replaced, environment and header keys are all collected for redaction', async () => {
    vi.stubEnv('OPENAI_API_KEY', 'from-variable').stubEnv('LONGWICK_TEST_KEY', 'none');
    const own = {
      apiKeyEnv: 'LONGWICK_TEST_KEY',
      headers: { Authorization: 'Bearer from-header', 'x-team': 'platform-team' },
    };
    const { providers } = createProviders({ providers: { own } });
    for (const key of ['first-stored', 'second-stored']) {
      await providers.setKey('anthropic', key);
      await providers.keys();
    }
    const { values, envNames } = await providers.keys();
    expect(values.toSorted()).toEqual(['first-stored', 'from-header', 'from-variable', 'second-stored']);
    expect(envNames).toEqual([...PRESET_KEY_VARIABLES, 'LONGWICK_TEST_KEY']);
    expect(envNames).toEqual(expect.arrayContaining(['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY']));
  });
});

test('placeholder keys and non-credential headers are not treated as keys', async () => {
  const mine = {
    baseUrl: 'http://me:address-password-1@127.0.0.1:9/v1?key=query-key-0123',
    headers: { 'x-portkey-provider': 'anthropic-on-vertex', 'Helicone-Auth': 'Bearer header-key-0123' },
  };
  const { providers } = createProviders({ providers: { mine } });
  await providers.setKey('lmstudio', 'lm-studio');
  await providers.setKey('vllm', 'placeholder');
  expect((await providers.keys()).values).toEqual(['query-key-0123', 'header-key-0123', 'address-password-1']);
});
