import OpenAI from 'openai';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { startFakeProvider } from './index';

let fake, client, clock;
async function startFake(options = {}) {
  fake = await startFakeProvider({ window: 5_000, now: () => clock, ...options });
  client = new OpenAI({ apiKey: 'key', baseURL: `${fake.url}/v1`, maxRetries: 0 });
}
beforeEach(() => {
  clock = 0;
  return startFake();
});
afterEach(() => fake.close());

const createUserMessage = (content) => ({ role: 'user', content });
const hi = createUserMessage('hi');
const long = createUserMessage('x'.repeat(6_000));
const thoughtfulCall = {
  thinking: 'Let me look at it first.',
  text: 'Looking.',
  calls: [{ name: 'grep', input: { q: 'a' } }],
};
const getLastRequest = () => fake.requests.at(-1);

async function collectEvents(request) {
  const events = [];
  for await (const event of await request) events.push(event);
  return events;
}

describe('Responses', () => {
  const defaults = { model: 'gpt-6.2-sol', store: false, reasoning: { summary: 'auto' } };
  const ask = async (input, more = {}) =>
    (await collectEvents(client.responses.create({ ...defaults, input, stream: true, ...more }))).at(-1).response;
  const call = { type: 'function_call', call_id: 'a', name: 'grep', arguments: '{}' };
  const createCallOutput = (call_id) => ({ type: 'function_call_output', call_id, output: 'ok' });

  test('streams events that the SDK accumulates', async () => {
    fake.queue(thoughtfulCall);
    const response = await client.responses.stream({ ...defaults, input: [hi] }).finalResponse();
    expect(response.output).toMatchObject([
      { summary: [{ text: thoughtfulCall.thinking }] },
      { content: [{ text: 'Looking.' }] },
      { name: 'grep', arguments: '{"q":"a"}' },
    ]);
  });

  test.each([
    ['an unknown model', [hi], { model: 'gpt-nine' }, /404/],
    ['an unknown option', [hi], { max_tokens: 5 }, /Unknown parameter/],
    ['an unanswered call', [hi, call, hi], {}, /No tool output/],
    ['a result with no call', [hi, createCallOutput('a')], {}, /No tool call/],
    ['a foreign item id', [hi, { ...call, id: 'toolu_1' }, createCallOutput('a')], {}, /begins with 'fc'/],
    [
      'input text from the assistant',
      [{ role: 'assistant', content: [{ type: 'input_text', text: 'a' }] }],
      {},
      /output_text/,
    ],
    ['an overflow', [long, long, long], {}, /exceeds the context window/],
  ])('rejects %s', async (_, input, more, message) => {
    await expect(ask(input, more)).rejects.toThrow(message);
  });

  test('keeps item ids with their reasoning, and drops reasoning after an edit', async () => {
    fake.queue(thoughtfulCall);
    const [reasoning, , made] = (await ask([hi])).output;
    const answer = createCallOutput(made.call_id);
    await ask([hi, reasoning, made, answer]);
    expect(getLastRequest()).toMatchObject({ extendsPrevious: true, droppedThinking: [] });
    await expect(ask([hi, made, answer])).rejects.toThrow(/without its required 'reasoning' item/);
    await expect(ask([hi, reasoning, hi])).rejects.toThrow(/required following item/);
    await ask([hi, { ...made, id: undefined }, answer]);
    await ask([createUserMessage('edited'), reasoning, made, answer]);
    expect(getLastRequest().droppedThinking).toEqual(['input[1]: prefix_mismatch']);
  });

  test('counts cached tokens inside the input, for thirty minutes', async () => {
    const { id, usage } = await ask([long]);
    expect(usage).toMatchObject({ input_tokens: 2_000, input_tokens_details: { cache_write_tokens: 2_000 } });
    clock += 1_799_000;
    expect((await ask([long, hi])).usage).toMatchObject({
      input_tokens: 2_001,
      input_tokens_details: { cached_tokens: 2_000 },
    });
    clock += 1_801_000;
    expect((await ask([long, hi])).usage.input_tokens_details.cached_tokens).toBe(0);
    const changed = await ask([hi], { prompt_cache_options: { comparison_response_id: id } });
    expect(changed.prompt_cache_diagnostics).toMatchObject({ reason: 'input_changed', cache_missed_tokens: 2_000 });
  });

  test('caches nothing in explicit mode without markers', async () => {
    await ask([long], { prompt_cache_options: { mode: 'explicit' } });
    expect(getLastRequest().usage.cacheWrite).toBe(0);
  });
});

describe('Chat Completions', () => {
  const ask = (messages, model = 'local-model') =>
    collectEvents(
      client.chat.completions.create({ model, messages, stream: true, stream_options: { include_usage: true } }),
    );
  const getFirstCall = (chunks) => chunks.flatMap((chunk) => chunk.choices[0]?.delta.tool_calls ?? [])[0];
  const createCallExchange = (call, more = {}) => [
    { role: 'assistant', tool_calls: [call], ...more },
    { role: 'tool', tool_call_id: call.id, content: 'ok' },
  ];
  const [call, result] = createCallExchange({ id: 'a', type: 'function', function: { name: 'grep', arguments: '{}' } });

  test('streams chunks that the SDK accumulates', async () => {
    fake.queue(thoughtfulCall);
    const { choices } = await client.chat.completions.stream({ model: 'any', messages: [hi] }).finalChatCompletion();
    expect(choices[0]).toMatchObject({
      finish_reason: 'tool_calls',
      message: { content: 'Looking.', tool_calls: [{ function: { name: 'grep', arguments: '{"q":"a"}' } }] },
    });
  });

  test.each([
    ['an unanswered call', [hi, call], /must be followed/],
    ['a message between call and result', [hi, call, hi, result], /must be followed/],
    ['a result with no call', [hi, result], /must answer/],
    ['an empty reply', [hi, { role: 'assistant', content: '' }, hi], /needs 'content'/],
  ])('rejects %s', async (_, messages, message) => {
    await expect(ask(messages)).rejects.toThrow(message);
  });

  test.each([
    ['openai', /configured limit of 5000 tokens/],
    ['llamacpp', /request \(6000 tokens\) exceeds the available context size \(5000 tokens\)/],
    ['vllm', /maximum context length is 5000/],
  ])('returns the overflow error of %s, and serves only its own models', async (server, message) => {
    await fake.close();
    await startFake({ server, models: ['local-model'] });
    await expect(ask([long, long, long])).rejects.toThrow(message);
    await expect(ask([hi], 'other')).rejects.toMatchObject({ code: 'model_not_found' });
    expect((await client.models.list()).data).toMatchObject([{ id: 'local-model' }]);
  });

  test('caches without markers', async () => {
    await ask([long]);
    expect((await ask([long, call, result])).at(-1).usage.prompt_tokens_details.cached_tokens).toBe(2_000);
  });

  test("requires Gemini's signatures within the turn", async () => {
    fake.queue(thoughtfulCall);
    const { extra_content, ...bare } = getFirstCall(await ask([hi], 'gemini-pro'));
    await ask([hi, ...createCallExchange({ ...bare, extra_content })], 'gemini-pro');
    await ask([hi, ...createCallExchange(bare), hi], 'gemini-pro');
    await expect(ask([hi, ...createCallExchange(bare)], 'gemini-pro')).rejects.toThrow(/thought_signature/);
  });

  test("requires DeepSeek's reasoning_content", async () => {
    fake.queue(thoughtfulCall);
    const made = getFirstCall(await ask([hi], 'deepseek-chat'));
    await ask([hi, ...createCallExchange(made, { reasoning_content: thoughtfulCall.thinking })], 'deepseek-chat');
    await expect(ask([hi, ...createCallExchange(made, { reasoning_content: '' })], 'deepseek-chat')).rejects.toThrow(
      /passed back/,
    );
  });
});
