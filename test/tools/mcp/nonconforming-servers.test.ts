import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { setLogSink } from '../../../extension/base/logger';
import { decodeArguments } from '../../../extension/tools/mcp/arguments';
import { selectSubAgentTools } from '../../../extension/tools/peer-names';
import { startFakeClient } from '../../providers/support';
import { createMcpHost, openServers } from './support';

const SERVER_PATH = fileURLToPath(new URL('scripted-server.js', import.meta.url));
const openScriptedServer = (tools, env = {}) =>
  openServers(createMcpHost({ s: { command: process.execPath, args: [SERVER_PATH, JSON.stringify(tools)], env } }));
const withParameter = (schema) => ({ type: 'object', properties: { value: schema } });

const NON_PORTABLE_SCHEMAS = [
  withParameter({ type: 'array' }),
  withParameter({ anyOf: [{ type: ['array', 'null'] }] }),
  withParameter({ type: 'array', items: [{ type: 'string' }] }),
  withParameter({ type: 'int' }),
  withParameter({ type: 'string', required: true }),
  withParameter({ type: 'number', exclusiveMinimum: true }),
  withParameter({ type: 'string', pattern: '(' }),
  withParameter({ type: 'integer', enum: [1, 2] }),
  withParameter({ $ref: '#/$defs/Missing' }),
  withParameter({ $ref: '#' }),
  withParameter('string'),
  { type: 'object', required: ['undeclared'] },
  { type: 'object', properties: [] },
];

test('a non-portable schema defers only its own tool, and every API accepts the declared tools', async () => {
  const { tools, callTool, warnings } = openScriptedServer([
    ...NON_PORTABLE_SCHEMAS.map((inputSchema, index) => ({ name: `deferred${index}`, inputSchema })),
    { name: 'no_root_type', inputSchema: { properties: { value: { type: 'string' } } } },
    { name: 'no_schema', description: null, annotations: null, outputSchema: { type: 'array' } },
    { name: 'reference', inputSchema: { ...withParameter({ $ref: '#/$defs/A' }), $defs: { A: { type: 'string' } } } },
    { description: 'An entry without a name.' },
    null,
  ]);
  const schemas = (await tools()).map((tool) => tool.getSchema());
  expect(warnings).toEqual([]);
  expect(schemas.map(({ name }) => name)).toEqual([
    'mcp__s__no_root_type',
    'mcp__s__no_schema',
    'mcp__s__reference',
    'mcp_find_tools',
    'mcp_call_tool',
  ]);
  const output = await callTool('mcp_call_tool', { name: 'mcp__s__deferred0', arguments: '{"value":"[1]"}' });
  expect(output.text).toBe('{"value":[1]}');
  for (const model of ['anthropic/claude-sonnet-5-6', 'openai/gpt-6.2-sol', 'gateway/gemini-3.8-flash']) {
    const { fake, send } = await startFakeClient(model);
    fake.queue({ text: 'Accepted.' });
    expect((await send(undefined, { tools: schemas })).stop).toBe('end');
  }
});

test('structuredContent reaches the model once, and an unknown block does not fail the call', async () => {
  const { callTool } = openScriptedServer([{ name: 'echo' }]);
  const getText = async (text, structuredContent) =>
    (await callTool('mcp__s__echo', { result: { content: [{ type: 'text', text }], structuredContent } })).text;
  expect(await getText('Found 1 row.', { rows: [7] })).toBe('Found 1 row.\n{"rows":[7]}');
  expect(await getText('Found 1 row.', [7])).toBe('Found 1 row.\n[7]');
  expect(await getText('{ "b": 2, "a": 1 }', { a: 1, b: 2 })).toBe('{ "b": 2, "a": 1 }');
  expect(await getText('plain', { result: 'plain' })).toBe('plain');
  expect(await getText('plain', null)).toBe('plain');
  const result = { content: [{ type: 'json', json: 1 }] };
  expect((await callTool('mcp__s__echo', { result })).text).toBe('{"type":"json","json":1}');
});

test.each([
  [{ type: 'object' }, '{"a":1}', { a: 1 }],
  [{ type: 'array', items: { type: 'object' } }, ['{"a":1}'], [{ a: 1 }]],
  [{ anyOf: [{ $ref: '#' }, { type: 'null' }] }, '{"value":"null"}', { value: null }],
  [{ type: 'integer' }, '5', 5],
  [{ type: 'boolean' }, 'false', false],
  [{ type: 'integer' }, '12345678901234567891', '12345678901234567891'],
  [{ type: ['object', 'string'] }, '{"a":1}', '{"a":1}'],
  [{ type: 'object' }, '{"a":', '{"a":'],
  [{ type: 'object' }, '[1]', '[1]'],
  [{}, '{"a":1}', '{"a":1}'],
])('a parameter with schema %j and value %j is sent as %j', (schema, value, expected) => {
  expect(decodeArguments({ value }, withParameter(schema))).toEqual({ value: expected });
});

test("standard error and log notifications are logged without the server's credentials", async () => {
  const entries = [];
  setLogSink((_, entry) => entries.push(entry));
  onTestFinished(() => setLogSink(undefined));
  await openScriptedServer([{ name: 'echo' }], { SERVICE_TOKEN: 'token-0123456789' }).callTool('mcp__s__echo');
  await vi.waitFor(() => {
    expect(entries).toContain('MCP server output server=s line="started with [key removed]"');
    expect(entries).toContain('MCP server output server=s line="tool called"');
  });
});

test.each([[{ tools: ['mcp__s__allowed'], disallowedTools: [] }], [{ disallowedTools: ['mcp__s__denied'] }]])(
  'the agent definition %j applies to tools that are looked up on demand',
  async (definition) => {
    const { tools } = openScriptedServer(['allowed', 'denied'].map((name) => ({ name, inputSchema: { anyOf: [{}] } })));
    const [findTool, callTool] = selectSubAgentTools(await tools(), definition);
    expect((await findTool.run({})).text).toBe('The tools are:\nmcp__s__allowed');
    await expect(callTool.run({ name: 'mcp__s__denied' })).rejects.toMatchObject({ code: 'unknown_tool' });
    expect(selectSubAgentTools(await tools(), { disallowedTools: ['mcp__s'] })).toEqual([]);
  },
);
