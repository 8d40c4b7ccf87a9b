// Servers that deviate from the API: implausible or missing usage, and duplicate call ids.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import type { Settings } from '../../extension/settings/schema';
import { startAgent } from '../support/agent';
import { getEventsByType, generateFiles, createRange } from '../support/scripted-replies';

interface RequestBody {
  messages: { role: string; content: string; tool_call_id?: string }[];
}

const isSummary = ({ messages }: RequestBody) => JSON.stringify(messages.at(-1)).includes('Write a summary');

/**
 * Starts a Chat Completions server that reports `promptTokens` and issues `readCount` read calls, all with the same
 * `id`.
 */
async function startNonconformingServer(
  promptTokens: number | undefined,
  readCount: number,
  settings: Partial<Settings> = {},
  id = 'call_0',
) {
  const sent: RequestBody[] = [];
  const files = createRange(0, readCount);
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(404).end();
    const body = (await json(request)) as RequestBody;
    sent.push(body);
    const file = isSummary(body) ? undefined : files.shift();
    const call = { name: 'read_file', arguments: JSON.stringify({ path: `f${file}.txt` }) };
    const choice =
      file === undefined
        ? { delta: { content: 'Words.' }, finish_reason: 'stop' }
        : { delta: { tool_calls: [{ index: 0, id, function: call }] }, finish_reason: 'tool_calls' };
    const usage = promptTokens === undefined ? undefined : { prompt_tokens: promptTokens, completion_tokens: 0 };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], usage })}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const providers = { gateway: { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` } };
  const { agent } = await startAgent({
    api: 'chat',
    files: generateFiles(readCount, 9000),
    settings: { providers, ...settings },
  });
  return { agent, sent };
}

it.each([{}, { autoCompactWindow: 50_000 }])(
  'shows 98,000 reported tokens for a short history and does not compact, with %j',
  async (settings) => {
    const { agent, sent } = await startNonconformingServer(98_000, 0, settings);
    for (const text of ['Hello', 'word '.repeat(1500), 'Bye'])
      expect((await agent.send({ text })).ending).toBe('end_turn');
    expect((await agent.getContextStatus()).contextUsage).toMatchObject({
      tokens: expect.closeTo(98_000, -2),
      estimated: false,
    });
    expect(sent.map(isSummary)).toEqual([false, false, false]);
    expect(agent.conversation.compactions).toEqual([]);
  },
);

it('does not compact at every step when reported usage is constant, and sends every result in full once', async () => {
  const { agent, sent } = await startNonconformingServer(98_000, 24);
  expect((await agent.send({ text: 'Read' })).ending).toBe('end_turn');
  expect(agent.conversation.compactions.length).toBeGreaterThan(0);
  expect(agent.conversation.compactions.length).toBeLessThan(6);
  const all = JSON.stringify(sent.filter((body) => !isSummary(body)));
  for (const number of createRange(0, 24)) expect(all).toContain(`f${number} line 75 `);
});

it.each([undefined, 0])(
  'compacts from estimated tokens, and flags the estimate, when the reported usage is %s',
  async (tokens) => {
    const { agent, sent } = await startNonconformingServer(tokens, 20, { contextWindow: 30_000 });
    expect((await agent.send({ text: 'Read' })).ending).toBe('end_turn');
    expect(Math.max(...sent.map((body) => JSON.stringify(body).length))).toBeLessThan(30_000 * 2.8);
    expect((await agent.getContextStatus()).contextUsage.estimated).toBe(true);
    expect(agent.ledger.total.input).toBeGreaterThan(30_000);
  },
);

it('reports fewer tokens after a summary when the server undercounts', async () => {
  const { agent } = await startNonconformingServer(10, 20);
  await agent.send({ text: 'Read' });
  await agent.compact();
  const [{ tokensBefore, tokensAfter }] = getEventsByType(agent, 'summary');
  expect(tokensAfter).toBeLessThan(tokensBefore);
});

it.each(['call_0', ''])('pairs each result with its own call when every id is %j', async (id) => {
  const { agent, sent } = await startNonconformingServer(undefined, 3, {}, id);
  await agent.send({ text: 'Read' });
  const results = sent.at(-1)!.messages.filter(({ role }) => role === 'tool');
  expect(new Set(results.map((result) => result.tool_call_id)).size).toBe(3);
  expect(results.map(({ content }) => /f\d/.exec(content)![0])).toEqual(['f0', 'f1', 'f2']);
});
