import { expect, it } from 'vitest';
import { MODELS, startAgent } from '../support/agent';
import { createCallReply, generateFiles, createRange, runReadingTurn } from '../support/scripted-replies';

const LARGE_PROMPT = 'A line of a pasted log.\n'.repeat(25_000);

it.each([{ maxSessionCost: 0.05 }, { maxTurnCost: 0.05 }, { maxTurnTokens: 50_000 }])(
  'does not send a request that is certain to exceed %j, until the budget is raised',
  async (settings) => {
    const [key] = Object.keys(settings);
    const { agent, fake, host } = await startAgent({ settings });
    const { ending, message } = await agent.send({ text: LARGE_PROMPT });
    expect([ending, fake.requests.length]).toEqual(['budget', 0]);
    expect(message).toMatch(new RegExp(`at least .*${key}.*was not sent`));
    await host.settings.set(key, 0);
    expect((await agent.retry()).ending).toBe('end_turn');
  },
);

it('applies the same check to a sub-agent', async () => {
  const { agent, fake } = await startAgent({ settings: { maxTurnTokens: 30_000 } });
  agent.pin('x '.repeat(35_000));
  fake.queue(createCallReply('delegate', { task: 'Search' }));
  expect((await agent.send({ text: 'Work' })).ending).toBe('budget');
  expect(fake.requests).toHaveLength(1);
});

it('sends a large request that fits the budget because it is cached', async () => {
  const { agent, fake, host } = await startAgent({ files: generateFiles(16, 9000) });
  await runReadingTurn(agent, fake, 'Read', createRange(0, 16));
  await host.settings.set('maxTurnCost', 0.03);
  expect((await agent.send({ text: 'Next' })).ending).toBe('end_turn');
});

it.each([
  ['chat', { maxSessionCost: 1 }, 1],
  ['chat', { maxTurnCost: 1 }, 1],
  ['chat', { maxTurnTokens: 100_000 }, 0],
  ['chat', { maxTurnCost: 1, rates: { [MODELS.chat]: { input: 1, output: 2 } } }, 0],
  ['anthropic', { maxSessionCost: 1 }, 0],
])('on %s with %j, warns %i times that the model has no price', async (api, settings, warningCount) => {
  const { agent, live } = await startAgent({ api, settings });
  await agent.send({ text: 'First' });
  await agent.send({ text: 'Second' });
  const warnings = live.filter(({ type, text }) => type === 'warning' && text.includes('has no price'));
  expect(warnings).toHaveLength(warningCount);
});
