// A stdio MCP server that hangs, crashes, paginates and sends oversized results. Its argument is the number of filler
// tools.
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const createTextResult = (value) => ({ content: [{ type: 'text', text: value }] });
const tool = (name, description = name, schema = {}) => ({
  name,
  description,
  inputSchema: { type: 'object', ...schema },
});

const actions = {
  pid: () => createTextResult(String(process.pid)),
  hang: () => undefined,
  huge: () => createTextResult('x'.repeat(11e6)),
  crash() {
    console.error('out of luck');
    process.exit(1);
  },
  grow() {
    tools.push(tool('added'));
    send({ method: 'notifications/tools/list_changed' });
    return { content: [], structuredContent: { grown: true } };
  },
};
const tools = Object.keys(actions).map((name) => tool(name));
for (let n = 0; n < Number(process.argv[2] ?? 0); n++)
  tools.push(tool(`filler${n}`, n === 42 ? 'Creates an invoice.' : 'Does one of many things. '.repeat(5)));

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'a', version: '1' },
  }),
  'tools/list'({ cursor = '0' }) {
    const end = Number(cursor) + 3;
    return { tools: tools.slice(Number(cursor), end), nextCursor: end < tools.length ? String(end) : undefined };
  },
  'tools/call': (call) =>
    call.name in actions ? actions[call.name]() : createTextResult(JSON.stringify([call.name, call.arguments])),
};

console.log('A banner that is not JSON');
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = methods[method]?.(params);
  if (result) send({ id, result });
}
