import { expect, test } from 'vitest';
import type { Message } from '../../extension/providers/types';
import {
  createToolCall,
  IMAGE,
  neverAbortedSignal,
  startFakeClient,
  createToolResult,
  startStreamingServer,
  createUserMessage,
} from './support';

const SONNET = 'anthropic/claude-sonnet-5-6';
const HAIKU = 'anthropic/claude-haiku-4-5';

const createMessageEvents = (blocks: [start: object, ...deltas: object[]][], stop: string, start = {}, end = {}) => [
  { type: 'message_start', message: { id: 'msg_1', usage: { input_tokens: 10, output_tokens: 1, ...start } } },
  ...blocks.flatMap(([content_block, ...deltas], index) => [
    { type: 'content_block_start', index, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ]),
  { type: 'message_delta', delta: { stop_reason: stop }, usage: { output_tokens: 5, ...end } },
  { type: 'message_stop' },
];

test('cache breakpoints are set on their blocks, and tool results precede text', async () => {
  const { send, last } = await startFakeClient(SONNET);
  const history: Message[] = [
    createUserMessage('Record'),
    createUserMessage('Prompt'),
    { role: 'assistant', blocks: [createToolCall('a')] },
    createUserMessage('Note'),
    { ...createToolResult('a'), images: [IMAGE] } as Message,
  ];
  const cacheBreakpoints = [-1, 0, 4].map((index) => ({
    index,
    lifetime: index < 4 ? ('long' as const) : ('short' as const),
  }));
  const { usage } = await send(history, { cacheBreakpoints });
  expect(last().body.system[0].cache_control).toEqual({ type: 'ephemeral', ttl: '1h' });
  expect(last().body.messages).toEqual([
    {
      role: 'user',
      content: [
        { type: 'text', text: 'Record', cache_control: { type: 'ephemeral', ttl: '1h' } },
        { type: 'text', text: 'Prompt' },
      ],
    },
    { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'read_file', input: {} }] },
    {
      role: 'user',
      content: [
        {
          type: 'tool_result',
          tool_use_id: 'a',
          content: [
            { type: 'image', source: { type: 'base64', media_type: 'image/png', data: IMAGE.data } },
            { type: 'text', text: 'ok' },
          ],
        },
        { type: 'text', text: 'Note', cache_control: { type: 'ephemeral' } },
      ],
    },
  ]);
  expect(usage).toMatchObject(last().usage);
  expect(usage!.cacheWriteLong).toBeGreaterThan(0);
});

test("max_tokens defaults to the model's maximum, and a lower setting overrides it", async () => {
  const { send, last } = await startFakeClient(HAIKU);
  for (const [maxOutputTokens, sent] of [
    [undefined, 64_000],
    [500, 500],
    [900_000, 64_000],
  ]) {
    await send(undefined, { maxOutputTokens });
    expect(last().body.max_tokens).toBe(sent);
  }
  expect((await startFakeClient('anthropic/claude-next')).model.defaultMaxOutput).toBe(16_384);
});

test('thinking bound to a different history is rejected, and dropped on request', async () => {
  const { fake, send, last } = await startFakeClient(SONNET);
  fake.queue({ thinking: 'Hm.', text: 'Yes.' });
  const { blocks } = await send();
  const edited: Message[] = [createUserMessage('Edited'), { role: 'assistant', blocks }, createUserMessage('Next')];
  await expect(send(edited)).rejects.toMatchObject({ kind: 'stale_thinking' });
  await send(edited, { dropStaleThinking: true });
  expect(last().droppedThinking).toHaveLength(1);
});

test('an unsupported effort falls back to high', async () => {
  const { send, last } = await startFakeClient('anthropic/claude-sonnet-4-6');
  await send(undefined, { effort: 'xhigh' });
  expect(last().body).toMatchObject({ thinking: { type: 'adaptive' }, output_config: { effort: 'high' } });
});

test('a thinking budget fits the output limit, and is omitted in a tool turn that began without thinking', async () => {
  const { send, last, provider, request } = await startFakeClient(HAIKU);
  const budget = async (messages: Message[], maxOutputTokens?: number) => {
    await send(messages, { effort: 'high', maxOutputTokens });
    return last().body.thinking?.budget_tokens;
  };
  const round: Message[] = [
    createUserMessage('Hi'),
    { role: 'assistant', blocks: [createToolCall('a')] },
    createToolResult('a'),
  ];
  expect(await budget([createUserMessage('Hi')])).toBe(16_384);
  expect(await budget([createUserMessage('Hi')], 8000)).toBe(4000);
  expect(await budget([createUserMessage('Hi')], 1000)).toBeUndefined();
  expect(await budget(round)).toBeUndefined();
  expect(
    await budget([
      ...round,
      { role: 'assistant', blocks: [{ type: 'text', text: 'Done' }] },
      createUserMessage('Next'),
    ]),
  ).toBe(16_384);
  await expect(
    provider.warm!(request([createUserMessage('Hi')], { effort: 'high' }), neverAbortedSignal),
  ).rejects.toThrow(/cannot renew/);
});

test('streamed usage is cumulative, and keeps the split and the region from the start', async () => {
  const start = {
    cache_read_input_tokens: 100,
    cache_creation_input_tokens: 50,
    cache_creation: { ephemeral_1h_input_tokens: 30 },
    inference_geo: 'us',
  };
  const { send, events } = await startStreamingServer(
    SONNET,
    createMessageEvents([], 'end_turn', start, { input_tokens: null, cache_creation_input_tokens: 50 }),
  );
  const usage = {
    input: 10,
    cacheRead: 100,
    cacheWrite: 20,
    cacheWriteLong: 30,
    cacheReported: true,
    priceFactor: 1.1,
  };
  expect(await send()).toMatchObject({ blocks: [], stop: 'end', usage: { ...usage, output: 5 } });
  expect(events[0]).toEqual({ type: 'usage', usage: { ...usage, output: 1 } });
});

test.each([
  ['model_context_window_exceeded', 'window'],
  ['schema_enforcement_failed', 'invalid'],
  ['pause_turn', 'pause'],
  ['stop_sequence', 'end'],
])('the stop reason %s is %s', async (reason, stop) => {
  const { send } = await startStreamingServer(SONNET, createMessageEvents([], reason));
  expect((await send()).stop).toBe(stop);
});

const SEARCH = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'wicks' } };
const FOUND = { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [{ encrypted_content: 'abc' }] };

test('a web search is shown, billed, and replayed with its citations', async () => {
  const citation = { type: 'web_search_result_location', url: 'https://example.com/a', encrypted_index: 'x' };
  const events = createMessageEvents(
    [
      [{ type: 'redacted_thinking', data: 'secret' }],
      [
        { ...SEARCH, input: {} },
        { type: 'input_json_delta', partial_json: '{"query":"wicks"}' },
      ],
      [FOUND],
      [
        { type: 'text', text: '' },
        { type: 'citations_delta', citation },
        { type: 'text_delta', text: 'Cotton.' },
      ],
    ],
    'end_turn',
    {},
    { input_tokens: 900, server_tool_use: { web_search_requests: 1 } },
  );
  const { send, last } = await startStreamingServer(SONNET, events);
  const { blocks, usage } = await send(undefined, { webSearch: true });
  expect(last().body.tools.at(-1).type).toBe('web_search_20260318');
  expect(blocks.slice(1)).toMatchObject([
    { label: 'Searched the web: wicks' },
    { label: 'Found 1 page' },
    { text: 'Cotton. ([example.com](<https://example.com/a>))' },
  ]);
  expect(usage).toMatchObject({ input: 900, contextTokens: 10, webSearches: 1 });

  await send([createUserMessage('Hi'), { role: 'assistant', blocks }, createUserMessage('More')]);
  expect(last().body.messages[1].content).toEqual([
    { type: 'redacted_thinking', data: 'secret' },
    SEARCH,
    FOUND,
    { type: 'text', text: 'Cotton.', citations: [citation] },
  ]);
});

test('a paused search is replayed, and an abandoned unpaired search block is dropped', async () => {
  const { send, last } = await startStreamingServer(SONNET, createMessageEvents([], 'end_turn'));
  const half = (native: object): Message => ({ role: 'assistant', blocks: [{ type: 'server', label: '', native }] });
  const sent = async (...messages: Message[]) => {
    await send([createUserMessage('Hi'), ...messages], { cacheBreakpoints: [] });
    return last()
      .body.messages.slice(1)
      .map(({ content }: { content: object }) => content);
  };
  expect(await sent(half(SEARCH))).toEqual([[SEARCH]]);
  expect((await sent(half(SEARCH), half(FOUND), createUserMessage('Next')))[0]).toEqual([SEARCH, FOUND]);
  expect(await sent(half(SEARCH), createUserMessage('Never mind'))).toEqual([]);
  expect(await sent(half(FOUND), createUserMessage('Next'))).toEqual([]);
});

test('a history that ends in a reply is not sent as a prefill', async () => {
  const { send, last } = await startFakeClient(SONNET);
  await send([createUserMessage('Hi'), { role: 'assistant', blocks: [{ type: 'text', text: 'Searching.' }] }]);
  expect(last().body.messages.at(-1).role).toBe('user');
});
