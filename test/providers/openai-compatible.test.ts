// Rules of model families and OpenAI-compatible servers that differ from OpenAI's own.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ThinkTagSplitter } from '../../extension/providers/openai/think-tags';
import type { Message } from '../../extension/providers/types';
import { startAgent } from '../support/agent';
import {
  createToolCall,
  CHAT_DONE,
  connectProvider,
  IMAGE,
  startFakeClient,
  createToolResult,
  startServer,
  sendEvents,
  startStreamingServer,
  createUserMessage,
} from './support';

const createChunk = (delta: object, finish_reason?: string) => ({ choices: [{ delta, finish_reason }] });

describe('message rules', () => {
  test.each([
    'gateway/mistral-large-latest',
    'gateway/kimi-k3',
    'gateway/mimo-v2.6-pro',
    'gateway/deepseek-flash',
    'gateway/@cf/openai/gpt-oss-120b',
  ])("%s accepts another model's calls, followed by a note and an image", async (modelRef) => {
    const { fake, send, last } = await startFakeClient(modelRef);
    const history: Message[] = [
      createUserMessage('Hi'),
      { role: 'assistant', blocks: [createToolCall('toolu_01AbC'), createToolCall('toolu_01AbD')] },
      { role: 'tool', callId: 'toolu_01AbC', name: 'read_file', text: '', images: [IMAGE] },
      createToolResult('toolu_01AbD'),
      createUserMessage('Nested instructions.'),
    ];
    const { blocks } = await send(history);
    await send([...history, { role: 'assistant', blocks }, createUserMessage('Next')]);
    expect(fake.requests).toHaveLength(2);
    expect(last().extendsPrevious).toBe(true);
  });
});

describe('caching', () => {
  test('Qwen on OpenRouter gets markers without a TTL, and reads the cache', async () => {
    const { send, last } = await startFakeClient('openrouter/qwen/qwen3.7-plus');
    await send();
    expect((await send()).usage!.cacheRead).toBeGreaterThan(1024);
    expect(last().body.messages[0].content[0].cache_control).toEqual({ type: 'ephemeral' });
  });

  test('an OpenRouter model gets markers only if it has a write surcharge', async () => {
    const data = [
      { id: 'a/explicit', pricing: { prompt: '0.000001', completion: '0', input_cache_write: '0.00000125' } },
      { id: 'a/automatic', pricing: { prompt: '0.000001', completion: '0' } },
    ];
    const server = await startServer(({ method }, response) =>
      method === 'POST' ? sendEvents(response, [CHAT_DONE]) : { data },
    );
    for (const { id } of data) {
      await (await connectProvider(`openrouter/${id}`, server.url)).send();
      expect(server.last().raw.includes('cache_control')).toBe(id === 'a/explicit');
    }
  });

  test('the system prompt is cached on GPT-6.2 without explicit breakpoints', async () => {
    const { send, model, last } = await startFakeClient('openai/gpt-6.2-sol');
    const deployment = { model: { ...model, cache: undefined } };
    await send(undefined, deployment);
    expect((await send(undefined, deployment)).usage!.cacheRead).toBeGreaterThan(1024);
    expect(last().body.input[0].role).toBe('developer');
  });
});

describe('Responses items', () => {
  test('phase is sent after a compaction has removed the reasoning and item ids', async () => {
    const { agent, fake } = await startAgent({ api: 'responses', settings: { keepRecentTokens: 1000 } });
    for (let turn = 0; turn < 8; turn++) {
      fake.queue({ thinking: 'Hm.', text: turn < 7 ? 'filler '.repeat(2000) : 'Latest reply.' });
      await agent.send({ text: `Prompt ${turn}` });
    }
    fake.queue({ text: 'Summary.' });
    expect(await agent.compact()).toMatchObject({ done: true });
    await agent.send({ text: 'Next' });
    expect(fake.requests.at(-1)!.body.input).toContainEqual({
      type: 'message',
      role: 'assistant',
      phase: 'final_answer',
      content: 'Latest reply.',
    });
  });

  test('encrypted_content is kept when only response.completed has it', async () => {
    const item = { type: 'reasoning', id: 'rs_1', summary: [] };
    const { send } = await startStreamingServer('openai/gpt-6.2-sol', [
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { output: [{ ...item, encrypted_content: 'sealed' }] } },
    ]);
    expect((await send()).blocks).toMatchObject([{ native: { id: 'rs_1', encrypted_content: 'sealed' } }]);
  });

  test('a response with status cancelled is a broken stream', async () => {
    const events = [{ type: 'response.completed', response: { status: 'cancelled', output: [] } }];
    await expect((await startStreamingServer('openai/gpt-6.2-sol', events)).send()).rejects.toMatchObject({
      kind: 'broken',
    });
  });
});

describe('the end of a Chat Completions stream', () => {
  const DONE = 'data: [DONE]\n\n';
  const createCallChunk = (input: string) =>
    createChunk({ tool_calls: [{ index: 0, id: 'a', function: { name: 'read_file', arguments: input } }] });

  test.each([
    ['text and [DONE]', createChunk({ content: 'Whole.' }), DONE, 'end'],
    ['a call and [DONE]', createCallChunk('{}'), DONE, 'tools'],
    ['a truncated call and [DONE]', createCallChunk('{"pa'), DONE, 'broken'],
    ['only reasoning and [DONE]', createChunk({ reasoning: 'Hm' }), DONE, 'broken'],
    ['text that quotes [DONE]', createChunk({ content: `\n${DONE}` }), '', 'broken'],
    ['abort', createChunk({ content: 'Half' }, 'abort'), DONE, 'broken'],
    ['network_error', createChunk({ content: 'Half' }, 'network_error'), DONE, 'broken'],
    ['MAX_TOKENS', createChunk({ content: 'Half' }, 'MAX_TOKENS'), DONE, 'length'],
    ['eos', createChunk({ content: 'Whole.' }, 'eos'), DONE, 'end'],
  ])('%s', async (_, chunk, ending, expected) => {
    const server = await startServer(({ method }, response) =>
      method === 'POST'
        ? response
            .writeHead(200, { 'content-type': 'text/event-stream' })
            .end(`data: ${JSON.stringify(chunk)}\n\n${ending}`)
        : undefined,
    );
    const { send } = await connectProvider('gateway/m', server.url);
    expect(
      await send().then(
        ({ stop }) => stop,
        ({ kind }) => kind,
      ),
    ).toBe(expected);
  });
});

describe('think tags', () => {
  test.each([
    ['\n<think>a < b </thin</think>\n\nAnswer <think>', 'a < b </thin', 'Answer <think>'],
    ['[THINK]Hm.[/THINK]Answer', 'Hm.', 'Answer'],
    ['<think>Unclosed </', 'Unclosed </', ''],
    [' <this> is text', '', ' <this> is text'],
    ['<thi', '', '<thi'],
  ])('%j is split the same way for any chunking', (content, thinking, text) => {
    const property = fc.property(fc.infiniteStream(fc.integer({ min: 1, max: 9 })), (chunkSizes) => {
      const output = { thinking: '', text: '' };
      const splitter = new ThinkTagSplitter((channel, part) => (output[channel] += part));
      for (let index = 0; index < content.length;)
        splitter.write(content.slice(index, (index += chunkSizes.next().value)));
      splitter.flush();
      expect(output).toEqual({ thinking, text });
    });
    fc.assert(property, { seed: 3 });
  });

  test.each([
    ['both tags', ['<th', 'ink>Hm.\n</th', 'ink>\n\nAnswer']],
    ['an opening tag in the chat template', ['Hm.\n</th', 'ink>\n\nAnswer']],
  ])('with %s, the reasoning is a thinking block and is replayed in its tags', async (_, contents) => {
    const chunks = [...contents.map((content) => createChunk({ content })), createChunk({}, 'stop')];
    const { send, last } = await startStreamingServer('vllm/qwen3', chunks);
    const { blocks } = await send();
    expect(blocks).toMatchObject([
      { type: 'thinking', text: 'Hm.\n' },
      { type: 'text', text: 'Answer' },
    ]);
    await send([createUserMessage('Hi'), { role: 'assistant', blocks }, createUserMessage('Next')]);
    expect(last().body.messages[2]).toEqual({ role: 'assistant', content: '<think>Hm.\n</think>\n\nAnswer' });
  });
});
