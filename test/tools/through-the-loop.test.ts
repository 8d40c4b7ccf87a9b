import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getStatePath } from '../../extension/base/directories';
import { runCommand } from '../../extension/commands';
import { CHAT_DONE, startServer, sendEvents } from '../providers/support';
import { startAgent } from '../support/agent';

const calling = (name, input) => ({ calls: [{ name, input }] });
const resultsOf = (agent) => agent.log.branch.filter((event) => event.type === 'tool_result');

test('a command that prints the environment and a key leaks it to no model, transcript or log', async () => {
  const { agent, fake } = await startAgent({ files: { notes: 'test-openai-key-0123456789\n' } });
  fake.queue(
    calling('shell', { command: 'env; seq 9000; cat notes; seq 9000' }),
    calling('read_tool_result', { handle: 'r1', match: 'removed' }),
    calling('read_file', { path: 'notes' }),
  );
  await agent.send({ text: 'Look around' });

  expect(resultsOf(agent)[1].text).toMatch(/^\d+:\[provider key removed\]$/);
  const stored = readdirSync(getStatePath(), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  expect(stored.map(({ name }) => name)).toEqual(expect.arrayContaining(['transcript.jsonl', 'r1.log']));
  const texts = [
    ...stored.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8')),
    ...fake.requests.map(({ text }) => text),
  ];
  expect(texts.filter((text) => text.includes('-key-0123456789'))).toEqual([]);
});

test('a file is replaced only after it was read, and the model is told why', async () => {
  const { agent, fake, directory } = await startAgent({ files: { a: 'old\n' } });
  const write = calling('write_file', { path: 'a', content: 'new\n' });
  fake.queue(write, calling('read_file', { path: 'a' }), write);
  await agent.send({ text: 'Rewrite it' });
  expect(resultsOf(agent).map(({ text }) => text)).toEqual([
    expect.stringContaining('read_file first'),
    'old\n',
    'Replaced.',
  ]);
  expect(readFileSync(join(directory, 'a'), 'utf8')).toBe('new\n');
});

test.each(['anthropic', 'responses', 'chat'] as const)(
  '%s: a key in thinking or in arguments reaches no log, export or later request',
  async (api) => {
    const key = 'test-openai-key-0123456789';
    const { agent, fake } = await startAgent({ api });
    fake.queue({ thinking: `It is ${key}.`, ...calling('grep', { pattern: key }) });
    expect((await agent.send({ text: 'Find it' })).ending).toBe('end_turn');
    const texts = [
      readFileSync(join(agent.log.file.directory, 'transcript.jsonl'), 'utf8'),
      JSON.stringify([await runCommand('/export', agent), fake.requests.map(({ body }) => body)]),
    ];
    expect(texts.filter((text) => text.includes(key))).toEqual([]);
  },
);

test('/undo in a new process puts back a file that holds a key', async () => {
  const a = 'port=1\nkey=test-openai-key-0123456789\n';
  const { agent, fake, directory, restart } = await startAgent({ files: { a } });
  fake.queue(calling('edit_file', { path: 'a', old_text: 'port=1', new_text: 'port=2' }));
  await agent.send({ text: 'Change the port' });
  expect(readFileSync(join(directory, 'a'), 'utf8')).toContain('port=2');
  await runCommand('/undo', restart());
  expect(readFileSync(join(directory, 'a'), 'utf8')).toBe(a);
});

test.each([
  ['grep', { pattern: 'x', path: 'api' }],
  ['grep', { pattern: 'nothing', glob: 'api/**/*.ts' }],
  ['list_files', { path: 'api' }],
  ['edit_file', { path: 'api/a.ts', old_text: 'missing', new_text: 'y' }],
  ['write_file', { path: 'api/new.ts', content: 'refused' }],
  ['shell', { command: 'cd api && ls' }],
])("a folder's AGENTS.md arrives by %s %j", async (name, input) => {
  const files = { 'api/AGENTS.md': 'Use tabs here.', 'api/a.ts': 'x' };
  const { agent, fake } = await startAgent({ files, settings: { approvals: 'ask' } });
  fake.queue(calling(name, input));
  await agent.send({ text: 'Work' });
  expect(fake.requests.map(({ text }) => text.includes('Use tabs here.'))).toEqual([false, true]);
});

test('Ollama is not sent a first prompt that it would silently truncate', async () => {
  const models = [];
  const server = await startServer(({ method, url }, response) => {
    if (method === 'GET') return url.pathname === '/api/ps' ? { models } : { data: [{ id: 'qwen' }] };
    models.push({ name: 'qwen', context_length: 8192 });
    return sendEvents(response, [CHAT_DONE]);
  });
  const { agent } = await startAgent({
    settings: { model: 'ollama/qwen', providers: { ollama: { baseUrl: server.url } } },
  });
  expect((await agent.send({ text: 'many words '.repeat(5000) })).message).toContain('No room');
  expect(server.requests.filter(({ raw }) => raw.includes('many words'))).toEqual([]);
});
