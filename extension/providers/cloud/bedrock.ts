import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk/client';
import { fromEnv, fromNodeProviderChain } from '@aws-sdk/credential-providers';
import { getProxyAgent } from '../http';
import { resolveApiRoot, type ServerConfig } from '../presets';
import { stripApiVersion } from '../wire';
import type { OpenCloudSession } from './types';

/** Older models, and possibly the one behind an ARN, reject the SDK's default API version. */
const MIN_CURRENT_API_MODEL_VERSION = 4.7;
const LEGACY_API_VERSION = 'bedrock-2023-05-31';

function needsLegacyApi(modelId: string): boolean {
  const [, major, minor = 0] = /claude-[a-z]+-(\d)(?:-(\d)\b)?/.exec(modelId) ?? [];
  return !(Number(`${major}.${minor}`) >= MIN_CURRENT_API_MODEL_VERSION);
}

async function resolveCredentials(config: ServerConfig): ReturnType<ReturnType<typeof fromEnv>> {
  const { profile, region } = config;
  // As in the AWS CLI, keys in the environment take precedence over AWS_PROFILE.
  if (!profile && process.env.AWS_ACCESS_KEY_ID && process.env.AWS_SECRET_ACCESS_KEY) return fromEnv()();
  const httpsAgent = await getProxyAgent(resolveApiRoot(config));
  return fromNodeProviderChain({
    profile,
    // Rereads the files, which `aws sso login` may have changed.
    ignoreCache: true,
    clientConfig: httpsAgent && { requestHandler: { httpsAgent } },
    parentClientConfig: { region },
  })();
}

export const openSession: OpenCloudSession = async (config, key) => {
  const credentials = key ? undefined : await resolveCredentials(config);
  return {
    secrets: [credentials?.secretAccessKey, credentials?.sessionToken].flatMap((secret) => secret ?? []),
    expiresAt: credentials?.expiration?.getTime(),
    getHeaders: (modelId) => ({
      ...(key && { authorization: `Bearer ${key}` }),
      ...(needsLegacyApi(modelId) && { 'anthropic-version': LEGACY_API_VERSION }),
    }),
    listUnsupportedFields: (modelId) => (needsLegacyApi(modelId) ? ['eager_input_streaming'] : []),
    createClient: (options) =>
      new AnthropicBedrock({
        ...options,
        baseURL: stripApiVersion(options.baseURL),
        awsRegion: config.region,
        apiKey: key ?? null,
        providerChainResolver: credentials && (async () => async () => credentials),
      }),
  };
};
