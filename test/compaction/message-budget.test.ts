// The order in which a summary shortens and evicts the user's messages.
import { expect, it } from 'vitest';
import { startAgent } from '../support/agent';
import {
  getEventsByType,
  getLastRequestText,
  generateFiles,
  createRange,
  runReadingTurn,
} from '../support/scripted-replies';

const RULE = 'Always deploy to ALPHA.';
const CORRECTION = `${'Some background first. '.repeat(40)}Never again; use BETA.`;
const createMessages = (count: number) =>
  createRange(0, count).map((index) => `Message ${index}. ${'text '.repeat(150)}`);

/** Sends `messages`, summarises them with a message budget of 5,000 tokens, and returns the next request's text. */
async function summariseMessages(messages: string[]) {
  const settings = { foldEarly: false, autoCompactWindow: 50_000, keepRecentTokens: 1000 };
  const { agent, fake } = await startAgent({ files: generateFiles(4, 6000), settings });
  for (const text of messages) await agent.send({ text });
  await runReadingTurn(agent, fake, 'Read', createRange(0, 4));
  expect((await agent.compact()).done).toBe(true);
  expect(getEventsByType(agent, 'summary')[0].displacedMessages).toBeGreaterThan(0);
  await agent.send({ text: 'Next' });
  return getLastRequestText(fake);
}

it('evicts a short rule before its longer correction', async () => {
  const text = await summariseMessages([RULE, ...createMessages(20), CORRECTION, ...createMessages(8)]);
  expect(text).toContain(CORRECTION);
  expect(text).not.toContain('ALPHA');
});

it('leaves no excerpt of a rule whose correction is evicted too', async () => {
  const text = await summariseMessages([RULE, CORRECTION, ...createMessages(28)]);
  expect(text).not.toMatch(/ALPHA|BETA/);
});

it('removes the middle of a paste before it evicts any message', async () => {
  const text = await summariseMessages([RULE, `Log: ${'noise '.repeat(5000)}Never again; use BETA.`]);
  expect(text).toMatch(/ALPHA[^]*Log: [^]*The middle did not fit[^]*use BETA/);
});
