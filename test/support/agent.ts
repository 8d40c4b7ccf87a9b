// Starts a real agent, with real tools, on the fake provider. All resources are released when the test ends.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createAgent, createServices } from '../../extension/agent/agent';
import type { Host, LiveEvent } from '../../extension/agent/types';
import { createSession, openSession } from '../../extension/session/store';
import { type Settings, settingsSchema } from '../../extension/settings/schema';
import { findRipgrep } from '../../extension/workspace/ripgrep';
import { type FakeOptions, startFakeProvider } from '../fake-provider';
import { createTempDirectory } from './isolate';

export const MODELS = {
  anthropic: 'anthropic/claude-sonnet-5-6',
  responses: 'openai/gpt-6.2-sol',
  chat: 'gateway/some-model',
};

interface Options {
  settings?: Partial<Settings>;
  api?: keyof typeof MODELS;
  /** If true, approvals wait for a response. If false, `approvals` defaults to `allowAll`. */
  interactive?: boolean;
  files?: Record<string, string>;
  fake?: FakeOptions;
}

export async function startAgent({
  settings,
  api = 'anthropic',
  interactive = false,
  files = {},
  fake: fakeOptions,
}: Options = {}) {
  const fake = await startFakeProvider(fakeOptions);
  const directory = createTempDirectory();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text);
  }
  Object.assign(process.env, {
    ANTHROPIC_API_KEY: 'test-anthropic-key-0123456789',
    ANTHROPIC_BASE_URL: fake.url,
    OPENAI_API_KEY: 'test-openai-key-0123456789',
    OPENAI_BASE_URL: `${fake.url}/v1`,
  });

  let values = settingsSchema.parse({
    model: MODELS[api],
    approvals: interactive ? 'ask' : 'allowAll',
    providers: { gateway: { baseUrl: `${fake.url}/v1` } },
    ...settings,
  });
  const secrets = new Map<string, string | undefined>();
  const host: Host = {
    workspace: { folders: [directory], trusted: true, getRipgrepPath: () => findRipgrep() },
    settings: {
      get: () => values,
      set: async (key, value) => void (values = settingsSchema.parse({ ...values, [key]: value })),
    },
    secrets: { get: async (name) => secrets.get(name), set: async (name, value) => void secrets.set(name, value) },
    interactive,
    isFocused: () => false,
    openUrl: async () => {},
  };

  const liveEvents: LiveEvent[] = [];
  const openAgent = (log = createSession([directory])) => {
    const agent = createAgent(createServices(host), log);
    agent.subscribe((event) => liveEvents.push(event));
    onTestFinished(async () => {
      await agent.close();
      await agent.services.mcp.close();
    });
    return agent;
  };
  onTestFinished(fake.close);
  const agent = openAgent();
  /** Reopens the session from disk, as a new process would. */
  const restart = () => openAgent(openSession(agent.log.id));
  return { agent, fake, host, directory, live: liveEvents, restart };
}
