import { getErrorMessage } from '../base/errors';
import { ProviderError } from './errors';
import { findKeyMismatch } from './key-issuer';
import { resolveServerConfig } from './presets';
import { ServerProvider } from './server-provider';
import type { ProviderHost } from './types';

const CHECK_TIMEOUT_MS = 10_000;

export type KeyCheck = { status: 'accepted' } | { status: 'rejected' | 'unverified'; reason: string };

/** Tests `key` with a free request to the provider `name`, without storing it. */
export async function checkKey(name: string, key: string, host: ProviderHost): Promise<KeyCheck> {
  const config = resolveServerConfig(name, host);
  const mismatch = findKeyMismatch(key, config, true);
  if (mismatch) return { status: 'rejected', reason: mismatch };
  if (config.kind === 'cloud')
    return { status: 'unverified', reason: `${config.label} has no free request. /doctor checks the key.` };
  const provider = new ServerProvider(name, host, async () => key);
  try {
    // OpenRouter lists its models without authentication.
    await (name === 'openrouter' ? provider.quota(AbortSignal.timeout(CHECK_TIMEOUT_MS)) : provider.listModels());
    return { status: 'accepted' };
  } catch (error) {
    const reason = getErrorMessage(error).replaceAll(key, '[key]');
    // A restricted key can be valid for requests and still lack the scope to list models.
    const isRejected = error instanceof ProviderError && error.kind === 'key' && !/scope/i.test(reason);
    if (isRejected) return { status: 'rejected', reason: `${config.label} did not accept this key.` };
    return { status: 'unverified', reason };
  }
}
