import { expect, test } from 'vitest';
import { containsTextToolCall } from '../../extension/agent/text-tool-call';
import { startAgent } from '../support/agent';
import { createCallReply, getLastRequestText } from '../support/scripted-replies';

const JSON_CALL = '{"name": "read_file", "arguments": {"path": "a.txt"}}';

test.each([
  JSON_CALL,
  `I will read it.\n\n\`\`\`json\n${JSON_CALL}\n\`\`\`\nThat shows the file.`,
  '[\n  {"type": "function", "function": {"name": "read_file", "parameters": {}}}\n]',
  `Reading. <tool_call>\n${JSON_CALL}\n</tool_call>`,
  '<tool_call>read_file<arg_key>path</arg_key><arg_value>a.txt</arg_value></tool_call>',
  '<function=read_file>\n<parameter=path>a.txt</parameter>\n</function>',
  '[TOOL_CALLS]read_file[ARGS]{"path": "a.txt"}',
  '<|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{}<|tool_call_end|>',
  '<read_file>\n<path>a.txt</path>\n</read_file>',
  '[read_file(path="a.txt")]',
])('detects the call in %j', (text) => {
  expect(containsTextToolCall(text, ['read_file'])).toBe(true);
});

test.each([
  'I used read_file on {a, b}.',
  '{"name": "get_weather", "arguments": {}}',
  '{"name": "read_file", "version": "1.0.0"}',
  'The parser looks for `<tool_call>` before read_file.',
  `${JSON_CALL}\n${'This example is explained at length. '.repeat(10)}`,
])('finds no call in %j', (text) => {
  expect(containsTextToolCall(text, ['read_file'])).toBe(false);
});

test('a call written as text is requested again, and two in a row end the turn with an error', async () => {
  const { agent, fake } = await startAgent({ api: 'chat', files: { 'a.txt': 'file content' } });
  const textCall = { text: JSON_CALL };
  fake.queue(textCall, createCallReply('read_file', { path: 'a.txt' }), textCall, { text: 'Done.' });
  expect(await agent.send({ text: 'Read a.txt' })).toMatchObject({ ending: 'end_turn', text: 'Done.' });
  expect(getLastRequestText(fake)).toMatch(/written as text[^]*file content/);

  fake.queue(textCall, textCall);
  expect(await agent.send({ text: 'Again' })).toMatchObject({
    ending: 'error',
    remedy: 'model',
    message: expect.stringContaining('did not run'),
  });
  expect(fake.requests).toHaveLength(6);
});
