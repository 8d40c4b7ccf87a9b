// A stdio MCP server that lists the tools in its JSON argument. A call returns its `result` argument, or echoes its arguments.
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const handlers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, prompts: {}, logging: {} },
    serverInfo: { name: 'scripted', version: '1' },
  }),
  'tools/list': () => ({ tools: JSON.parse(process.argv[2]), nextCursor: null }),
  'tools/call'({ arguments: input }) {
    send({ method: 'notifications/message', params: { level: 'info', data: 'tool called' } });
    return input.result ?? { content: [{ type: 'text', text: JSON.stringify(input) }] };
  },
};

console.error(`started with ${process.env.SERVICE_TOKEN}`);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (handlers[method]) send({ id, result: handlers[method](params) });
  else if (id !== undefined) send({ id, error: { code: -32603, message: 'Internal error' } });
}
