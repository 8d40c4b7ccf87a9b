import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { loadInventory } from '../../../extension/agent/config-inventory';
import { Redactor } from '../../../extension/base/redaction';
import { describeLaunch, readDefinitions } from '../../../extension/tools/mcp/config';
import { resolveTarget } from '../../../extension/tools/mcp/variables';
import { isProtectedPath } from '../../../extension/workspace/paths';
import { createTestHost, writeFiles } from '../../support/fixtures';

const formatConfig = (mcpServers) => JSON.stringify({ mcpServers });

test("Cursor's files have the lowest precedence, need approval, expand variables and are inventoried", async () => {
  const shared = { url: 'http://127.0.0.1/mcp', auth: 'ignored' };
  const local = { command: 'run', args: ['${workspaceFolderBasename}${/}a', '${userHome}', '${env:HOME}'] };
  const host = createTestHost({
    files: {
      '.mcp.json': formatConfig({ shared }),
      '.vscode/mcp.json': '{',
      '.cursor/mcp.json': formatConfig({ shared }),
    },
  });
  const [directory] = host.workspace.folders;
  writeFiles(homedir(), { '.cursor/mcp.json': formatConfig({ local }) });
  const { definitions } = await readDefinitions(host.workspace);
  expect(definitions).toMatchObject([{ name: 'local', needsApproval: true }, { name: 'shared' }]);
  expect((await resolveTarget(host, definitions[0], new Redactor())).args).toEqual([
    join(basename(directory), 'a'),
    homedir(),
    homedir(),
  ]);
  // Stored approvals are keyed by this text.
  expect(describeLaunch(definitions[1])).toBe(`http://127.0.0.1/mcp\nfrom ${join(directory, '.mcp.json')}`);
  expect(await loadInventory(host.workspace)).toMatchObject([
    { status: 'loaded', detail: 'MCP servers: shared' },
    { status: 'unsupported' },
    { status: 'shadowed', path: join(directory, '.cursor/mcp.json') },
    { status: 'loaded', detail: 'MCP servers: local' },
  ]);
  expect(isProtectedPath('.cursor/mcp.json')).toBe(true);
});

test("a server that Claude Code's settings disable is not defined", async () => {
  const { workspace } = createTestHost({
    files: {
      '.mcp.json': formatConfig({ enabled: { command: 'run' }, rejected: { command: 'run' } }),
      '.claude/settings.local.json': JSON.stringify({ disabledMcpjsonServers: ['rejected'] }),
    },
  });
  expect((await readDefinitions(workspace)).definitions).toMatchObject([{ name: 'enabled' }]);
  expect((await loadInventory(workspace)).map(({ detail }) => detail)).toEqual([
    'deny and ask rules',
    'MCP servers: enabled, rejected (disabled)',
  ]);
});
