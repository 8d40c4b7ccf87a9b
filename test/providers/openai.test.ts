import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Message } from '../../extension/providers/types';
import {
  createToolCall,
  CHAT_DONE,
  IMAGE,
  startFakeClient,
  createToolResult,
  startStreamingServer,
  createUserMessage,
} from './support';

const SOL = 'openai/gpt-6.2-sol';
const createCompletedEvents = (output: object[], rest = {}) => [
  { type: 'response.completed', response: { status: 'completed', output, ...rest } },
];

describe('Responses', () => {
  test('store is false, long marks last 12 hours, and the last message uses the implicit breakpoint', async () => {
    const { send, last } = await startFakeClient(SOL);
    await send();
    const { body } = last();
    expect(body).toMatchObject({
      store: false,
      prompt_cache_key: 'session-1',
      prompt_cache_options: { mode: 'implicit' },
    });
    expect(body.max_output_tokens).toBeUndefined();
    expect(body.tools[0].strict).toBe(false);
    expect(
      body.input.map((item: { content: Record<string, unknown>[] }) => item.content[0].prompt_cache_breakpoint),
    ).toEqual([{ mode: 'explicit', ttl: '12h' }, undefined]);
  });

  test('a request without marks pays for no cache write', async () => {
    const { send } = await startFakeClient(SOL);
    expect((await send(undefined, { cacheBreakpoints: [] })).usage).toMatchObject({ cacheWrite: 0, cacheWriteLong: 0 });
  });

  test('an older model gets no breakpoints', async () => {
    const { send, last } = await startStreamingServer('openai/gpt-5.4', createCompletedEvents([]));
    await send();
    expect(last().raw).not.toMatch(/prompt_cache_(options|breakpoint)/);
    expect(last().body.input[0]).toMatchObject({ role: 'developer' });
  });

  test('item ids are omitted without their reasoning, and trailing reasoning is omitted', async () => {
    const { fake, send, last } = await startFakeClient(SOL);
    fake.queue({ thinking: 'Hm.', text: 'Reading.', calls: [{ name: 'read_file', input: {} }] });
    const [thinking, ...rest] = (await send()).blocks;
    await send([
      createUserMessage('Hi'),
      { role: 'assistant', blocks: rest },
      createToolResult((rest[1] as { id: string }).id),
    ]);
    expect(last().body.input.some((item: object) => 'id' in item)).toBe(false);
    await send([createUserMessage('Hi'), { role: 'assistant', blocks: [thinking] }, createUserMessage('Well?')]);
    expect(last().text).not.toContain('Hm.');
  });

  test('cache reads and writes are subtracted from the input, and only searches are billed', async () => {
    const input_tokens_details = {
      cached_tokens: 600,
      cache_write_tokens: 300,
      cache_write_tokens_details: { ttl_12h_tokens: 100 },
    };
    const output = [
      { type: 'web_search_call', action: { type: 'search', queries: ['wicks'] } },
      { type: 'web_search_call', action: { type: 'open_page', url: 'https://example.com' } },
    ];
    const { send, last } = await startStreamingServer(
      SOL,
      createCompletedEvents(output, { usage: { input_tokens: 1000, output_tokens: 7, input_tokens_details } }),
    );
    const { usage, blocks } = await send(undefined, { webSearch: true });
    expect(last().body.tools.at(-1)).toEqual({ type: 'web_search' });
    expect(usage).toEqual({
      input: 100,
      cacheRead: 600,
      cacheWrite: 200,
      cacheWriteLong: 100,
      output: 7,
      cacheReported: true,
      webSearches: 1,
    });
    expect(blocks).toMatchObject([{ label: 'Searched the web: wicks' }, { label: 'Read https://example.com' }]);
  });
});

describe('Chat Completions', () => {
  const createDeltaChunks = (...list: object[]) => [
    ...list.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ finish_reason: 'stop' }] },
  ];
  const readUsage = async (chunk: object, headers?: object) =>
    (await (await startStreamingServer('gateway/m', [CHAT_DONE, chunk], headers)).send()).usage;
  const counts = { prompt_tokens: 100, completion_tokens: 5 };

  test.each([
    ['no cache figures', { usage: counts }, { input: 100, cacheRead: 0, cacheReported: false }],
    [
      'DeepSeek',
      { usage: { ...counts, prompt_cache_hit_tokens: 80 } },
      { input: 20, cacheRead: 80, cacheReported: true },
    ],
    ['llama.cpp', { usage: counts, timings: { cache_n: 90 } }, { input: 10, cacheRead: 90 }],
    ['Gemini', { usage: { ...counts, total_tokens: 145 } }, { output: 45 }],
    [
      'OpenRouter',
      { usage: { ...counts, cost: 0.5, prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 } } },
      { input: 10, cacheWrite: 30, reportedCost: 0.5 },
    ],
    [
      'an own upstream key',
      { usage: { ...counts, cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 1 } } },
      { reportedCost: 1.25 },
    ],
  ])('usage with %s', async (_, chunk, usage) => {
    expect(await readUsage(chunk)).toMatchObject(usage);
  });

  test("LiteLLM's cost header counts unless it is zero, and a server may report no usage", async () => {
    expect((await readUsage({ usage: counts }, { 'x-litellm-response-cost': '0.02' }))!.reportedCost).toBe(0.02);
    expect((await readUsage({ usage: counts }, { 'x-litellm-response-cost': '0' }))!.reportedCost).toBeUndefined();
    expect(await readUsage({})).toBeUndefined();
  });

  test('tool calls are reassembled for any chunking and index style', async () => {
    const events: object[] = [];
    const { send } = await startStreamingServer('gateway/m', events);
    const calls = fc.array(fc.array(fc.string({ minLength: 1 }), { minLength: 1, maxLength: 3 }), {
      minLength: 1,
      maxLength: 3,
    });
    const property = fc.asyncProperty(
      calls,
      fc.constantFrom('counted', 'no index', 'always zero', 'no ids'),
      async (pieces, style) => {
        const chunks = pieces.flatMap((parts, n) =>
          parts.map((part, at) => ({
            tool_calls: [
              {
                index: style === 'no index' ? undefined : style === 'always zero' ? 0 : n,
                id: at || style === 'no ids' ? undefined : `id${n}`,
                function: { name: at ? undefined : `tool${n}`, arguments: part },
              },
            ],
          })),
        );
        events.splice(0, Infinity, ...createDeltaChunks(...chunks));
        const { blocks, stop } = await send();
        expect(stop).toBe('tools');
        expect(blocks).toMatchObject(
          pieces.map((parts, n) => ({
            id: style === 'no ids' ? '' : `id${n}`,
            name: `tool${n}`,
            input: parts.join(''),
          })),
        );
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 40 });
  });

  test('a call with no arguments gets an empty object', async () => {
    const { send } = await startStreamingServer(
      'gateway/m',
      createDeltaChunks({ tool_calls: [{ index: 0, id: 'call_0', function: { name: 'read_file' } }] }),
    );
    const { blocks } = await send();
    expect(blocks).toEqual([createToolCall('call_0')]);
  });

  test('OpenRouter receives session_id, the effort, cache marks for Claude, and merged signed reasoning', async () => {
    const detail = (fields: object) => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
    const events = createDeltaChunks(
      { reasoning: 'A', ...detail({ text: 'A' }) },
      { reasoning: 'B', ...detail({ text: 'B' }) },
      detail({ signature: 'sig' }),
      { content: 'Yes.' },
    );
    const { send, last } = await startStreamingServer('openrouter/anthropic/claude-sonnet-5.6', events);
    const { blocks } = await send();
    await send([createUserMessage('Hi'), { role: 'assistant', blocks }, createUserMessage('Next')], { effort: 'high' });
    const { messages, ...body } = last().body;
    expect(body).toMatchObject({ session_id: 'session-1', reasoning: { effort: 'high' } });
    expect(messages[0].content[0].cache_control).toEqual({ type: 'ephemeral', ttl: '1h' });
    expect(messages[2]).toEqual({ role: 'assistant', content: 'Yes.', ...detail({ text: 'AB', signature: 'sig' }) });
  });

  test('a local server receives no vendor-specific fields', async () => {
    const { send, last } = await startStreamingServer('vllm/claude-distill', [CHAT_DONE]);
    await send(undefined, { effort: 'high', webSearch: true });
    expect(Object.keys(last().body)).toEqual(['model', 'stream', 'stream_options', 'tools', 'messages']);
    expect(last().raw).not.toContain('cache');
  });

  test("a result's image follows the results, or becomes a note for a text-only model", async () => {
    const { send, last, model } = await startStreamingServer('gateway/m', [CHAT_DONE]);
    const history = [
      createUserMessage('Hi'),
      { role: 'assistant', blocks: [createToolCall('a'), createToolCall('b')] },
      { ...createToolResult('a'), images: [IMAGE] },
      createToolResult('b'),
    ] as Message[];
    await send(history);
    expect(last().body.messages.slice(3)).toMatchObject([
      { role: 'tool' },
      { role: 'tool' },
      { role: 'user', content: [{ type: 'image_url' }, { type: 'text' }] },
    ]);
    await send(history, { model: { ...model, images: false } });
    expect(last().raw).not.toContain(IMAGE.data);
    expect(last().body.messages[3].content).toMatch(/image was left out/);
  });
});

test('content parts and object arguments are converted to strings', async () => {
  const createDeltaChunks = [
    { content: [{ type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] }] },
    { content: [{ type: 'text', text: 'Reading.' }] },
    { tool_calls: [{ index: 0, id: 'a', function: { name: 'read_file', arguments: { path: 'x' } } }] },
    { tool_calls: [{ index: 0, function: null }] },
  ];
  const chunks = [
    ...createDeltaChunks.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ finish_reason: 'tool_calls' }] },
  ];
  expect((await (await startStreamingServer('mine/model', chunks)).send()).blocks).toEqual([
    { type: 'thinking', text: 'Hm.' },
    { type: 'text', text: 'Reading.' },
    createToolCall('a', '{"path":"x"}'),
  ]);
});

test('a reply that the server aborted is a broken stream', async () => {
  const chunk = { choices: [{ delta: { content: 'Half' }, finish_reason: 'insufficient_system_resource' }] };
  await expect((await startStreamingServer('mine/model', [chunk])).send()).rejects.toMatchObject({ kind: 'broken' });
});
