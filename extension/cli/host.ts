import type { Host } from '../agent/types';
import { createFileSecretStore, FileSettings } from '../settings/file-store';
import type { Settings, SettingsStore } from '../settings/schema';
import { findRipgrep } from '../workspace/ripgrep';
import { probeSandbox } from '../workspace/sandbox/probe';
import type { OneShotOptions } from './arguments';
import { printToStderr } from './terminal';

/**
 * `--model` overrides the `model` setting instead of appending an event, so that a report command creates no session.
 */
function createSettingsStore(model: string | undefined): SettingsStore {
  const saved = new FileSettings();
  if (!model) return saved;
  // Each step reads the settings many times, so they are copied only when the file has changed.
  let cache: { source: Settings; settings: Settings } | undefined;
  const getSettings = (): Settings => {
    const source = saved.get();
    if (source !== cache?.source) cache = { source, settings: { ...source, model } };
    return cache.settings;
  };
  return { get: getSettings, set: (key, value) => saved.set(key, value) };
}

/**
 * Reads the OAuth redirect URL from the terminal, for SSH sessions in which the browser cannot reach the loopback
 * server.
 */
async function askForAddress(prompt: string, signal: AbortSignal): Promise<string | undefined> {
  if (!process.stdin.isTTY) return undefined;
  printToStderr(prompt);
  const lines = (await import('node:readline')).createInterface({ input: process.stdin, terminal: false, signal });
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value;
}

export function createHost({ model, baseUrl }: OneShotOptions): Host {
  const settings = createSettingsStore(model);
  return {
    // The working directory is trusted because the user ran the command there; its files still cannot grant approvals.
    workspace: {
      folders: [process.cwd()],
      trusted: true,
      getRipgrepPath: () => findRipgrep(),
      probeSandbox,
      getEncodings: () => ({ fallback: settings.get().fallbackEncoding }),
    },
    settings,
    secrets: createFileSecretStore(),
    baseUrl,
    interactive: false,
    isFocused: () => false,
    openUrl: async (url) => printToStderr(`Open this address in a browser to sign in:\n${url}`),
    askForAddress,
  };
}
