// A server on the protocol's 2.x server package. As a program, it serves stdio and rejects revisions before 2026-07-28.
import { fileURLToPath } from 'node:url';
import { fromJsonSchema, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const toResult = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

export function createServer() {
  const server = new McpServer(
    { name: 'current', version: '1' },
    { instructions: `Use """ politely. ${'x'.repeat(5000)}` },
  );
  const region = { type: 'string', 'x-mcp-header': 'Region' };
  server.registerTool('locate', { inputSchema: fromJsonSchema({ type: 'object', properties: { region } }) }, toResult);
  server.registerTool('grow', {}, () => {
    server.registerTool('added', {}, () => toResult('added'));
    return toResult('grown');
  });
  server.registerTool('ask', {}, ({ mcpReq: { inputResponses } }) => {
    if (inputResponses) return toResult(inputResponses);
    const properties = { count: { type: 'integer', minimum: 1 }, color: { type: 'string', enum: ['red', 'blue'] } };
    const form = inputRequired.elicit({
      message: 'How many?',
      requestedSchema: { type: 'object', properties, required: ['count'] },
    });
    return inputRequired({ inputRequests: { form, roots: inputRequired.listRoots() } });
  });
  for (const [name, uri] of Object.entries({
    guide: 'docs://guide',
    salaries: 'docs://private/salaries',
    key: 'file:///srv/keys/a.txt',
  }))
    server.registerResource(name, uri, {}, () => ({ contents: [{ uri, text: `${name.toUpperCase()}_TEXT` }] }));
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) serveStdio(createServer, { legacy: 'reject' });
