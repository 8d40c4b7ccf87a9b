// Identifies an API key's vendor by its prefix, so that the key is not sent to a different vendor.
import type { ServerConfig } from './presets';

const ISSUERS = [
  { label: 'Anthropic', domain: 'anthropic.com', prefix: /^sk-ant-/ },
  { label: 'OpenRouter', domain: 'openrouter.ai', prefix: /^sk-or-/ },
  { label: 'OpenAI', domain: 'openai.com', prefix: /^sk-(?:(?:proj|svcacct|admin)-|\w{20}T3BlbkFJ)/ },
  { label: 'Google', domain: 'googleapis.com', prefix: /^AIza/ },
  { label: 'Groq', domain: 'groq.com', prefix: /^gsk_/ },
  { label: 'xAI', domain: 'x.ai', prefix: /^xai-/ },
];

/**
 * Describes why `key` must not be sent to `config.baseUrl`, or returns `undefined`. A gateway may accept any vendor's
 * key, so an unknown host is checked only with `checkLabel`, which compares the key with the provider that was chosen.
 */
export function findKeyMismatch(key: string, { baseUrl, label }: ServerConfig, checkLabel = false): string | undefined {
  const hostname = URL.canParse(baseUrl) ? new URL(baseUrl).hostname : '';
  const hostVendor = ISSUERS.find(({ domain }) => `.${hostname}`.endsWith(`.${domain}`));
  const recipient = hostVendor ?? (checkLabel ? ISSUERS.find((vendor) => vendor.label === label) : undefined);
  const issuer = ISSUERS.find(({ prefix }) => prefix.test(key));
  if (!recipient || issuer === recipient) return undefined;
  if (issuer) return `This key is from ${issuer.label}, so it is not sent to ${recipient.label}.`;
  // Several vendors issue plain `sk-` keys, and OpenAI's older keys are among them.
  const isForeignFormat = checkLabel && hostVendor && hostVendor.label !== 'OpenAI' && key.startsWith('sk-');
  return isForeignFormat ? `This key does not have ${recipient.label}'s prefix, so it is not sent there.` : undefined;
}
