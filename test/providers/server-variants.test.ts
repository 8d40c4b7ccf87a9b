// Gateways, cloud platforms and account types that deviate from a vendor's own API.
import { expect, test } from 'vitest';
import { getCatalogMetadata } from '../../extension/providers/catalog';
import { createToolCall, IMAGE, startFakeClient, createUserMessage } from './support';

const CLAUDE = 'anthropic/claude-sonnet-5-6';
const GPT = 'openai/gpt-6.2-sol';
const MODELS = [CLAUDE, GPT, 'openrouter/vendor/model'];

test('fields that a cloud gateway rejects are dropped, and stay dropped in later requests', async () => {
  const { fake, send, last } = await startFakeClient(CLAUDE, { cloudGateway: true });
  await send([createUserMessage('Hi')], { webSearch: true });
  expect(last().body.tools.map(({ name }: { name: string }) => name)).toEqual(['read_file']);
  const requestCount = fake.requests.length;
  await send([createUserMessage('Hi')], { webSearch: true });
  expect(fake.requests).toHaveLength(requestCount + 1);
});

test('an unverified organisation is retried without reasoning.summary', async () => {
  const { send, last } = await startFakeClient(GPT, { unverifiedOrganization: true });
  await send([createUserMessage('Hi')], { effort: 'high' });
  expect(last().body.reasoning).toEqual({ effort: 'high' });
});

test('a field is sent again if the request also failed without it', async () => {
  const { fake, send, last } = await startFakeClient(CLAUDE);
  const error = { status: 400, body: { error: { message: 'Invalid request: {"diagnostics":{}}' } } };
  fake.queue({ error }, { error }, { error });
  await expect(send()).rejects.toMatchObject({ kind: 'rejected' });
  await send();
  expect(last().body).toHaveProperty('diagnostics');
});

test('tool input is streamed eagerly on the Messages API', async () => {
  const { send, last } = await startFakeClient(CLAUDE);
  await send();
  expect(last().body.tools[0].eager_input_streaming).toBe(true);
});

test('the image of an error result follows all results', async () => {
  const { send, last } = await startFakeClient(CLAUDE);
  const failure = {
    role: 'tool',
    name: 'read_file',
    text: '',
    isError: true,
    images: [IMAGE] as [typeof IMAGE],
  } as const;
  await send([
    createUserMessage('Hi'),
    { role: 'assistant', blocks: [createToolCall('a'), createToolCall('b')] },
    { ...failure, callId: 'a' },
    { ...failure, callId: 'b' },
  ]);
  const types = last().body.messages[2].content.map(({ type }: { type: string }) => type);
  expect(types).toEqual(['tool_result', 'tool_result', 'image', 'text', 'image', 'text']);
});

test('a missing workspace id is a credential error that names the setting', async () => {
  const { send } = await startFakeClient(CLAUDE, { requiresWorkspaceId: true });
  await expect(send()).rejects.toMatchObject({
    kind: 'key',
    message: expect.stringContaining('providers.anthropic.headers'),
  });
});

test.each(MODELS)('%s: a reply is complete although the connection stays open', async (ref) => {
  const { fake, send } = await startFakeClient(ref);
  fake.queue({ text: 'Complete.', keepOpen: true });
  expect(await send()).toMatchObject({ stop: 'end', blocks: [{ text: 'Complete.' }] });
});

test.each([
  [404, 'No endpoints found that support image input', 'rejected'],
  [500, 'image input is not supported - hint: you may need to provide the mmproj', 'rejected'],
  [404, 'No endpoints found that support tool use.', 'rejected'],
  [404, 'model "llama3.2-vision-image" not found', 'model'],
  [400, 'prompt too long; exceeded max context length by 12 tokens', 'overflow'],
  [400, 'Prompt exceeds max length', 'overflow'],
  [422, 'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096.', 'overflow'],
  [400, "The input (9000 tokens) is longer than the model's context length (8192 tokens).", 'overflow'],
  [400, 'prompt token count of 9000 exceeds the limit of 8192', 'overflow'],
  [400, 'invalid params, context window exceeds limit', 'overflow'],
  [400, 'Range of input length should be [1, 8192]', 'overflow'],
  [400, 'Input length 9000 exceeds the maximum allowed input length of 8192 tokens.', 'overflow'],
  [400, 'Prompt has 9000 tokens, but the configured context size is 8192 tokens', 'overflow'],
  [400, 'input length and `max_tokens` exceed context limit: 7000 + 2000 > 8192', 'overflow'],
  [400, 'ThrottlingException: Too many tokens, please wait before trying again.', 'rate_limit'],
  [400, 'Image count 30 exceeds the limit of 20', 'rejected'],
])('status %i with "%s" has kind %s', async (status, message, kind) => {
  const { fake, send } = await startFakeClient('openrouter/vendor/model');
  fake.queue({ error: { status, body: { error: { message } } } });
  await expect(send()).rejects.toMatchObject({ kind });
});

test.each([
  ['us.anthropic.claude-sonnet-5-6', 'claude-sonnet-5-6'],
  ['bedrock/us-gov.anthropic.claude-haiku-4-5-20251001-v1:0', 'claude-haiku-4-5'],
  ['global.anthropic.claude-opus-4-6-v1', 'claude-opus-4-6'],
  ['claude-haiku-4-5@20251001', 'claude-haiku-4-5'],
  ['claude-sonnet-5-6@default', 'claude-sonnet-5-6'],
  ['anthropic/claude-sonnet-5.6:nitro', 'claude-sonnet-5-6'],
  ['Claude-Sonnet-5-6[1m]', 'claude-sonnet-5-6'],
  ['databricks-claude-opus-5-latest', 'claude-opus-5'],
  ['openai.gpt-5.4-mini-2026-03-17', 'gpt-5.4-mini'],
])('%s resolves to the catalog entry %s', (id, catalogId) => {
  expect(getCatalogMetadata(id)).toBeDefined();
  expect(getCatalogMetadata(id)).toBe(getCatalogMetadata(catalogId));
});

test('an unknown version has no catalog entry, and a free variant has no price', () => {
  expect(getCatalogMetadata('claude-sonnet-5-9')).toBeUndefined();
  expect(getCatalogMetadata('deepseek/deepseek-v4-pro:free')?.prices).toBeUndefined();
});

test('an OpenAI model behind an alias is sent max_completion_tokens once it rejects max_tokens', async () => {
  const { fake, send, last } = await startFakeClient('gateway/team-default');
  const message =
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
  fake.queue({ error: { status: 400, body: { error: { message } } } });
  await send(undefined, { maxOutputTokens: 500 });
  await send(undefined, { maxOutputTokens: 500 });
  expect(fake.requests.map(({ body }) => body.max_tokens)).toEqual([500, undefined, undefined]);
  expect(last().body.max_completion_tokens).toBe(500);
});
