// Small real workspaces and hosts, for tests of approvals, instructions, MCP and the web.
import { findRipgrep } from '../../extension/workspace/ripgrep';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { settingsSchema } from '../../extension/settings/schema';
import { createTempDirectory } from './isolate';

export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

export const createTestWorkspace = (files = {}) => ({
  folders: [writeFiles(createTempDirectory(), files)],
  trusted: true,
  getRipgrepPath: findRipgrep,
});

export function createTestHost({ files = {}, settings = {}, interactive = true } = {}) {
  const values = settingsSchema.parse(settings);
  const stored = new Map();
  return {
    interactive,
    stored,
    workspace: createTestWorkspace(files),
    settings: { get: () => values, set: async (key, value) => void (values[key] = value) },
    secrets: {
      get: async (name) => stored.get(name),
      set: async (name, value) => void (value === undefined ? stored.delete(name) : stored.set(name, value)),
    },
  };
}

/** Starts a loopback server that closes with the test, and returns its URL. */
export async function startHttpServer(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}
