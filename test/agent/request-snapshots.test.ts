// Snapshots of the text sent to the model. After an intended change, update them with `vitest -u`.
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import type { FakeRequest } from '../fake-provider';
import { startAgent } from '../support/agent';
import { isSummaryRequest, createCallReply, generateFileContent, scriptReplies } from '../support/scripted-replies';

afterEach(() => void vi.useRealTimers());

const files = {
  'AGENTS.md': 'Indent with tabs.\n',
  'src/sum.js': 'export const sum = (a, b) => a - b;\n',
  'src/long.js': generateFileContent('long', 20_000),
  'notes.txt': generateFileContent('notes', 9000),
};

/** Formats each block with its role and cache marker. Runs of filler lines are replaced by their count. */
function formatRequest({ body }: FakeRequest, directory: string) {
  const blocks = [{ role: 'system', content: body.system }, ...body.messages].flatMap(({ role, content }) =>
    content.map((block) => {
      const text = block.text ?? block.thinking ?? block.content ?? `${block.name} ${JSON.stringify(block.input)}`;
      const marker = block.cache_control ? `, cached for ${block.cache_control.ttl ?? '5m'}` : '';
      return `=== ${role}: ${block.type}${marker}\n${text}\n`;
    }),
  );
  return blocks
    .join('\n')
    .replaceAll(JSON.stringify(directory), '"/project"')
    .replaceAll(join(directory, 'AGENTS.md'), '/project/AGENTS.md')
    .replace(/The system is \w+/, 'The system is SYSTEM')
    .replace(/(?:^.* line \d+ \.+\n){3,}/gm, (run) => `(${run.split('\n').length - 1} lines)\n`);
}

it('matches the snapshots of the first request, and of the requests around a fold and a summary', async () => {
  vi.setSystemTime(new Date(2027, 0, 5, 12));
  const { agent, fake, directory } = await startAgent({ files, settings: { keepRecentTokens: 1000 } });
  const expectSnapshot = (request: FakeRequest | undefined, name: string) =>
    expect(formatRequest(request!, directory)).toMatchFileSnapshot(`sent/${name}.txt`);
  const plan = [
    { text: 'Fix sum', status: 'done' },
    { text: 'Add a test', status: 'pending' },
  ];
  const steps = [
    {
      thinking: 'Look first.',
      text: 'I will read the code.',
      calls: ['src/sum.js', 'src/long.js'].map((path) => ({ name: 'read_file', input: { path } })),
    },
    createCallReply('read_file', { path: 'notes.txt' }),
    createCallReply('edit_file', { path: 'src/sum.js', old_text: 'a - b', new_text: 'a + b' }),
    createCallReply('shell', { command: 'exit 1' }),
    createCallReply('write_plan', { items: plan }),
    createCallReply('read_file', { path: 'notes.txt', start_line: 1, end_line: 120 }, { thinking: 'One more look.' }),
    { text: 'Fixed: src/sum.js:1 subtracted.' },
    createCallReply('read_file', { path: 'src/long.js', start_line: 1, end_line: 120 }),
    { text: 'Nothing there uses it.' },
  ];
  scriptReplies(fake, steps, { text: '## Current state\nsum is fixed; it has no test yet.' });

  await agent.send({ text: 'Fix sum. Never touch "legacy".' });
  await expectSnapshot(fake.requests[0], 'first-request');

  agent.pin('Ship on Friday.');
  vi.setSystemTime(new Date(2027, 0, 5, 14));
  await agent.send({ text: 'Who uses it?' });
  await expectSnapshot(fake.requests[7], 'after-a-fold');

  await agent.compact('the missing test');
  await expectSnapshot(fake.requests.find(isSummaryRequest), 'asking-for-a-summary');
  await agent.send({ text: 'Add the test.' });
  await expectSnapshot(fake.requests.at(-1), 'after-a-summary');
});
