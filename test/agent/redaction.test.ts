import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getStatePath } from '../../extension/base/directories';
import { Redactor, REMOVED_KEY } from '../../extension/base/redaction';
import { runCommand } from '../../extension/commands';
import { createSession } from '../../extension/session/store';
import { createHelperEnvironment } from '../../extension/workspace/helper-environment';
import { startAgent } from '../support/agent';

const KEY = 'test-openai-key-0123456789';
const createReply = (name, input) => ({ calls: [{ name, input }] });

function createLog(key) {
  const log = createSession([], { save: false });
  log.redactor = new Redactor();
  log.redactor.setKeys({ values: [key], envNames: [] });
  return log;
}

test('no stored file, request, live event, outcome or export contains a key', async () => {
  const files = { 'AGENTS.md': `Rule ${KEY}`, 'a.txt': `port=1\n${`${KEY}\n`.repeat(1000)}` };
  const { agent, fake, live } = await startAgent({ files });
  fake.queue(
    createReply('read_file', { path: 'a.txt' }),
    createReply('shell', { command: 'cat a.txt; env; sleep 0.2' }),
    createReply('edit_file', { path: 'a.txt', old_text: 'port=1', new_text: 'port=2' }),
    createReply('delegate', { task: 'Search' }),
    createReply('grep', { pattern: 'key' }),
    { text: `Report ${KEY}` },
    createReply('write_plan', { items: [{ text: KEY, status: 'done' }] }),
  );
  const outcome = await agent.send({ text: `Use ${KEY}` });
  await runCommand(`/rename ${KEY}`, agent);
  agent.pin(KEY);

  const stored = readdirSync(getStatePath(), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'));
  const bodies = fake.requests.map(({ body }) => body);
  expect(agent.log.getEventsByType('tool_result').map(({ isError }) => Boolean(isError))).toEqual(Array(5).fill(false));
  expect(JSON.stringify([stored, bodies, live, outcome, await runCommand('/export', agent)])).not.toContain(KEY);
});

test("a provider's error is redacted in the outcome and the log", async () => {
  const { agent } = await startAgent();
  agent.services.providers.resolve = () => Promise.reject(new Error(`Invalid key ${KEY}`));
  const { message } = await agent.send({ text: 'Go' });
  expect([message, agent.log.getEventsByType('turn_end')[0].message]).toEqual(
    Array(2).fill(`Invalid key ${REMOVED_KEY}`),
  );
});

test('a signed block that contains a key loses its native form, and other blocks keep theirs', () => {
  const blocks = [KEY, 'plain'].map((text) => ({ type: 'text', text, native: { text } }));
  expect(createLog(KEY).append({ type: 'reply', model: 'a/b', blocks, stop: 'end' }).blocks).toEqual([
    { type: 'text', text: REMOVED_KEY },
    blocks[1],
  ]);
});

test('a path that contains a key stays usable for undo', () => {
  const path = '/projects/llama-server/a.txt';
  expect(createLog('llama-server').append({ type: 'file_change', path, before: null, after: null }).path).toBe(path);
});

test('helper programs inherit PATH and no key variable', async () => {
  await startAgent();
  const { PATH, OPENAI_API_KEY } = createHelperEnvironment();
  expect([PATH, OPENAI_API_KEY]).toEqual([process.env.PATH, undefined]);
});
