import type { FakeOptions, Json } from './types';

export interface ClaudeModel {
  window: number;
  maxOutput: number;
  minCacheable: number;
  /** Thinking signatures are bound to the preceding history. */
  binds?: boolean;
  /** Supports a thinking budget but no effort parameter. */
  manual?: boolean;
  alwaysThinks?: boolean;
  rejectsForcedTools?: boolean;
  systemMessages?: boolean;
}

const older = { window: 1_000_000, maxOutput: 128_000, minCacheable: 1_024 };
const binding = { ...older, minCacheable: 512, binds: true, systemMessages: true };
const newest = { ...binding, alwaysThinks: true, rejectsForcedTools: true };

const CLAUDE: Record<string, ClaudeModel> = {
  'claude-fable-5-2': newest,
  'claude-opus-5-6': newest,
  'claude-sonnet-5-6': newest,
  'claude-fable-5-1': newest,
  'claude-opus-5-5': newest,
  'claude-sonnet-5-5': { ...binding, rejectsForcedTools: true },
  'claude-haiku-5-5': binding,
  'claude-fable-5': { ...older, minCacheable: 512, alwaysThinks: true, systemMessages: true },
  'claude-opus-5': { ...older, minCacheable: 512, systemMessages: true },
  'claude-sonnet-5': older,
  'claude-opus-4-8': { ...older, systemMessages: true },
  'claude-opus-4-7': { ...older, minCacheable: 2_048 },
  'claude-opus-4-6': { ...older, minCacheable: 4_096 },
  'claude-sonnet-4-6': older,
  'claude-haiku-4-5': { window: 200_000, maxOutput: 64_000, minCacheable: 4_096, manual: true },
};

export const findClaudeModel = (id: string): ClaudeModel | undefined => CLAUDE[id.replace(/-\d{8}$/, '')];

export const GPT_LIMITS = { window: 922_000, maxOutput: 128_000 };
export const GPT_MODELS = [
  'gpt-6.3-astra',
  'gpt-6.2-astra',
  'gpt-6.2-sol',
  'gpt-6.1-sol',
  'gpt-6.1-terra',
  'gpt-6-luna',
  'gpt-6-astra',
  'gpt-6-sol',
  'gpt-5.6-sol',
  'gpt-5.6-terra',
  'gpt-5.6-luna',
];

export const getChatWindow = (options: FakeOptions) => options.window ?? 128_000;
const listChatModels = (options: FakeOptions) => options.models ?? ['local-model'];

function describeClaude(id: string, model: ClaudeModel, options: FakeOptions) {
  const can = (supported: unknown) => ({ supported: Boolean(supported) });
  const effort = can(!model.manual);
  return {
    type: 'model',
    id,
    display_name: id
      .replace(/(\d)-(\d)/, '$1.$2')
      .replace(/(?:^|-)(.)/g, (_, first) => ` ${first.toUpperCase()}`)
      .trim(),
    created_at: '2026-01-01T00:00:00Z',
    lifecycle: 'active',
    retires_at: null,
    max_input_tokens: options.window ?? model.window,
    max_tokens: model.maxOutput,
    capabilities: {
      image_input: can(true),
      effort: { ...effort, low: effort, medium: effort, high: effort, xhigh: effort, max: effort },
      thinking: {
        supported: true,
        types: { adaptive: can(!model.manual), enabled: can(model.manual), disabled: can(!model.alwaysThinks) },
      },
      server_tools: { supported: true, web_search: can(true) },
    },
  };
}

/** Returns the body for a GET on Anthropic's Models API, or `undefined` for an unknown path or model. */
export function buildAnthropicListing(url: URL, options: FakeOptions): Json {
  const all = Object.entries(CLAUDE).map(([id, model]) => describeClaude(id, model, options));
  if (url.pathname !== '/v1/models') return all.find(({ id }) => url.pathname === `/v1/models/${id}`);
  const start = all.findIndex(({ id }) => id === url.searchParams.get('after_id')) + 1;
  const end = start + Number(url.searchParams.get('limit') ?? 20);
  const data = all.slice(start, end);
  return { data, has_more: end < all.length, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null };
}

/**
 * Returns the body for a GET on an OpenAI-compatible server. Each server reports the context window in a different
 * field.
 */
export function buildOpenAiListing({ pathname }: URL, options: FakeOptions): Json {
  const window = getChatWindow(options);
  const local = listChatModels(options);
  switch (pathname) {
    case '/v1/models': {
      const ids = options.models || options.server ? local : [...local, ...GPT_MODELS];
      const extra = {
        ...(options.server === 'vllm' && { max_model_len: window }),
        ...(options.server === 'openrouter' && { context_length: window }),
      };
      return {
        object: 'list',
        data: ids.map((id) => ({ id, object: 'model', created: 1, owned_by: 'fake', ...extra })),
      };
    }
    case '/props':
      return { default_generation_settings: { n_ctx: window } };
    case '/api/ps':
      return { models: local.map((name) => ({ name, model: name, context_length: window })) };
    case '/api/v1/models':
      return {
        models: local.map((key) => ({
          type: 'llm',
          key,
          loaded_instances: [{ id: key, config: { context_length: window } }],
        })),
      };
  }
}
