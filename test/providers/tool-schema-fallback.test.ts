import { expect, test } from 'vitest';
import { startFakeClient } from './support';

const TOOLS = [
  { name: 'valid', description: 'Valid.', parameters: { type: 'object', properties: { a: { type: 'string' } } } },
  { name: 'mcp__s__rejected', description: 'Rejected.', parameters: { type: 'object', properties: { b: {} } } },
];

test.each([
  ['openai/gpt-6.2-sol', "Invalid schema for function 'mcp__s__rejected': array schema missing items."],
  [
    'gateway/gemini-3.8-flash',
    'GenerateContentRequest.tools[0].function_declarations[1].parameters.properties[b].items: missing field.',
  ],
  ['anthropic/claude-sonnet-5-6', 'tools.1.custom.input_schema: JSON schema is invalid.'],
  ['gateway/qwen', "JSON schema conversion failed: Pattern must start with '^' and end with '$'"],
  ['gateway/qwen', 'Failed to initialize samplers: failed to parse grammar'],
])('when %s rejects a schema, it moves to the description for this and later requests', async (modelRef, message) => {
  const { fake, send, last } = await startFakeClient(modelRef);
  fake.queue({ error: { status: 400, body: { error: { message } } } });
  await send(undefined, { tools: TOOLS });
  await send(undefined, { tools: TOOLS });
  expect(fake.requests).toHaveLength(3);
  const [valid, rejected] = last().body.tools.map((tool) => tool.function ?? tool);
  expect(valid.parameters ?? valid.input_schema).toEqual(TOOLS[0].parameters);
  expect(rejected.description).toContain(JSON.stringify(TOOLS[1].parameters));
});

test('schemas stay declared if moving them does not resolve the rejection', async () => {
  const { fake, send, last } = await startFakeClient('gateway/qwen');
  const rejection = { error: { status: 400, body: { error: { message: 'The body does not match the schema.' } } } };
  fake.queue(rejection, rejection);
  await expect(send(undefined, { tools: TOOLS })).rejects.toThrow('does not match');
  await send(undefined, { tools: TOOLS });
  expect(last().body.tools[1].function.parameters).toEqual(TOOLS[1].parameters);
});
