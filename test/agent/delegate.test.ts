import { expect, it, vi } from 'vitest';
import type { FakeReply, FakeRequest } from '../fake-provider';
import { startAgent } from '../support/agent';
import {
  isSummaryRequest,
  createCallReply,
  getEventsByType,
  getLastRequestText,
  generateFiles,
  createRange,
  createReadReply,
  runReadingTurn,
  getRejections,
} from '../support/scripted-replies';

const isSubAgentRequest = ({ text }: FakeRequest) => text.includes('You are a sub-agent');
const files = generateFiles(40, 9000);

async function startDelegation(
  tasks: object[],
  respond: (request: FakeRequest) => FakeReply | Promise<FakeReply>,
  settings = {},
) {
  const session = await startAgent({ files, settings });
  session.fake.queue({ calls: tasks.map((input) => ({ name: 'delegate', input })) });
  session.fake.respond = (request) =>
    isSubAgentRequest(request) || isSummaryRequest(request) ? respond(request) : { text: 'Done.' };
  return session;
}

it('runs sub-agents concurrently, one on a cheaper model, and adds only their reports to the context', async () => {
  let requestCount = 0;
  const { agent, fake, restart } = await startDelegation(
    [{ task: 'Task one' }, { task: 'Task two', cheap: true }],
    async ({ text }) => {
      if (text.includes('f1 line')) return { text: `Report on ${/Task \w+/.exec(text)![0]}.` };
      requestCount++;
      await vi.waitUntil(() => requestCount === 2, 20_000);
      return createReadReply(1);
    },
  );
  agent.pin('Be gentle.');
  await agent.send({ text: 'The whole job' });

  expect(getLastRequestText(fake)).toMatch(/Report on Task one[^]*Report on Task two/);
  expect(getLastRequestText(fake)).not.toContain('f1 line');
  const subAgentRequests = fake.requests.filter(isSubAgentRequest);
  expect(subAgentRequests.every(({ text }) => text.includes('Be gentle.') && !text.includes('The whole job'))).toBe(
    true,
  );
  expect(new Set(subAgentRequests.map(({ body }) => body.model))).toEqual(
    new Set(['claude-sonnet-5-6', 'claude-haiku-5-5']),
  );

  const resumed = restart();
  expect(resumed.ledger.total.requests).toBe(fake.requests.length);
  expect(
    resumed.getSubAgentLog(getEventsByType(agent, 'delegation')[0].agent).getEventsByType('tool_result'),
  ).toHaveLength(1);
});

it('compacts a sub-agent in its own context', async () => {
  let step = 0;
  const { agent, fake } = await startDelegation(
    [{ task: 'Read' }],
    (request) => (step < 30 && !isSummaryRequest(request) ? createReadReply(step++) : { text: 'Report.' }),
    { autoCompactWindow: 50_000 },
  );
  await agent.send({ text: 'Go' });
  expect(step).toBe(30);
  expect(Math.max(...fake.requests.map(({ tokens }) => tokens))).toBeLessThan(50_000);
  expect(agent.conversation.compactions).toEqual([]);
});

it('cancels sub-agents when the turn is stopped', async () => {
  const { agent } = await startDelegation([{ task: 'Wait' }], () => ({ text: 'Working', wait: new Promise(() => {}) }));
  agent.subscribe((event) => event.type === 'delta' && event.agent && agent.stop());
  expect((await agent.send({ text: 'Go' })).ending).toBe('cancelled');
  expect(agent.getSubAgentLog('a1').getEventsByType('turn_end')).toMatchObject([{ ending: 'cancelled' }]);
});

it("counts a sub-agent against the turn's budget", async () => {
  const { agent, fake } = await startDelegation([{ task: 'Loop' }], () => createCallReply('list_files', {}), {
    maxTurnTokens: 10_000,
  });
  expect((await agent.send({ text: 'Go' })).ending).toBe('budget');
  expect(fake.requests.length).toBeLessThan(8);
});

it('keeps a report through a fold, as a result and not in the record', async () => {
  const { agent, fake } = await startDelegation([{ task: 'Survey' }], () => ({ text: 'The REPORT.' }));
  await agent.send({ text: 'Go' });
  await runReadingTurn(agent, fake, 'Read', createRange(0, 30));
  await agent.send({ text: 'Next' });
  expect(getEventsByType(agent, 'fold')[0].record).not.toContain('REPORT');
  expect(getLastRequestText(fake)).toContain('The REPORT.');
  expect(getRejections(fake)).toEqual([]);
});
