import { expect, test, vi } from 'vitest';
import {
  createClient,
  connectProvider,
  createProviders,
  sendJson,
  KEY,
  startServer,
  startStreamingServer,
} from './support';

const CLAUDE = 'anthropic/claude-sonnet-5-6';
const GPT = 'openai/gpt-6.2-sol';
const CHAT = 'gateway/m';

const claude = (type: string, message: string, error_code?: string) => ({
  type: 'error',
  error: { type, message, details: { error_code } },
});
const openai = (code: string | number | null, message: string, rest = {}) => ({ error: { code, message, ...rest } });

async function refusedWith(ref: string, status: number, body: unknown, headers = {}) {
  const server = await startServer(({ method }, response) =>
    method === 'POST' ? sendJson(response, status, body, headers) : undefined,
  );
  const error = await (await connectProvider(ref, server.url)).send().catch((thrown) => thrown);
  // A request may be sent again without optional fields, but never unchanged.
  const bodies = server.requests.filter(({ method }) => method === 'POST').map(({ raw }) => raw);
  expect(bodies.length).toBeGreaterThan(0);
  expect(bodies).toEqual([...new Set(bodies)]);
  return error;
}

test.each([
  [CLAUDE, 401, claude('authentication_error', 'invalid key'), 'key', /ANTHROPIC_API_KEY/],
  [CLAUDE, 403, claude('permission_error', 'Not in your region'), 'rejected', /Not in your region/],
  [CLAUDE, 429, claude('rate_limit_error', 'Too many input tokens'), 'rate_limit', /Wait/],
  [CLAUDE, 429, claude('rate_limit_error', 'Paused', 'enforced_spend_limit_reached'), 'spent', /raise the limit/],
  [
    CLAUDE,
    400,
    claude('invalid_request_error', 'You have reached your specified workspace API usage limits.'),
    'spent',
    /usage limits/,
  ],
  [CLAUDE, 400, claude('invalid_request_error', 'Your credit balance is too low'), 'spent', /Add credit/],
  [
    CLAUDE,
    400,
    claude('invalid_request_error', 'This model requires 30-day data retention'),
    'rejected',
    /retention.*\/model/,
  ],
  [
    CLAUDE,
    400,
    claude('invalid_request_error', "Tool type 'web_search_20260318' is not supported"),
    'rejected',
    /`webSearch`/,
  ],
  [CLAUDE, 413, claude('request_too_large', 'Request exceeds the maximum size'), 'overflow', /\/compact/],
  [CLAUDE, 529, claude('overloaded_error', 'Overloaded'), 'overloaded', /Try again/],
  [CLAUDE, 500, claude('api_error', 'Internal server error'), 'overloaded', /Internal/],
  [
    GPT,
    400,
    openai('context_length_exceeded', 'Your input exceeds the context window of this model.'),
    'overflow',
    /\/compact/,
  ],
  [GPT, 429, openai('rate_limit_exceeded', 'Slow'), 'rate_limit', /Wait/],
  [GPT, 429, openai('slow_down', 'Slow'), 'rate_limit', /Wait/],
  [GPT, 429, openai('insufficient_quota', 'You exceeded your current quota'), 'spent', /Add credit/],
  [GPT, 429, openai('subscription_sharing_usage_limit_exceeded', 'Limit'), 'spent', /used up/],
  [GPT, 503, openai('server_is_overloaded', 'Busy'), 'overloaded', /Busy/],
  [CHAT, 402, openai(402, 'Insufficient credits'), 'spent', /Insufficient credits/],
  [CHAT, 400, openai(400, 'x is not a valid model ID'), 'model', /no model "m"/],
  [CHAT, 400, [openai(400, 'Please pass a valid API key')], 'key', /apiKeyEnv/],
  [
    CHAT,
    400,
    openai(400, 'Provider returned error', { metadata: { raw: 'prompt is too long' } }),
    'overflow',
    /too long/,
  ],
  [CHAT, 400, openai('400', 'litellm.ContextWindowExceededError: no room'), 'overflow', /no room/],
  [
    CHAT,
    400,
    { error: 'The number of tokens to keep from the initial prompt is greater than the context length' },
    'overflow',
    /tokens to keep/,
  ],
  [
    CHAT,
    400,
    { object: 'error', message: '"auto" tool choice requires --enable-auto-tool-choice' },
    'rejected',
    /tool calls enabled/,
  ],
  [CHAT, 500, openai(500, 'tools param requires --jinja flag'), 'rejected', /tool calls enabled/],
  [CHAT, 422, { detail: [{ msg: 'Extra inputs are not permitted' }] }, 'rejected', /Extra inputs/],
  [GPT, 429, openai('rate_limit_exceeded', 'Request too large for gpt on tokens per min'), 'overflow', /per min/],
  [CHAT, 400, openai(null, 'Input is too long for requested model.'), 'overflow', /compact/],
  [CHAT, 400, openai(null, "This model's maximum prompt length is 8192"), 'overflow', /compact/],
  [CHAT, 400, openai(null, 'Please reduce the length of the messages or completion.'), 'overflow', /compact/],
  [CHAT, 400, openai(null, 'Your request exceeded model token limit: 8192'), 'overflow', /compact/],
  [CHAT, 502, undefined, 'overloaded', /502/],
])('%s, status %i, %j', async (ref, status, body, kind, message) => {
  expect(await refusedWith(ref, status, body)).toMatchObject({ kind, message: expect.stringMatching(message) });
});

test.each([
  [claude('invalid_request_error', 'prompt is too long: 9000 tokens > 8192 maximum')],
  [
    openai(
      'context_length_exceeded',
      'Input tokens exceed the configured limit of 8192 tokens. Your messages resulted in 9000 tokens.',
    ),
  ],
  [openai(400, 'no room', { type: 'exceed_context_size_error', n_ctx: 8192, n_prompt_tokens: 9000 })],
  [openai(null, 'request (9000 tokens) exceeds the available context size (8192 tokens)')],
  [
    {
      object: 'error',
      message: "This model's maximum context length is 8192 tokens. However, your request has 9000 input tokens.",
    },
  ],
  [openai(400, "This endpoint's maximum context length is 8192 tokens. However, you requested about 9000 tokens")],
  [[openai(400, 'The input token count (9000) exceeds the maximum number of tokens allowed (8192).')]],
])('token counts are parsed from an overflow error: %j', async (body) => {
  expect(await refusedWith(CHAT, 400, body)).toMatchObject({
    kind: 'overflow',
    details: { window: 8192, promptTokens: 9000 },
  });
});

const failed = (code: string) => ({
  type: 'response.failed',
  response: { status: 'failed', error: { code, message: 'No.' } },
});

test.each([
  [CLAUDE, claude('overloaded_error', 'Overloaded'), 'overloaded'],
  [CLAUDE, claude('api_error', 'Internal'), 'broken'],
  [GPT, { type: 'error', code: 'context_length_exceeded', message: 'Too long' }, 'overflow'],
  [GPT, { type: 'error', error: { code: 'rate_limit_exceeded', message: 'Slow' } }, 'rate_limit'],
  [GPT, failed('subscription_sharing_usage_limit_exceeded'), 'spent'],
  [GPT, failed('server_error'), 'broken'],
  [GPT, failed('invalid_prompt'), 'rejected'],
  [CHAT, { ...openai(502, 'Upstream died'), choices: [{ finish_reason: 'error' }] }, 'overloaded'],
  [CHAT, { choices: [{ finish_reason: 'error' }] }, 'broken'],
])('%s, in the stream: %j', async (ref, event, kind) => {
  await expect((await startStreamingServer(ref, [event])).send()).rejects.toMatchObject({ kind });
});

test.each([
  [{ 'retry-after': '7' }, 7000],
  [{ 'retry-after-ms': '250', 'retry-after': '1' }, 250],
  [{ 'retry-after': 'Mon, 01 Jan 2001 00:00:00 GMT' }, 0],
  [{}, undefined],
])('the retry delay is parsed from %j', async (headers, retryAfterMs) => {
  expect((await refusedWith(CLAUDE, 429, {}, headers)).details).toEqual({ retryAfterMs });
});

test.each([CLAUDE, GPT, CHAT])('%s: empty and garbled streams, a web page, and no server', async (ref) => {
  let [type, body] = ['text/event-stream', ''];
  const server = await startServer((_, response) =>
    response.writeHead(200, { 'content-type': type, connection: 'close' }).end(body),
  );
  const { send } = await connectProvider(ref, server.url);
  await expect(send()).rejects.toMatchObject({ kind: 'broken' });
  body = 'event: message_start\ndata: {"type":\n\n';
  await expect(send()).rejects.toMatchObject({ kind: 'broken' });
  [type, body] = ['text/html', '<p>Sign in to the network</p>'];
  await expect(send()).rejects.toMatchObject({ kind: 'rejected', message: expect.stringContaining('web page') });
  server.close();
  await expect(send()).rejects.toMatchObject({
    kind: 'unreachable',
    message: expect.stringContaining(`${server.url} (connect ECONNREFUSED`),
  });
});

test('a key echoed by the server is redacted from the message', async () => {
  const { message } = await refusedWith(GPT, 401, openai('invalid_api_key', `Incorrect API key provided: ${KEY}.`));
  expect(message).toContain('Incorrect API key provided: [key]');
  expect(message).not.toContain(KEY);
});

test.each([
  ['', /no API key for Anthropic\. Set ANTHROPIC_API_KEY/],
  ['sk-“pasted”', /character outside printable ASCII/],
])('the key "%s" is rejected before any request', async (key, message) => {
  const server = await startServer(() => undefined);
  vi.stubEnv('ANTHROPIC_BASE_URL', server.url).stubEnv('ANTHROPIC_API_KEY', key);
  await expect((await createClient(createProviders().providers, CLAUDE)).send()).rejects.toThrow(message);
  expect(server.requests).toEqual([]);
});

test('an invalid base URL error names the settings that supply it', async () => {
  vi.stubEnv('OPENAI_BASE_URL', 'my gateway');
  await expect((await createClient(createProviders().providers, GPT)).send()).rejects.toThrow(
    /starts with http.*OPENAI_BASE_URL/,
  );
});
