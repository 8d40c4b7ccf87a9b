// Validates and tests a provider that the user describes in the set-up form.
import { getErrorMessage } from '../base/errors';
import { parseHttpUrl } from '../base/urls';
import type { ProviderForm, ProviderFormResult } from '../protocol/provider-form';
import type { ProviderSettings } from '../settings/schema';
import { ProviderError } from './errors';
import { PRESETS } from './presets';
import { ServerProvider } from './server-provider';
import type { ProviderHost } from './types';

/** Covers a local server that loads the model for the request. */
const CHECK_TIMEOUT_MS = 60_000;
/** The Responses API's minimum. */
const CHECK_OUTPUT_TOKENS = 16;
const ENDPOINT_SUFFIX = /\/(chat\/completions|responses|messages|models)\/*$/;

export interface CheckedProvider {
  name: string;
  settings: ProviderSettings;
  key: string | undefined;
  modelId: string;
}

/** The base URLs that `address` may mean, the likeliest first. Empty if it is not an HTTP address. */
function listBaseUrls(address: string, api: ProviderForm['api']): string[] {
  const defaultScheme = /^(localhost|127\.[\d.]+|\[::1\])(:|\/|$)/.test(address) ? 'http' : 'https';
  const url = parseHttpUrl(address.includes('://') ? address : `${defaultScheme}://${address}`);
  if (!url) return [];
  const path = url.pathname.replace(ENDPOINT_SUFFIX, '').replace(/\/+$/, '');
  return (path || api === 'anthropic' ? [path] : ['/v1', '']).map(
    (pathname) => Object.assign(url, { pathname, hash: '' }).href,
  );
}

function findNameError(name: string, { settings }: ProviderHost): string | undefined {
  if (!/^[a-z0-9][\w.-]*$/i.test(name)) return 'A name has letters, digits, dots and hyphens, and no spaces.';
  const isTaken = PRESETS.has(name) || name === 'vscode' || name in settings.get().providers;
  return isTaken ? `There is already a provider named "${name}". Choose another name.` : undefined;
}

async function testProvider(
  candidate: CheckedProvider,
  host: ProviderHost,
): Promise<CheckedProvider | ProviderFormResult> {
  const { name, settings, key } = candidate;
  const get: ProviderHost['settings']['get'] = () => ({ ...host.settings.get(), providers: { [name]: settings } });
  const provider = new ServerProvider(name, { ...host, settings: { ...host.settings, get } }, async () => key);
  const listedIds: string[] = await provider.listModels().then(
    (models) => models.map(({ id }) => id),
    (error: unknown) => {
      // Many gateways have no model list, or restrict it. The model request then decides.
      if (candidate.modelId) return [];
      throw error;
    },
  );
  const modelId = candidate.modelId || (listedIds.length === 1 ? listedIds[0] : undefined);
  if (!modelId) {
    return listedIds.length
      ? { status: 'choose', models: listedIds }
      : { status: 'failed', message: 'The server lists no models. Enter the id of one.' };
  }
  await provider.stream(
    {
      model: await provider.describe(modelId),
      system: '',
      tools: [],
      webSearch: false,
      messages: [{ role: 'user', text: 'Reply OK.' }],
      cacheBreakpoints: [],
      cacheKey: 'check',
      maxOutputTokens: CHECK_OUTPUT_TOKENS,
    },
    AbortSignal.timeout(CHECK_TIMEOUT_MS),
    () => {},
  );
  const models = listedIds.includes(modelId) ? undefined : { [modelId]: {} };
  return { ...candidate, modelId, settings: { ...settings, ...(models && { models }) } };
}

/** Replaces the remedies that refer to settings and commands with ones that refer to the form. */
function describeFailure(error: unknown, { key, modelId }: CheckedProvider): string {
  if (!(error instanceof ProviderError)) return `${getErrorMessage(error)}.`.replace(/\.\.$/, '.');
  if (error.kind === 'key') return key ? 'The server did not accept the API key.' : 'The server needs an API key.';
  if (error.kind !== 'model') return error.message;
  return modelId
    ? `The server has no model "${modelId}" at this address. Check the address, the API and the model.`
    : 'The server has no model list at this address. Check the address, or enter the id of a model.';
}

/** Sends one short request to the provider in `form`, and saves nothing. */
export async function checkCustomProvider(
  form: ProviderForm,
  host: ProviderHost,
): Promise<CheckedProvider | ProviderFormResult> {
  const [name, key, modelId] = [form.name.trim(), form.key.trim() || undefined, form.model.trim()];
  const nameError = findNameError(name, host);
  if (nameError) return { status: 'failed', message: nameError };
  if (/[^!-~]/.test(key ?? '')) return { status: 'failed', message: 'A key has no spaces or accents. Copy it again.' };
  let message = 'An address starts with http:// or https://, and has no spaces.';
  for (const baseUrl of listBaseUrls(form.address.trim(), form.api)) {
    const candidate = { name, key, modelId, settings: { api: form.api, baseUrl } };
    try {
      return await testProvider(candidate, host);
    } catch (error) {
      message = describeFailure(error, candidate);
      // Only a 404 suggests another base URL.
      if (!(error instanceof ProviderError) || error.kind !== 'model') break;
    }
  }
  return { status: 'failed', message };
}
