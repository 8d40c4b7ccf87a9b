// Invariants of every API adapter, tested against the validating fake provider.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Message, Reply } from '../../extension/providers/types';
import { countInputTokens } from '../../extension/session/content';
import { createToolCall, IMAGE, startFakeClient, createToolResult, createUserMessage } from './support';

const REFS = [
  'anthropic/claude-sonnet-5-6',
  'anthropic/claude-haiku-4-5',
  'openai/gpt-6.2-sol',
  'openrouter/anthropic/claude-sonnet-5.6',
  'llamacpp/local-model',
  'google/gemini-3.5-flash',
  'deepseek/deepseek-flash',
];

const answered = ({ blocks }: Reply): Message[] => [
  { role: 'assistant', blocks },
  ...blocks.flatMap((block) => (block.type === 'call' ? createToolResult(block.id) : [])),
];

describe.each(REFS)('%s', (ref) => {
  test('a tool round is replayed with its thinking and read from the cache, also after a restart', async () => {
    const { fake, send, events, last } = await startFakeClient(ref);
    const calls = [1, 2].map((n) => ({ name: 'read_file', input: { path: `${n}.ts` } }));
    fake.queue({ thinking: 'Look first.', text: 'Reading.', calls });
    const history = [createUserMessage('Read both.')];
    const first = await send(history, { effort: 'low' });

    expect(first.stop).toBe('tools');
    expect(first.blocks).toMatchObject([
      // Gemini returns no thinking text, and signs the tool call instead.
      ...(ref.includes('gemini') ? [] : [{ type: 'thinking', text: 'Look first.' }]),
      { type: 'text', text: 'Reading.' },
      { type: 'call', name: 'read_file', input: '{"path":"1.ts"}' },
      { type: 'call', name: 'read_file', input: '{"path":"2.ts"}' },
    ]);
    expect(events.map((event) => (event.type === 'text' ? event.text : '')).join('')).toBe('Reading.');
    expect(events.filter(({ type }) => type === 'call')).toHaveLength(2);

    history.push(...answered(first), createUserMessage('And be quick.'));
    const second = await send(JSON.parse(JSON.stringify(history)), { effort: 'low' });
    expect(second.stop).toBe('end');
    expect(last()).toMatchObject({ extendsPrevious: true, droppedThinking: [] });
    expect(last().usage.cacheRead).toBe(countInputTokens(first.usage!));
    expect(second.usage!.cacheRead).toBe(second.usage!.cacheReported ? last().usage.cacheRead : 0);
    expect(second.usage!.cacheReported).toBe(!ref.includes('gemini'));
    expect(countInputTokens(second.usage!)).toBe(last().tokens);
    expect(second.usage!.output).toBe(last().usage.output);
  });

  test("any history with other models' replies, invalid calls and cancellations is accepted, and requests are append-only", async () => {
    const { send, last } = await startFakeClient(ref);
    const text = fc.constantFrom('', ' \n', 'words', 'half \ud83d', '"\\');
    const images = fc.constantFrom(undefined, [IMAGE]);
    const step = fc.record({
      prose: fc.array(text, { maxLength: 2 }),
      cutThinking: fc.boolean(),
      calls: fc.array(
        fc.record({
          id: fc.constantFrom('call_', 'functions.read:', 'x'.repeat(45), 'y'.repeat(90)),
          name: fc.constantFrom('read_file', '', 'made.up name'),
          input: fc.constantFrom('{"a":1}', '{"a":', '', '[1]', 'null'),
          text,
          images,
          isError: fc.boolean(),
          noteFirst: fc.boolean(),
        }),
        { maxLength: 2 },
      ),
      said: fc.record({ text, images }),
    });
    let run = 0;
    const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 3 }), async (steps) => {
      const history = [createUserMessage(`Conversation ${run++}`)];
      await send(history);
      for (const [at, { prose, cutThinking, calls, said }] of steps.entries()) {
        const named = calls.map((one, index) => ({ ...one, id: `${one.id}${at}${index}` }));
        const blocks = [
          ...(cutThinking ? [{ type: 'thinking', text: 'Hm' } as const] : []),
          ...prose.map((text) => ({ type: 'text', text }) as const),
          ...named.map(({ id, name, input }) => ({ ...createToolCall(id, input), name })),
        ];
        history.push({ role: 'assistant', blocks });
        for (const { id, name, text, images, isError, noteFirst } of named) {
          if (noteFirst) history.push(createUserMessage('A note.'));
          history.push({ role: 'tool', callId: id, name, text, images, isError });
        }
        history.push({ role: 'user', ...said });
        await send(history);
        expect(last().extendsPrevious).toBe(true);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test('the stop reason reports truncation and refusal', async () => {
    const { fake, send } = await startFakeClient(ref);
    fake.queue({ text: 'long '.repeat(100) }, { text: 'No.', stop: 'refusal' });
    expect((await send(undefined, { maxOutputTokens: 20 })).stop).toBe('length');
    expect((await send()).stop).toBe('refusal');
  });

  test.each([true, 'end', 'error'] as const)(
    'an interrupted stream (%s) is retryable, and the adapter does not retry it',
    async (how) => {
      const { fake, send } = await startFakeClient(ref);
      fake.queue({ text: 'Half a', breakMidway: how });
      await expect(send()).rejects.toMatchObject({ retryable: true });
      expect(fake.requests).toHaveLength(1);
    },
  );

  test("aborting throws the signal's reason", async () => {
    const { fake, provider, request } = await startFakeClient(ref);
    fake.queue({ text: 'Half a', wait: new Promise(() => {}) });
    const stop = new AbortController();
    const reason = new Error('stopped');
    const reply = provider.stream(
      request([createUserMessage('Hi')]),
      stop.signal,
      ({ type }) => type === 'text' && stop.abort(reason),
    );
    await expect(reply).rejects.toBe(reason);
  });

  test('an overflow error reports the context window', async () => {
    const { send, last } = await startFakeClient(ref, { window: 2000 });
    const error = await send().catch((thrown) => thrown);
    expect(error.kind).toBe('overflow');
    // The Responses API reports no token counts.
    if (last().api !== 'responses') expect(error.details).toEqual({ window: 2000, promptTokens: last().tokens });
  });
});

describe.each(['anthropic/claude-sonnet-5-6', 'openai/gpt-6.2-sol'])('the cache of %s', (ref) => {
  test('warming reads the cache and produces nothing', async () => {
    const { provider, request, send, last } = await startFakeClient(ref);
    const { usage } = await send();
    const warmed = await provider.warm!(request([createUserMessage('Hi')]), new AbortController().signal);
    expect(last().prewarm).toBe(true);
    expect(warmed).toMatchObject({ cacheRead: countInputTokens(usage!), output: 0 });
  });

  test("a miss carries the provider's diagnosis, and a hit none", async () => {
    const { send } = await startFakeClient(ref);
    const { responseId: previousResponseId } = await send();
    expect((await send(undefined, { previousResponseId })).cacheDiagnosis).toBeUndefined();
    const changed = await send(undefined, { previousResponseId, tools: [] });
    expect(changed.cacheDiagnosis).toMatch(/^tools_changed \([\d,]+ tokens missed\)$/);
  });

  test('an unknown model id is sent to the server, and the error names it', async () => {
    const { send, last } = await startFakeClient(`${ref}-next`);
    await expect(send()).rejects.toMatchObject({
      kind: 'model',
      message: expect.stringMatching(/no model ".*-next".*\/model/),
    });
    expect(last().rejected).toBeDefined();
  });
});
