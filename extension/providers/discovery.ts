// Fetches model metadata from a server.
import type { ModelCapabilities } from '@anthropic-ai/sdk/resources/models';
import { EFFORTS } from '../settings/schema';
import type { ModelMetadata } from './catalog';
import type { Endpoint } from './endpoint';
import { isLoopback } from './http';
import type { Prices, Rates } from './types';

/** Bounds pagination for servers that always return `has_more`. */
const MAX_PAGE_COUNT = 50;

/** `unloaded`: the server will choose the model's window when it loads it. */
export type ModelMetadataById = Map<string, ModelMetadata & { unloaded?: true }>;

type Pricing = Partial<
  Record<'prompt' | 'completion' | 'input_cache_read' | 'input_cache_write' | 'input_cache_write_1h', string>
>;

/** An entry of `/models`, with the fields that each kind of server adds. */
interface ModelListEntry {
  id?: string;
  name?: string;
  display_name?: string;
  // Anthropic
  max_input_tokens?: number;
  max_tokens?: number;
  capabilities?: Partial<ModelCapabilities> | null;
  // OpenRouter
  context_length?: number;
  top_provider?: { max_completion_tokens?: number };
  pricing?: Pricing & { overrides?: (Pricing & { min_prompt_tokens?: number })[] };
  architecture?: { input_modalities?: string[] };
  supported_parameters?: string[];
  // vLLM
  max_model_len?: number;
  // ChatGPT
  slug?: string;
  visibility?: string;
  context_window?: number;
}

interface ModelListPage {
  data?: ModelListEntry[];
  models?: ModelListEntry[];
  has_more?: boolean;
}

function parseRates(pricing: Pricing): Rates {
  const toPerMillion = (perToken = pricing.prompt): number => Number((Number(perToken) * 1e6).toFixed(6));
  return {
    input: toPerMillion(),
    output: toPerMillion(pricing.completion),
    cacheRead: toPerMillion(pricing.input_cache_read),
    cacheWrite: toPerMillion(pricing.input_cache_write),
    cacheWriteLong: toPerMillion(pricing.input_cache_write_1h ?? pricing.input_cache_write),
  };
}

function parsePrices({ pricing }: ModelListEntry): Prices | undefined {
  // A router model, whose price varies by request, reports -1.
  if (!pricing || !(Number(pricing.prompt) >= 0)) return undefined;
  const tier = pricing.overrides?.find(({ min_prompt_tokens }) => min_prompt_tokens);
  return {
    ...parseRates(pricing),
    tier: tier && { ...parseRates({ ...pricing, ...tier }), above: tier.min_prompt_tokens! },
  };
}

function parseModelMetadata(entry: ModelListEntry): ModelMetadata {
  const { thinking, effort, image_input, server_tools } = entry.capabilities ?? {};
  const metadata: ModelMetadata = {
    name: entry.display_name ?? entry.name,
    window: entry.max_input_tokens || entry.context_length || entry.max_model_len || entry.context_window || undefined,
    maxOutput: entry.max_tokens || entry.top_provider?.max_completion_tokens || undefined,
    prices: parsePrices(entry),
    images: image_input?.supported ?? entry.architecture?.input_modalities?.includes('image'),
    webSearch: server_tools?.web_search?.supported,
  };
  if (thinking?.supported) metadata.thinkingControl = thinking.types.adaptive.supported ? 'adaptive' : 'budget';
  if (effort?.supported) metadata.efforts = EFFORTS.filter((level) => effort[level]?.supported);
  else if (thinking?.supported || entry.supported_parameters?.includes('reasoning'))
    metadata.efforts = ['low', 'medium', 'high'];
  return metadata;
}

async function fetchModelList(endpoint: Endpoint, signal: AbortSignal): Promise<ModelMetadataById> {
  const reports: ModelMetadataById = new Map();
  const cursor = endpoint.config.api === 'anthropic' ? 'after_id' : 'after';
  for (let page = 0, query = ''; page < MAX_PAGE_COUNT; page++) {
    const { data, models, has_more } = await endpoint.getJson<ModelListPage>(`models${query}`, signal);
    const entries = data ?? models ?? [];
    for (const entry of entries) {
      const id = entry.id ?? entry.slug;
      const unusable =
        entry.supported_parameters?.includes('tools') === false || (entry.visibility ?? 'list') !== 'list';
      // Gemini lists ids with a `models/` prefix that requests omit.
      if (id && !unusable) reports.set(id.replace(/^models\/(?=gem)/, ''), parseModelMetadata(entry));
    }
    if (!has_more || !entries.length) break;
    query = `?${cursor}=${encodeURIComponent(entries.at(-1)!.id!)}`;
  }
  return reports;
}

/** Wildcard model id: llama.cpp serves its single model for any requested id. */
export const ANY_MODEL = '*';

type Probe = (get: <Body>(path: string) => Promise<Body>) => Promise<[id: string, facts: ModelMetadata][]>;

/** Probes for servers that report the context window outside `/models`. */
const PROBES: Record<string, Probe> = {
  async llamacpp(get) {
    const props = await get<{ default_generation_settings: { n_ctx: number }; modalities?: { vision: boolean } }>(
      '../props',
    );
    return [
      [ANY_MODEL, { window: props.default_generation_settings.n_ctx || undefined, images: props.modalities?.vision }],
    ];
  },
  // Only a loaded model has an effective context window. Its training window is often much larger.
  async ollama(get) {
    const { models } = await get<{ models: { name: string; context_length?: number }[] }>('../api/ps');
    return models.map(({ name, context_length }) => [name, { window: context_length }]);
  },
  async lmstudio(get) {
    type Instance = { id: string; config: { context_length: number } };
    const { models } = await get<{
      models: { key: string; loaded_instances: Instance[]; capabilities?: { vision: boolean } }[];
    }>('../api/v1/models');
    return models.flatMap(({ key, loaded_instances, capabilities }) =>
      loaded_instances.flatMap(({ id, config }) =>
        [key, id].map((name): [string, ModelMetadata] => [
          name,
          { window: config.context_length, images: capabilities?.vision },
        ]),
      ),
    );
  },
  async litellm(get) {
    type Info = { max_input_tokens?: number; max_output_tokens?: number };
    const { data } = await get<{ data: { model_name: string; model_info: Info }[] }>('model/info');
    return data.map(({ model_name, model_info }) => [
      model_name,
      { window: model_info.max_input_tokens, maxOutput: model_info.max_output_tokens },
    ]);
  },
};

const ON_DEMAND_PROBES = [PROBES.ollama, PROBES.lmstudio];

export async function discoverModels(endpoint: Endpoint, signal: AbortSignal): Promise<ModelMetadataById> {
  const reports = await fetchModelList(endpoint, signal);
  const { name, api, kind } = endpoint.config;
  if (kind !== 'local' && (api !== 'chat' || [...reports.values()].some(({ window }) => window))) return reports;
  // A custom provider on a loopback address may be any local server; a remote one may be a LiteLLM gateway.
  const probes =
    kind === 'local' ? [PROBES[name]] : isLoopback(endpoint.root) ? Object.values(PROBES) : [PROBES.litellm];
  // A probe fails on an older or different server, which leaves the context window unknown.
  const probeResults = await Promise.all(
    probes.map((probe) => probe?.((path) => endpoint.getJson(path, signal)).catch(() => undefined)),
  );
  for (const [id, metadata] of probeResults.flatMap((entries) => entries ?? []))
    reports.set(id, { ...reports.get(id), ...metadata });
  if (probes.some((probe, index) => probeResults[index] && ON_DEMAND_PROBES.includes(probe))) {
    for (const metadata of reports.values()) if (!metadata.window) metadata.unloaded = true;
  }
  return reports;
}
