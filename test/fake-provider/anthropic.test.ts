import Anthropic from '@anthropic-ai/sdk';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { startFakeProvider } from './index';

let fake, client, clock;
beforeEach(async () => {
  clock = 0;
  fake = await startFakeProvider({ apiKey: 'key', window: 20_000, now: () => clock });
  client = new Anthropic({ apiKey: 'key', baseURL: fake.url, maxRetries: 0 });
});
afterEach(() => fake.close());

const defaults = {
  model: 'claude-sonnet-5-6',
  max_tokens: 4_000,
  thinking: { type: 'adaptive', display: 'summarized' },
};
const ask = (messages, more = {}, options = {}) =>
  client.messages.stream({ ...defaults, messages, ...more }, options).finalMessage();
const createUserMessage = (...content) => ({ role: 'user', content });
const assistant = (...content) => ({ role: 'assistant', content });
const createTextBlock = (text, ttl?) => ({
  type: 'text',
  text,
  ...(ttl && { cache_control: { type: 'ephemeral', ttl } }),
});
const call = (id) => ({ type: 'tool_use', id, name: 'grep', input: {} });
const createResultBlock = (id, content = 'ok') => ({ type: 'tool_result', tool_use_id: id, content });
const hi = createUserMessage(createTextBlock('hi'));
const long = 'x'.repeat(3_000);
const getLastRequest = () => fake.requests.at(-1);

test('streams thinking, text and tool calls that the SDK accumulates', async () => {
  fake.queue({
    thinking: 'Let me look at it first.',
    text: 'Looking 👀',
    calls: [{ name: 'grep', input: { q: 'a' } }],
  });
  expect(await ask([hi])).toMatchObject({
    stop_reason: 'tool_use',
    content: [{ thinking: 'Let me look at it first.' }, { text: 'Looking 👀' }, { name: 'grep', input: { q: 'a' } }],
    usage: { input_tokens: 1, output_tokens: getLastRequest().usage.output },
  });
});

test.each([
  ['an unknown model', [hi], { model: 'claude-nine' }, /404.*not_found_error/],
  ['a sampling option', [hi], { temperature: 0 }, /temperature/],
  ['an unanswered call', [hi, assistant(call('a')), hi], {}, /without `tool_result`/],
  ['a result with no call', [createUserMessage(createResultBlock('a'))], {}, /unexpected `tool_use_id`/],
  [
    'text before a result',
    [hi, assistant(call('a')), createUserMessage(createTextBlock('b'), createResultBlock('a'))],
    {},
    /must come before/,
  ],
  ['a bad id', [hi, assistant(call('a|b')), createUserMessage(createResultBlock('a|b'))], {}, /should match pattern/],
  ['an id used twice', [hi, assistant(call('a'), call('a')), createUserMessage(createResultBlock('a'))], {}, /unique/],
  ['blank text', [createUserMessage(createTextBlock(' '))], {}, /non-whitespace/],
  ['an empty message', [hi, assistant(), hi], {}, /non-empty/],
  ['a lone surrogate', [createUserMessage(createTextBlock('a\ud83d'))], {}, /not valid JSON/],
  ['a prefill', [hi, assistant(createTextBlock('a'))], {}, /prefill/],
  ['five markers', [createUserMessage(...Array(5).fill(createTextBlock('a', '5m')))], {}, /maximum of 4/],
  [
    'a long marker after a short one',
    [createUserMessage(createTextBlock('a', '5m'), createTextBlock('b', '1h'))],
    {},
    /must not come after/,
  ],
  ['a streamed pre-warm', [hi], { max_tokens: 0 }, /streaming/],
  ['adaptive thinking on Haiku 4.5', [hi], { model: 'claude-haiku-4-5' }, /adaptive/],
  ['a forged signature', [hi, assistant({ type: 'thinking', thinking: '', signature: 'x' }), hi], {}, /signature/],
  [
    'an overflow',
    [createUserMessage(createTextBlock(long.repeat(21)))],
    {},
    /prompt is too long: 21000 tokens > 20000 maximum/,
  ],
])('rejects %s', async (_, messages, more, message) => {
  await expect(ask(messages, more)).rejects.toThrow(message);
  expect(getLastRequest().rejected).toBeTruthy();
});

test('rejects a wrong key', async () => {
  client = client.withOptions({ apiKey: 'other' });
  await expect(ask([hi])).rejects.toMatchObject({ status: 401 });
});

describe('thinking', () => {
  async function threeRounds(more = {}) {
    const messages = [hi];
    for (const round of [1, 2, 3]) {
      fake.queue({ thinking: `Round ${round}`, calls: [{ name: 'grep', input: {} }] });
      const { content } = await ask(messages, more);
      messages.push(assistant(...content), createUserMessage(createResultBlock(content[1].id)));
    }
    return messages;
  }
  const without = (messages, ...indexes) =>
    messages.map((message, index) => (indexes.includes(index) ? assistant(message.content[1]) : message));
  const edited = (messages) => messages.with(0, createUserMessage(createTextBlock('edited')));

  test('accepts removal of the oldest, newest or all blocks, and rejects gaps', async () => {
    const messages = await threeRounds();
    for (const omitted of [[], [1], [5], [1, 3, 5]]) await ask(without(messages, ...omitted));
    await expect(ask(without(messages, 3))).rejects.toThrow(/messages.5.content.0.*different conversation/);
  });

  test('is bound to the history and the system prompt', async () => {
    const messages = await threeRounds();
    await expect(ask(edited(messages))).rejects.toThrow(/different conversation/);
    await expect(ask(messages, { system: 'New.' })).rejects.toThrow(/different conversation/);
  });

  test('is dropped on request, only with the beta header', async () => {
    const messages = edited(await threeRounds());
    const thinking = { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } };
    await expect(ask(messages, { thinking })).rejects.toThrow(/block_binding/);
    const headers = { 'anthropic-beta': 'thinking-binding-controls-2026-08-01' };
    expect((await ask(messages, { thinking }, { headers })).input_transformations).toHaveLength(3);
  });

  test('on Haiku 4.5 stays valid after an edit, and is disabled when the current tool turn lacks it', async () => {
    const haiku = { model: 'claude-haiku-4-5', thinking: { type: 'enabled', budget_tokens: 1_024 } };
    const messages = await threeRounds(haiku);
    fake.respond = () => ({ thinking: 'More.', text: 'Done.' });
    expect((await ask(edited(messages), haiku)).content).toHaveLength(2);
    expect((await ask(without(messages, 5), haiku)).content).toHaveLength(1);
    expect(getLastRequest().droppedThinking).toHaveLength(1);
  });
});

describe('the cache', () => {
  const system = [createTextBlock(long, '1h')];
  const messages = [createUserMessage(createTextBlock(long, '5m'))];

  test('bills each TTL, is renewed by a read, and expires', async () => {
    const after = async (seconds) => {
      clock += seconds * 1000;
      await ask(messages, { system });
      return getLastRequest().usage;
    };
    expect(await after(0)).toMatchObject({ input: 0, cacheRead: 0, cacheWrite: 1_000, cacheWriteLong: 1_000 });
    expect(await after(299)).toMatchObject({ cacheRead: 2_000, cacheWrite: 0 });
    expect(await after(299)).toMatchObject({ cacheRead: 2_000 });
    expect(await after(301)).toMatchObject({ cacheRead: 1_000, cacheWrite: 1_000, cacheWriteLong: 0 });
    expect(await after(3_601)).toMatchObject({ cacheRead: 0 });
  });

  test.each([
    [19, 1_000],
    [20, 0],
  ])('with %i new blocks reads %i tokens', async (count, cacheRead) => {
    await ask(messages);
    await ask([
      createUserMessage(
        createTextBlock(long),
        ...Array(count - 1).fill(createTextBlock('a')),
        createTextBlock('b', '5m'),
      ),
    ]);
    expect(getLastRequest()).toMatchObject({ extendsPrevious: true, usage: { cacheRead } });
  });

  test('is renewed by a request that consumes no scripted reply', async () => {
    fake.queue({ text: 'Kept.' });
    await client.messages.create({ ...defaults, messages, max_tokens: 0 });
    expect(await ask(messages)).toMatchObject({
      content: [{ text: 'Kept.' }],
      usage: { cache_read_input_tokens: 1_000 },
    });
  });

  test('invalidates the messages when the effort changes', async () => {
    await ask(messages, { system });
    await ask(messages, { system, output_config: { effort: 'low' } });
    expect(getLastRequest().usage.cacheRead).toBe(1_000);
  });

  test('reports the cache-miss reason', async () => {
    const { id } = await ask(messages, { system });
    const { diagnostics } = await ask(messages, { system: 'Other.', diagnostics: { previous_message_id: id } });
    expect(diagnostics.cache_miss_reason).toEqual({ type: 'system_changed', cache_missed_input_tokens: 2_000 });
  });
});

test('tracks interleaved conversations', async () => {
  const [other, said] = [createUserMessage(createTextBlock('other')), assistant(createTextBlock('a'))];
  for (const messages of [[hi], [other], [hi, said, hi], [other, said, hi], [hi, said, other]]) await ask(messages);
  expect(fake.requests.map((request) => request.extendsPrevious)).toEqual([true, false, true, true, false]);
});

test('returns scripted errors, interruptions and truncations', async () => {
  fake.queue(
    { error: { status: 529 } },
    { text: 'a', breakMidway: true },
    { text: 'a', breakMidway: 'error' },
    { text: long },
  );
  await expect(ask([hi])).rejects.toMatchObject({ status: 529, type: 'overloaded_error' });
  const broken = client.messages.stream({ ...defaults, messages: [hi] });
  const seen = broken.emitted('text');
  await expect(broken.finalMessage()).rejects.toThrow(/Connection error/);
  await expect(seen).resolves.toContain('a');
  await expect(ask([hi])).rejects.toMatchObject({ status: undefined, type: 'overloaded_error' });
  expect(await ask([hi], { max_tokens: 2 })).toMatchObject({
    stop_reason: 'max_tokens',
    content: [{ text: 'xxxxxx' }],
  });
});

test('holds a stream open after its text', async () => {
  let release;
  fake.queue({ text: 'So far', wait: new Promise((resolve) => (release = resolve)) });
  const stream = client.messages.stream({ ...defaults, messages: [hi] });
  await stream.emitted('text');
  expect(stream.currentMessage.stop_reason).toBeNull();
  release();
  expect((await stream.finalMessage()).stop_reason).toBe('end_turn');
});

test('lists its models in pages', async () => {
  const models = [];
  for await (const model of client.models.list({ limit: 4 })) models.push(model);
  expect(models.at(-1)).toMatchObject({ display_name: 'Claude Haiku 4.5', max_input_tokens: 20_000 });
});
