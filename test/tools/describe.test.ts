import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { builtInTools } from '../../extension/tools';
import { describeToolCall } from '../../extension/tools/describe';
import { defineTool } from '../../extension/tools/types';
import { MODELS, startAgent } from '../support/agent';

const describeCall = (name, input) => describeToolCall({ type: 'call', id: 'call1', name, input });

test.each([
  ['read_file', '{"path":"a.ts","start_line":3}', { kind: 'read', subject: 'a.ts', line: 3, paths: ['a.ts'] }],
  ['shell', '{"command":"cd web && ls"}', { kind: 'command', paths: ['web'], inputText: '$ cd web && ls' }],
  ['grep', '{"pattern":"x","glob":"src/**/*.ts"}', { kind: 'search', subject: 'x', paths: ['src/'] }],
  ['edit_file', '{"path":"a.ts","old_text":5}', { kind: 'edit', subject: 'a.ts' }],
  ['mcp__gone__read', '{"path":"a.ts"}', { kind: 'other', labels: { done: 'mcp__gone__read' }, paths: [] }],
])('describes %s %s', (name, input, expected) => {
  expect(describeCall(name, input)).toMatchObject(expected);
});

test.each(['', '{"path":', 'null', '[1]', '{"path":{},"command":7,"glob":[],"items":"x"}'])(
  'every tool describes the invalid arguments %j without paths',
  (input) => {
    for (const { name } of builtInTools) expect(describeCall(name, input).paths).toEqual([]);
  },
);

test('a model change within a turn changes the tools of the next step', async () => {
  const { agent, fake } = await startAgent();
  const calls = [{ name: 'openai_only', input: {} }];
  builtInTools.push(
    defineTool({
      name: 'openai_only',
      description: 'Enabled for one provider.',
      input: z.object({}),
      concurrent: false,
      isEnabled: ({ model }) => model.ref === MODELS.responses,
      run: async () => ({ text: 'Ran.' }),
    }),
  );
  onTestFinished(() => void builtInTools.pop());
  fake.queue({ calls }, { calls }, { text: 'Done.' });
  agent.log.subscribe((event) => {
    if (event.type === 'tool_start' && event.handle === 'r1')
      queueMicrotask(() => agent.log.append({ type: 'model', model: MODELS.responses }));
  });
  await agent.send({ text: 'Go' });

  const declared = agent.log
    .getEventsByType('prefix')
    .map(({ tools }) => tools.some(({ name }) => name === 'openai_only'));
  expect(declared).toEqual([false, true]);
  expect(agent.log.getEventsByType('tool_result').map(({ text }) => text)).toEqual([
    expect.stringContaining('There is no tool named'),
    'Ran.',
  ]);
});
