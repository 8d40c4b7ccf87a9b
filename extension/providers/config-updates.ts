// Which changes of effort and tools a model accepts inside the conversation, where they leave the cached prefix valid.
import type { ServerConfig } from './presets';
import type { ConfigChange } from './types';

const TOOL_CHANGES: ConfigChange[] = ['addTools', 'removeTools'];
/** The first version of each Claude family that accepts tool changes, and effort changes, in a system message. */
const MIN_CLAUDE_VERSIONS: Record<string, { tools: number; effort: number }> = {
  opus: { tools: 4.8, effort: 5 },
  fable: { tools: 5, effort: 5.1 },
  sonnet: { tools: 5.5, effort: 5.5 },
  haiku: { tools: 5.5, effort: 5.5 },
};
const MIN_GPT_VERSION = 6;

/** Returns `undefined` if model `id` accepts no change, or if the server is not a vendor's own API. */
export function listAcceptedChanges({ api, kind, vendor }: ServerConfig, id: string): ConfigChange[] | undefined {
  if (!vendor) return undefined;
  if (api === 'responses') {
    if (!(Number(/^gpt-(\d+)/.exec(id)?.[1]) >= MIN_GPT_VERSION)) return undefined;
    // The ChatGPT sign-in has `additional_tools`, but no `configuration_update`.
    return kind === 'sign-in' ? ['addTools'] : ['effort', ...TOOL_CHANGES];
  }
  const [, family = '', major, minor = 0] = /^claude-([a-z]+)-(\d)(?:-(\d)\b)?/.exec(id) ?? [];
  const minVersions = MIN_CLAUDE_VERSIONS[family];
  const version = Number(`${major}.${minor}`);
  if (api !== 'anthropic' || !minVersions || version < minVersions.tools) return undefined;
  return version < minVersions.effort ? TOOL_CHANGES : ['effort', ...TOOL_CHANGES];
}
