import { expect, it, onTestFinished } from 'vitest';
import { checkCustomProvider } from '../../extension/providers/custom-provider';
import { type FakeOptions, startFakeProvider } from '../fake-provider';
import { CHAT_DONE, createProviders, KEY, sendEvents, startServer } from './support';

const checkForm = (fields: object) =>
  checkCustomProvider(
    { name: 'own', api: 'chat', address: '', key: KEY, model: '', ...fields },
    createProviders().host,
  );

async function startFake(options: FakeOptions = {}) {
  const fake = await startFakeProvider({ apiKey: KEY, ...options });
  onTestFinished(fake.close);
  return fake;
}

it.each(['URL', 'URL/', ' URL/v1/ ', 'URL/v1/chat/completions', 'HOST'])(
  'accepts the address "%s"',
  async (pattern) => {
    const fake = await startFake({ server: 'vllm', models: ['tiny'] });
    const address = pattern.replace('URL', fake.url).replace('HOST', new URL(fake.url).host);
    expect(await checkForm({ address })).toMatchObject({ modelId: 'tiny', settings: { baseUrl: `${fake.url}/v1` } });
    expect(fake.requests).toHaveLength(1);
  },
);

it.each([
  ['anthropic', 'claude-sonnet-5-6'],
  ['responses', 'gpt-6-luna'],
])('sends one request on the %s API', async (api, model) => {
  const fake = await startFake();
  expect(await checkForm({ address: fake.url, api, model })).toMatchObject({ modelId: model, key: KEY });
  expect(fake.requests).toMatchObject([{ api }]);
});

it('asks for a choice among several models before it sends a request', async () => {
  const fake = await startFake({ server: 'vllm', models: ['a', 'b'] });
  expect(await checkForm({ address: fake.url })).toEqual({ status: 'choose', models: ['a', 'b'] });
  expect(fake.requests).toEqual([]);
});

it('records the model of a server that has no list and no version path', async () => {
  const server = await startServer(({ url }, response) =>
    url.pathname === '/chat/completions' ? sendEvents(response, [CHAT_DONE]) : undefined,
  );
  expect(await checkForm({ address: server.url })).toMatchObject({ message: expect.stringContaining('enter the id') });
  expect(await checkForm({ address: server.url, model: 'm' })).toMatchObject({ settings: { models: { m: {} } } });
});

it.each([
  [{ key: 'wrong-key-0123456789' }, 'did not accept the API key'],
  [{ key: '' }, 'needs an API key'],
  [{ key: 'a b' }, 'no spaces'],
  [{ name: 'openai' }, 'already a provider'],
  [{ name: 'a/b' }, 'A name has'],
  [{ address: 'ftp://127.0.0.1' }, 'starts with http'],
  [{ api: 'anthropic', model: 'missing' }, 'no model "missing"'],
])('refuses %j', async (fields, message) => {
  const { url } = await startFake();
  expect(await checkForm({ address: url, ...fields })).toEqual({
    status: 'failed',
    message: expect.stringContaining(message),
  });
});
