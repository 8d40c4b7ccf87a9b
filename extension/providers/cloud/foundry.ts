import { AnthropicFoundry } from '@anthropic-ai/foundry-sdk';
import { stripApiVersion } from '../wire';
import type { OpenCloudSession } from './types';

const SCOPE = 'https://ai.azure.com/.default';

async function fetchEntraToken(): Promise<{ token: string; expiresOnTimestamp?: number }> {
  const { DefaultAzureCredential } = await import('@azure/identity');
  return new DefaultAzureCredential().getToken(SCOPE);
}

export const openSession: OpenCloudSession = async (_, key) => {
  const { token, expiresOnTimestamp } = key ? { token: key } : await fetchEntraToken();
  return {
    secrets: [token],
    expiresAt: expiresOnTimestamp,
    getHeaders: (): Record<string, string> => (key ? { 'x-api-key': key } : { authorization: `Bearer ${token}` }),
    createClient: (options) =>
      new AnthropicFoundry({ ...options, baseURL: stripApiVersion(options.baseURL), resource: null, apiKey: token }),
  };
};
