import { homedir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { getConfigPath } from '../../../extension/base/directories';
import { Redactor } from '../../../extension/base/redaction';
import { readDefinitions } from '../../../extension/tools/mcp/config';
import { expandVariables, resolveTarget } from '../../../extension/tools/mcp/variables';
import { createTestHost, createTestWorkspace, writeFiles } from '../../support/fixtures';
import { defineFaultyServer, createMcpHost, openServers } from './support';

afterEach(() => {
  vi.unstubAllEnvs();
});

const targetOf = async (host, redactor = new Redactor()) =>
  resolveTarget(host, (await readDefinitions(host.workspace)).definitions[0], redactor);

test('loads a .vscode/mcp.json as VS Code writes it', async () => {
  vi.stubEnv('REGION', 'north');
  const file = `\uFEFF{
    // Ours.
    "inputs": [{ "type": "promptString", "id": "db-key", "description": "Database key", "password": true }, { "id": "unused" }],
    "servers": {
      "db": {
        "type": "stdio", "command": "\${userHome}/db", "args": ["--port", 5432, "\${workspaceFolder}",], /* soon */
        "env": { "KEY": "\${input:db-key}", "WHERE": "\${env:REGION}-\${ZONE:-a}\${env:UNSET}", "GONE": null },
        "envFile": "\${workspaceFolder}/.env", "gallery": true,
      },
      "off": { "command": "x", "disabled": true },
    },
  }`.replaceAll('\n', '\r\n');
  const host = createTestHost({
    files: { '.vscode/mcp.json': file, '.env': '\uFEFFLEVEL="a b"\r\n# note\r\nKEY=loses\r\n' },
  });
  await expect(targetOf(host)).rejects.toThrow('Set MCP_INPUT_DB_KEY');

  host.askText = vi.fn(async () => 'typed ${REGION}');
  await targetOf(host);
  const [directory] = host.workspace.folders;
  expect(await targetOf(host)).toMatchObject({
    command: `${homedir()}/db`,
    args: ['--port', '5432', directory],
    env: { KEY: 'typed ${REGION}', WHERE: 'north-a', LEVEL: 'a b' },
    cwd: directory,
  });
  expect(host.askText.mock.calls).toMatchObject([[{ password: true }]]);
  expect((await readDefinitions(host.workspace)).definitions).toHaveLength(1);
});

test.each([
  ['{\n"mcpServers": {\n"a": {} "b": {} } }', ':3:9 is not valid JSON (comma expected)'],
  ['{ "a": { "command": "x" } }', 'belong under "mcpServers"'],
  ['[]', 'expected object'],
  ['{ "mcpServers": { "a": {} } }', 'expected a "command" to run, or a "url"'],
  ['{ "mcpServers": { "a": { "command": "x", "args": "-y" } } }', 'args: '],
])('%j reports its error, and other files still load', async (text, fault) => {
  const workspace = createTestWorkspace({
    '.mcp.json': text,
    '.vscode/mcp.json': '{ "servers": { "ok": { "command": "x" } } }',
  });
  const { definitions, problems } = await readDefinitions(workspace);
  expect([definitions.map(({ name }) => name), problems]).toEqual([['ok'], [expect.stringContaining(fault)]]);
  expect(problems[0]).toContain(join(workspace.folders[0], '.mcp.json'));
});

test("servers in the user's file need no approval", async () => {
  writeFiles(getConfigPath(), { 'mcp.json': JSON.stringify({ mcpServers: { mine: defineFaultyServer() } }) });
  const { names, asked, warnings } = openServers(createTestHost());
  expect([await names(), asked, warnings]).toEqual([expect.arrayContaining(['mcp__mine__pid']), [], []]);
});

test('a provider key is not passed through a variable, an input or an envFile', async () => {
  const key = 'provider-key-0123456789';
  for (const name of ['OPENAI_API_KEY', 'COPY', 'MCP_INPUT_A']) vi.stubEnv(name, key);
  const redactor = new Redactor();
  redactor.setKeys({ values: [key], envNames: ['OPENAI_API_KEY'] });
  for (const value of ['${OPENAI_API_KEY}', '${env:OPENAI_API_KEY}', '${COPY}', '${input:a}']) {
    for (const a of [
      { command: 'x', args: [value] },
      { url: 'https://a.test', headers: { a: value } },
    ]) {
      const host = createTestHost({
        files: { '.mcp.json': JSON.stringify({ servers: { a }, inputs: [{ id: 'a' }] }) },
      });
      await expect(targetOf(host, redactor)).rejects.toThrow('never given to a server');
    }
  }
  const host = createMcpHost({ a: { command: 'x', args: ['${OPENAI_API_KEY:-none}'], envFile: '.env' } });
  writeFiles(host.workspace.folders[0], { '.env': `OTHER=${key}` });
  expect(JSON.stringify(await targetOf(host, redactor))).not.toContain(key);
});

test('expansion inserts each value literally, without recursion', () => {
  const plain = fc.string().filter((text) => !/[${}]/.test(text));
  fc.assert(
    fc.property(plain, fc.string({ minLength: 1 }), plain, (around, value, fallback) => {
      const text = `${around}\${A}\${env:A}\${A:-x}\${B:-${fallback}}${around}`;
      expect(expandVariables(text, new Map(), { A: value })).toBe(around + value.repeat(3) + fallback + around);
    }),
    { seed: 13 },
  );
  expect(() => expandVariables('${NOT_SET_ANYWHERE}', new Map(), {})).toThrow('Set NOT_SET_ANYWHERE');
});
