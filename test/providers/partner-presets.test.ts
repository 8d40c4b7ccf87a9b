import { expect, it, onTestFinished } from 'vitest';
import { resolveServerConfig } from '../../extension/providers/presets';
import { startFakeProvider } from '../fake-provider';
import { createClient, createProviders, KEY } from './support';

async function startFake() {
  const fake = await startFakeProvider();
  onTestFinished(fake.close);
  return fake;
}

it.each([
  ['gemini', 'GEMINI_API_KEY'],
  ['deepseek', 'DEEPSEEK_API_KEY'],
])('%s needs only %s', async (name, variable) => {
  const fake = await startFake();
  process.env[variable] = KEY;
  const { providers } = createProviders({}, { baseUrl: { provider: name, url: `${fake.url}/v1` } });
  const { model, send } = await createClient(providers, (await providers.getDefaultModel())!);
  await send();
  expect(model.provider).toBe(name);
  expect(model.window).toBeGreaterThanOrEqual(1_000_000);
  expect(model.prices!.cacheRead).toBeLessThan(model.prices!.input);
  expect(JSON.stringify(fake.requests[0].body)).not.toMatch(/cache_control|prompt_cache/);
  expect((await providers.resolve(providers.getSmallModel(model.ref)!)).model.prices).toBeDefined();
  expect((await providers.keys()).values).toEqual([KEY]);
});

it("gives an Azure deployment its base model's metadata, and sends no first-party field", async () => {
  const fake = await startFake();
  process.env.AZURE_OPENAI_API_KEY = KEY;
  const azure = { models: { 'gpt-6-luna': { baseModel: 'gpt-6.2-sol' } } };
  const { providers } = createProviders(
    { providers: { azure }, serviceTier: 'flex' },
    { baseUrl: { provider: 'azure', url: `${fake.url}/v1` } },
  );
  const { model, send } = await createClient(providers, (await providers.getDefaultModel())!);
  const { usage } = await send(undefined, { webSearch: true, previousResponseId: 'resp_1' });
  expect(model).toMatchObject({ ref: 'azure/gpt-6-luna', prices: { input: 2 } });
  expect(usage!.cacheWriteLong).toBeGreaterThan(0);
  expect(JSON.stringify(fake.requests[0].body)).not.toMatch(/comparison_response_id|web_search|service_tier/);
});

it.each(['', '/', '/openai/v1/', '/openai/deployments/d/chat/completions?api-version=1'])(
  'accepts AZURE_OPENAI_ENDPOINT with the suffix "%s"',
  (suffix) => {
    process.env.AZURE_OPENAI_ENDPOINT = `https://team.example${suffix}`;
    expect(resolveServerConfig('azure', createProviders().host).baseUrl).toBe('https://team.example/openai/v1');
  },
);

it('names the setting that gives Azure its address', async () => {
  process.env.AZURE_OPENAI_API_KEY = KEY;
  const { send } = await createClient(createProviders().providers, 'azure/gpt-6-luna');
  await expect(send()).rejects.toThrow('providers.azure.resource');
});

it.each(['bedrock', 'vertex', 'foundry', 'azure', 'gemini', 'deepseek'])(
  'keeps a user entry named %s a keyless Chat Completions provider',
  async (name) => {
    const fake = await startFake();
    const { providers } = createProviders({ providers: { [name]: { baseUrl: `${fake.url}/v1`, models: { m: {} } } } });
    expect(await providers.getDefaultModel()).toBe(`${name}/m`);
    await (await createClient(providers, `${name}/m`)).send();
    expect(fake.requests[0]).toMatchObject({ api: 'chat' });
    expect(providers.getSmallModel(`${name}/m`)).toBeUndefined();
  },
);

it("prefers a configured provider to a partner's key in the environment", async () => {
  process.env.GEMINI_API_KEY = KEY;
  const { providers } = createProviders({ providers: { own: { baseUrl: 'http://127.0.0.1:1', models: { m: {} } } } });
  expect(await providers.getDefaultModel()).toBe('own/m');
});
