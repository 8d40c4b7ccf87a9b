// Changes of effort and tools that keep the cache and the reasoning.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MODELS, startAgent } from '../support/agent';
import { defineFaultyServer } from '../tools/mcp/support';

const countPrefixes = (agent) => agent.log.getEventsByType('prefix').length;
const listSentEfforts = ({ body }) =>
  (body.messages ?? body.input).flatMap((item) => (item.output_config ?? item.reasoning)?.effort ?? []);
const formatMcpConfig = (mcpServers) => JSON.stringify({ mcpServers });

async function startSession(api, options = {}) {
  const session = await startAgent({ api, ...options, settings: { effort: 'low', keepRecentTokens: 1000 } });
  session.fake.respond = () => ({ thinking: 'Considering.', text: 'Done.' });
  const sendPrompt = async (text, agent = session.agent) => {
    expect(await agent.send({ text })).toMatchObject({ ending: 'end_turn' });
    return session.fake.requests.at(-1);
  };
  return { ...session, sendPrompt, first: await sendPrompt('First. '.repeat(2000)) };
}

function expectCacheHit(request, previous) {
  expect(request).toMatchObject({ extendsPrevious: true, droppedThinking: [] });
  expect(request.usage.cacheRead).toBeGreaterThan(previous.tokens - 50);
  expect(request.text).toContain('Considering.');
}

describe.each(['anthropic', 'responses'])('%s', (api) => {
  test('an effort change keeps the cache and the reasoning, also after a restart', async () => {
    const { agent, sendPrompt, first, restart, fake } = await startSession(api);
    await agent.selectModel(MODELS[api], 'high');
    expect((await agent.getContextStatus()).nextMessage.warmUntil).toBeDefined();
    const second = await sendPrompt('Second.');
    expectCacheHit(second, first);
    expect(listSentEfforts(second)).toEqual(['high']);
    await agent.close();
    const third = await sendPrompt('Third.', restart());
    expectCacheHit(third, second);
    expect(listSentEfforts(third).at(-1)).toBe('high');
    expect(fake.requests).toHaveLength(3);
  });

  test('a summary restates the latest effort, and a branch from before the change has none', async () => {
    const { agent, sendPrompt, fake } = await startSession(api);
    const firstTurnEnd = agent.log.events.at(-1).id;
    fake.respond = ({ text }) => ({ text: text.includes('Write a summary') ? 'Short.' : 'Long reply. '.repeat(1000) });
    for (const effort of ['medium', 'high']) {
      await agent.selectModel(MODELS[api], effort);
      for (let index = 0; index < 7; index++) await sendPrompt(`Prompt ${index}.`);
    }
    expect(await agent.compact()).toMatchObject({ done: true });
    expect(new Set(listSentEfforts(await sendPrompt('After.')))).toEqual(new Set(['high']));
    agent.setHead(firstTurnEnd);
    expect(listSentEfforts(await sendPrompt('Branch.'))).toEqual([]);
    expect(fake.requests.filter(({ rejected }) => rejected)).toEqual([]);
    expect(countPrefixes(agent)).toBe(1);
  });

  test('a fold restates the effort of the steps that it replaces', async () => {
    const { agent, sendPrompt, fake } = await startSession(api, {
      files: { 'a.txt': 'A line of text.\n'.repeat(500) },
    });
    await agent.selectModel(MODELS[api], 'high');
    for (let index = 0; index < 20 && !agent.log.getEventsByType('fold').length; index++) {
      for (const start_line of [1, 2, 3])
        fake.queue({
          thinking: 'Reading.',
          calls: [{ name: 'read_file', input: { path: 'a.txt', start_line: start_line + 3 * index } }],
        });
      await sendPrompt(`Prompt ${index}.`);
    }
    expect(agent.getCompactionState(agent.log.getEventsByType('fold')[0].id)).toBe('active');
    const previous = await sendPrompt('After.');
    expect(listSentEfforts(previous).at(-1)).toBe('high');
    expect((await sendPrompt('Again.')).droppedThinking).toEqual([]);
    expect(fake.requests.filter(({ rejected }) => rejected)).toEqual([]);
    expect(countPrefixes(agent)).toBe(1);
  }, 60_000);

  test('a server that rejects an update gets a new prefix, and no further update', async () => {
    const { agent, sendPrompt, fake } = await startSession(api, { fake: { rejectsConfigUpdates: true } });
    for (const effort of ['high', 'medium']) {
      await agent.selectModel(MODELS[api], effort);
      const { body } = await sendPrompt('Next.');
      expect((body.output_config ?? body.reasoning).effort).toBe(effort);
    }
    expect(fake.requests.filter(({ rejected }) => rejected)).toHaveLength(1);
  });

  test('the default effort needs a new prefix', async () => {
    const { agent, sendPrompt } = await startSession(api);
    await agent.selectModel(MODELS[api]);
    expect(JSON.stringify((await sendPrompt('Next.')).body)).not.toContain('"effort"');
  });

  test('an MCP server can arrive, leave and return without a cache miss', async () => {
    const one = defineFaultyServer();
    const { agent, sendPrompt, directory, first } = await startSession(api, {
      files: { '.mcp.json': formatMcpConfig({ one }) },
    });
    let previous = first;
    for (const servers of [{ one, two: one }, { one }, { one, two: one }]) {
      writeFileSync(join(directory, '.mcp.json'), formatMcpConfig(servers));
      const request = await sendPrompt('Next.');
      expectCacheHit(request, previous);
      expect(JSON.stringify(request.body.messages ?? request.body.input)).toContain('mcp__two__');
      previous = request;
    }
    await agent.reload();
    expect(agent.log.getEventsByType('config_update')).toHaveLength(3);
    expect(countPrefixes(agent)).toBe(1);
  }, 60_000);
});

test('a model without effort updates gets a new prefix', async () => {
  const { agent, fake } = await startAgent({ settings: { model: 'anthropic/claude-opus-4-8', effort: 'low' } });
  await agent.send({ text: 'First.' });
  await agent.selectModel('anthropic/claude-opus-4-8', 'high');
  await agent.send({ text: 'Second.' });
  expect(fake.requests.map(({ body }) => body.output_config.effort)).toEqual(['low', 'high']);
});
