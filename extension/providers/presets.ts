import { UserError } from '../base/errors';
import { parseHttpUrl } from '../base/urls';
import type { ProviderSettings } from '../settings/schema';
import { PARTNER_PRESETS } from './partner-presets';
import type { Preset } from './preset-type';
import type { ProviderHost } from './types';

/** In the search order for the default model. */
export const PRESETS = new Map<string, Preset>(
  Object.entries({
    anthropic: {
      label: 'Anthropic',
      kind: 'key',
      api: 'anthropic',
      baseUrl: 'https://api.anthropic.com',
      baseUrlEnv: 'ANTHROPIC_BASE_URL',
      apiKeyEnv: 'ANTHROPIC_API_KEY',
      vendor: 'anthropic',
      defaultModel: 'claude-sonnet-5-6',
      smallModel: 'claude-haiku-5-5',
    },
    openai: {
      label: 'OpenAI',
      kind: 'key',
      api: 'responses',
      baseUrl: 'https://api.openai.com/v1',
      baseUrlEnv: 'OPENAI_BASE_URL',
      apiKeyEnv: 'OPENAI_API_KEY',
      vendor: 'openai',
      defaultModel: 'gpt-6.2-sol',
      smallModel: 'gpt-6-luna',
    },
    openrouter: {
      label: 'OpenRouter',
      kind: 'key',
      api: 'chat',
      baseUrl: 'https://openrouter.ai/api/v1',
      apiKeyEnv: 'OPENROUTER_API_KEY',
      defaultModel: 'anthropic/claude-sonnet-5.6',
      smallModel: 'anthropic/claude-haiku-5.5',
    },
    chatgpt: {
      label: 'ChatGPT',
      kind: 'sign-in',
      api: 'responses',
      baseUrl: 'https://api.openai.com/v1',
      vendor: 'openai',
      defaultModel: 'gpt-6.2-sol',
      smallModel: 'gpt-6-luna',
    },
    ollama: { label: 'Ollama', kind: 'local', api: 'chat', baseUrl: 'http://127.0.0.1:11434/v1' },
    llamacpp: { label: 'llama.cpp', kind: 'local', api: 'chat', baseUrl: 'http://127.0.0.1:8080/v1' },
    lmstudio: { label: 'LM Studio', kind: 'local', api: 'chat', baseUrl: 'http://127.0.0.1:1234/v1' },
    vllm: { label: 'vLLM', kind: 'local', api: 'chat', baseUrl: 'http://127.0.0.1:8000/v1' },
    ...PARTNER_PRESETS,
  } satisfies Record<string, Preset>),
);

/** A preset merged with the user's settings, or a custom provider. */
export type ServerConfig = Preset & Omit<ProviderSettings, keyof Preset> & { name: string; needsKey: boolean };

/** An entry with its own `baseUrl` or `api` replaces a partner preset of that name, instead of changing it. */
function findPreset(name: string, configured: ProviderSettings | undefined): Preset | undefined {
  const isReplaced = Object.hasOwn(PARTNER_PRESETS, name) && Boolean(configured?.baseUrl || configured?.api);
  return isReplaced ? undefined : PRESETS.get(name);
}

/** Does not validate `baseUrl`, so that one invalid provider does not disable the others. */
export function resolveServerConfig(name: string, host: ProviderHost): ServerConfig {
  const configured = host.settings.get().providers[name];
  const preset = findPreset(name, configured);
  const location = preset?.resolveLocation?.(configured ?? {});
  const fromFlag = host.baseUrl?.provider === name ? host.baseUrl.url : undefined;
  const fromEnv = preset?.baseUrlEnv && process.env[preset.baseUrlEnv];
  return {
    label: name,
    kind: 'key',
    api: 'chat',
    ...preset,
    ...configured,
    ...location,
    name,
    baseUrl: fromFlag || configured?.baseUrl || fromEnv || location?.baseUrl || preset?.baseUrl || '',
    // A gateway in front of a preset may take its credentials from headers instead.
    needsKey: Boolean(configured?.apiKeyEnv || (preset?.kind === 'key' && preset.apiKeyEnv && !configured?.headers)),
  };
}

/** Returns the base URL including the API version, without a trailing slash. */
export function resolveApiRoot(config: ServerConfig): URL {
  const { name, label, baseUrl, baseUrlEnv, api, kind, locationAdvice } = config;
  if (!baseUrl && locationAdvice) throw new UserError('missing_base_url', `${label} has no address. ${locationAdvice}`);
  const url = parseHttpUrl(baseUrl);
  if (!url) {
    const sources = `\`providers.${name}.baseUrl\`${baseUrlEnv ? `, ${baseUrlEnv}` : ''} or --base-url`;
    throw new UserError(
      'invalid_base_url',
      `The provider "${name}" needs a base URL that starts with http:// or https://. Check ${sources}.`,
    );
  }
  const path = url.pathname.replace(/\/+$/, '');
  const lacksVersion = api === 'anthropic' ? !path.endsWith('/v1') : kind === 'local' && !path;
  url.pathname = lacksVersion ? `${path}/v1` : path;
  return url;
}
