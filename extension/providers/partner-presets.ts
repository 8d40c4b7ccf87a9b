// Presets whose names users may already have given to providers of their own.
import type { ProviderSettings } from '../settings/schema';
import { listCatalogIds } from './catalog';
import type { Preset } from './preset-type';

/** Bedrock and Vertex AI charge this multiple of the list price outside their global endpoints. */
const REGIONAL_PRICE_FACTOR = 1.1;

/** Models whose platform ids have a date or revision. */
const VERSIONED_IDS: Record<string, { bedrock: string; vertex: string } | undefined> = {
  'claude-haiku-4-5': { bedrock: '-20251001-v1:0', vertex: '@20251001' },
  'claude-opus-4-5': { bedrock: '-20251101-v1:0', vertex: '@20251101' },
  'claude-opus-4-6': { bedrock: '-v1', vertex: '' },
};

const listClaudeIds = (platform: 'bedrock' | 'vertex'): string[] =>
  listCatalogIds('anthropic').map((id) => id + (VERSIONED_IDS[id]?.[platform] ?? ''));

const readVariable = (...names: string[]): string | undefined =>
  names.map((name) => process.env[name]?.trim()).find(Boolean);

function getVertexHost(region: string): string {
  if (region === 'global') return 'aiplatform.googleapis.com';
  return ['us', 'eu'].includes(region)
    ? `aiplatform.${region}.rep.googleapis.com`
    : `${region}-aiplatform.googleapis.com`;
}

function getAzureBaseUrl({ resource }: ProviderSettings): string {
  if (resource) return `https://${resource}.openai.azure.com/openai/v1`;
  const endpoint = readVariable('AZURE_OPENAI_ENDPOINT');
  // The portal shows the endpoint both bare and with a deployment's path and query.
  return endpoint ? `${endpoint.replace(/\/openai([/?].*)?$|\/+$/, '')}/openai/v1` : '';
}

export const PARTNER_PRESETS: Record<string, Preset> = {
  bedrock: {
    label: 'Amazon Bedrock',
    kind: 'cloud',
    api: 'anthropic',
    baseUrl: '',
    baseUrlEnv: 'ANTHROPIC_BEDROCK_BASE_URL',
    apiKeyEnv: 'AWS_BEARER_TOKEN_BEDROCK',
    credentialVariables: { secret: ['AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'], related: ['AWS_ACCESS_KEY_ID'] },
    credentialAdvice:
      'Run `aws sso login` or `aws configure`, name a profile in `providers.bedrock.profile`, or set AWS_BEARER_TOKEN_BEDROCK. The identity needs bedrock:InvokeModelWithResponseStream and access to the model.',
    defaultModel: 'global.anthropic.claude-sonnet-5-6',
    listIds: () => listClaudeIds('bedrock').map((id) => `global.anthropic.${id}`),
    // Keeps the inference profile's geography, which may be a data residency requirement.
    getSmallModel: (id) => /^(?:global|us|eu)\.anthropic\./.exec(id)?.[0].concat('claude-haiku-5-5'),
    getPriceFactor: (id) => (/(^|\/)global\./.test(id) ? 1 : REGIONAL_PRICE_FACTOR),
    resolveLocation({ region = readVariable('AWS_REGION', 'AWS_DEFAULT_REGION') ?? 'us-east-1' }) {
      return { region, baseUrl: `https://bedrock-runtime.${region}.amazonaws.com` };
    },
  },
  vertex: {
    label: 'Google Vertex AI',
    kind: 'cloud',
    api: 'anthropic',
    baseUrl: '',
    baseUrlEnv: 'ANTHROPIC_VERTEX_BASE_URL',
    credentialAdvice:
      'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS. The account needs the Vertex AI User role, and the model must be enabled in Model Garden.',
    defaultModel: 'claude-sonnet-5-6',
    listIds: () => listClaudeIds('vertex'),
    getPriceFactor: (_, region) => (region === 'global' ? 1 : REGIONAL_PRICE_FACTOR),
    resolveLocation({
      region = readVariable('CLOUD_ML_REGION') ?? 'global',
      project = readVariable('ANTHROPIC_VERTEX_PROJECT_ID', 'GOOGLE_CLOUD_PROJECT'),
    }) {
      return { region, project, baseUrl: `https://${getVertexHost(region)}/v1` };
    },
  },
  foundry: {
    label: 'Microsoft Foundry',
    kind: 'cloud',
    api: 'anthropic',
    baseUrl: '',
    baseUrlEnv: 'ANTHROPIC_FOUNDRY_BASE_URL',
    apiKeyEnv: 'ANTHROPIC_FOUNDRY_API_KEY',
    credentialVariables: {
      secret: ['AZURE_CLIENT_SECRET', 'AZURE_CLIENT_CERTIFICATE_PASSWORD', 'AZURE_PASSWORD'],
      related: [],
    },
    credentialAdvice:
      'Run `az login` with an account that has access to the resource, or set ANTHROPIC_FOUNDRY_API_KEY.',
    locationAdvice: 'Set `providers.foundry.resource` or ANTHROPIC_FOUNDRY_RESOURCE to the name of the resource.',
    defaultModel: 'claude-sonnet-5-6',
    listIds: () => listCatalogIds('anthropic'),
    resolveLocation({ resource = readVariable('ANTHROPIC_FOUNDRY_RESOURCE') }) {
      return { baseUrl: resource ? `https://${resource}.services.ai.azure.com/anthropic` : '' };
    },
  },
  azure: {
    label: 'Azure OpenAI',
    kind: 'key',
    api: 'responses',
    baseUrl: '',
    apiKeyEnv: 'AZURE_OPENAI_API_KEY',
    locationAdvice: 'Set `providers.azure.resource` to the name of the resource, or set AZURE_OPENAI_ENDPOINT.',
    lacksCacheDiagnostics: true,
    // Its `/models` lists every base model, not the deployments.
    listIds: () => listCatalogIds('openai'),
    resolveLocation: (configured) => ({ baseUrl: getAzureBaseUrl(configured) }),
  },
  gemini: {
    label: 'Google Gemini',
    kind: 'key',
    api: 'chat',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    apiKeyEnv: 'GEMINI_API_KEY',
    vendor: 'google',
    defaultModel: 'gemini-3.8-flash',
    smallModel: 'gemini-3.5-flash-lite',
  },
  deepseek: {
    label: 'DeepSeek',
    kind: 'key',
    api: 'chat',
    baseUrl: 'https://api.deepseek.com',
    apiKeyEnv: 'DEEPSEEK_API_KEY',
    vendor: 'deepseek',
    defaultModel: 'deepseek-v4-pro',
    smallModel: 'deepseek-flash',
  },
};
