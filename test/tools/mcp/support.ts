import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { Redactor } from '../../../extension/base/redaction';
import { McpServers } from '../../../extension/tools/mcp/servers';
import { Checkpoints } from '../../../extension/workspace/checkpoints/checkpoints';
import { createTestHost } from '../../support/fixtures';

const defineNodeServer = (...args) => ({ command: process.execPath, args });

export const defineReferenceServer = (name, ...args) =>
  defineNodeServer(
    createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`),
    ...args,
  );

export const defineFaultyServer = (...args) =>
  defineNodeServer(fileURLToPath(new URL('awkward-server.js', import.meta.url)), ...args);

export const defineCurrentServer = () =>
  defineNodeServer(fileURLToPath(new URL('current-revision-server.js', import.meta.url)));

export const createMcpHost = (servers) =>
  createTestHost({ files: { '.mcp.json': JSON.stringify({ mcpServers: servers }) } });

/** Creates `McpServers` whose approvals are all granted, unless `answer` is given. */
export function openServers(host, answer = async () => {}) {
  const redactor = new Redactor();
  const mcp = new McpServers(host, redactor);
  onTestFinished(() => mcp.close());
  const asked = [];
  const warnings = [];
  const ask = (permission) => (asked.push(permission), answer(permission));
  const tools = (signal = new AbortController().signal) => mcp.loadTools(ask, (text) => warnings.push(text), signal);
  const names = async () => (await tools()).map(({ name }) => name);
  async function callTool(name, input = {}, more = {}) {
    const tool = (await tools()).find((candidate) => candidate.name === name);
    if (!tool) throw new Error(`No ${name}. ${warnings}`);
    return tool.run(input, {
      requestPermission: ask,
      signal: new AbortController().signal,
      reportProgress() {},
      workspace: { checkpoints: new Checkpoints(host.workspace) },
      changes: { callId: 'call' },
      ...more,
    });
  }
  return { mcp, redactor, asked, warnings, tools, names, callTool };
}
