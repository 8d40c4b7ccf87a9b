import type { Adapter, OnEvent } from './adapter';
import { getCatalogMetadata, listCatalogIds } from './catalog';
import { ANY_MODEL, discoverModels, type ModelMetadataById } from './discovery';
import { Endpoint, ServerState } from './endpoint';
import { ProviderError } from './errors';
import { getKeyAdvice, toProviderError } from './failures';
import { isLoopback } from './http';
import { findKeyMismatch } from './key-issuer';
import { buildModelInfo, withUserRates } from './models';
import { PRESETS, type ServerConfig, resolveServerConfig } from './presets';
import { fetchOpenRouterQuota, RateLimits } from './quota';
import { withServiceTier } from './service-tier';
import type { ModelInfo, ModelRequest, Provider, ProviderHost, Quota, Reply } from './types';

/** Short, because the model picker and the first request block on the list. */
const LIST_TIMEOUT_MS = 5000;
/** Cache lifetime of a model list. A local server can be restarted with a different context window at any time. */
const LIST_TTL_MS = { local: 30_000, hosted: 60 * 60_000, failed: 30_000 };

const ADAPTERS: Record<ServerConfig['api'], () => Promise<{ adapter: Adapter }>> = {
  anthropic: () => import('./anthropic/adapter'),
  responses: () => import('./openai/responses'),
  chat: () => import('./openai/chat'),
};

/** Matches listed models that do not support chat. */
const NON_CHAT_MODEL_PATTERN =
  /embed|whisper|tts|dall-e|moderation|realtime|transcribe|gpt-image|gpt-audio|sora|davinci|babbage/;

function findModelMetadata(id: string, reports: ModelMetadataById | undefined): ReturnType<ModelMetadataById['get']> {
  return reports?.get(ANY_MODEL) ?? reports?.get(id) ?? reports?.get(`${id}:latest`);
}

/** An HTTP provider. Reads the settings and the key on every call. */
export class ServerProvider implements Provider {
  private readonly rateLimits: RateLimits;
  private cachedDiscovery?: { baseUrl: string; reports: Promise<ModelMetadataById>; expires: number };
  /**
   * Context window by model id, from its last load. An idle server unloads a model and usually reloads it with the same
   * window.
   */
  private readonly loadedWindows = new Map<string, number | undefined>();
  /** By base URL and model id. */
  private readonly serverStates = new Map<string, ServerState>();

  constructor(
    private readonly name: string,
    protected readonly host: ProviderHost,
    private readonly key: (config: ServerConfig) => Promise<string | undefined>,
  ) {
    this.rateLimits = new RateLimits(name);
  }

  private get config(): ServerConfig {
    return resolveServerConfig(this.name, this.host);
  }

  async describe(id: string): Promise<ModelInfo> {
    return this.describeModel(this.config, id, await this.discoverIfNeeded(id));
  }

  /** Bypasses the cache, so it also validates the base URL and the key. */
  async listModels(): Promise<ModelInfo[]> {
    this.cachedDiscovery = undefined;
    return this.describeModels(await this.fetchModelMetadata());
  }

  /** Never throws. Uses the catalog without a request when `baseUrl` is the vendor's default. */
  async listPickerModels(): Promise<ModelInfo[]> {
    const { vendor, baseUrl, kind, listIds } = this.config;
    const atVendor = vendor && kind === 'key' && baseUrl === PRESETS.get(this.name)?.baseUrl;
    return this.describeModels(
      atVendor || listIds ? undefined : await this.fetchModelMetadata().catch(() => undefined),
    );
  }

  async load(model: ModelInfo, signal: AbortSignal): Promise<boolean> {
    const { id } = model;
    const report = async (): Promise<ReturnType<typeof findModelMetadata>> =>
      findModelMetadata(id, await this.discoverIfNeeded(id));
    // A model that the server only proxies never reports a context window.
    const loadedWithoutWindow = this.loadedWindows.has(id) && !this.loadedWindows.get(id);
    if (loadedWithoutWindow || !(await report())?.unloaded) return false;
    // A regular request loads the model with the server's default settings and unload policy.
    const minimalRequest = {
      system: '',
      tools: [],
      webSearch: false,
      cacheBreakpoints: [],
      cacheKey: id,
      maxOutputTokens: 1,
    };
    await this.stream({ ...minimalRequest, model, messages: [{ role: 'user', text: 'Hi' }] }, signal, () => {});
    this.cachedDiscovery = undefined;
    const loaded = await report();
    if (loaded) this.loadedWindows.set(id, loaded.window);
    return true;
  }

  stream(request: ModelRequest, signal: AbortSignal, onEvent: OnEvent): Promise<Reply> {
    return this.callEndpoint(signal, request.model.id, async (endpoint) => {
      endpoint.isQueued = request.model.serviceTier === 'flex';
      const { adapter } = await ADAPTERS[endpoint.config.api]();
      const reply = await adapter.stream(endpoint, this.omitUnsupportedFields(request), signal, onEvent);
      return endpoint.requestId ? { ...reply, requestId: endpoint.requestId } : reply;
    });
  }

  get warm(): Provider['warm'] {
    const { api, kind } = this.config;
    if (api === 'chat' || kind === 'sign-in') return undefined;
    return (request, signal) =>
      this.callEndpoint(signal, request.model.id, async (endpoint) =>
        (await ADAPTERS[api]()).adapter.warm!(endpoint, this.omitUnsupportedFields(request), signal),
      );
  }

  reportsQuota(): boolean {
    return this.name === 'openrouter' || this.rateLimits.hasData;
  }

  async quota(signal: AbortSignal): Promise<Quota> {
    if (this.name !== 'openrouter') return { windows: this.rateLimits.getWindows() };
    return this.callEndpoint(signal, undefined, (endpoint) => fetchOpenRouterQuota(endpoint, signal));
  }

  /** Clears the state that depends on the API key. */
  resetKeyState(): void {
    this.cachedDiscovery = undefined;
    this.rateLimits.clear();
    this.serverStates.clear();
  }

  /** Calls `run` with the credentials in `endpoint`. A subclass adds those that are not an API key. */
  protected authenticate<Result>(
    _: Endpoint,
    __: AbortSignal | undefined,
    run: () => Promise<Result>,
  ): Promise<Result> {
    return run();
  }

  private omitUnsupportedFields(request: ModelRequest): ModelRequest {
    return this.config.lacksCacheDiagnostics ? { ...request, previousResponseId: undefined } : request;
  }

  private getServerState({ baseUrl }: ServerConfig, modelId = ''): ServerState {
    const key = `${baseUrl} ${modelId}`;
    if (!this.serverStates.has(key)) this.serverStates.set(key, new ServerState());
    return this.serverStates.get(key)!;
  }

  private describeModel(config: ServerConfig, id: string, reports: ModelMetadataById | undefined): ModelInfo {
    const { unloaded, ...reported } = findModelMetadata(id, reports) ?? {};
    if (unloaded) reported.window = this.loadedWindows.get(id);
    const settings = this.host.settings.get();
    return withServiceTier(withUserRates(buildModelInfo(config, id, reported), settings), config, settings);
  }

  private describeModels(reports: ModelMetadataById | undefined): ModelInfo[] {
    const { config } = this;
    const served =
      config.listIds?.() ?? (reports?.size ? [...reports.keys()] : config.vendor ? listCatalogIds(config.vendor) : []);
    const ids = [
      ...Object.keys(config.models ?? {}),
      ...served.filter((id) => id !== ANY_MODEL && !NON_CHAT_MODEL_PATTERN.test(id)),
    ];
    return [...new Set(ids)].map((id) => this.describeModel(config, id, reports));
  }

  private async discoverIfNeeded(id: string): Promise<ModelMetadataById | undefined> {
    const { kind, vendor, listIds } = this.config;
    if (listIds) return undefined;
    // Discovery errors are ignored: the model request reports an invalid server or key.
    return kind === 'key' && vendor && getCatalogMetadata(id)
      ? undefined
      : this.fetchModelMetadata().catch(() => undefined);
  }

  private fetchModelMetadata(): Promise<ModelMetadataById> {
    const { baseUrl, kind } = this.config;
    const previous = this.cachedDiscovery?.baseUrl === baseUrl ? this.cachedDiscovery : undefined;
    if (previous && previous.expires > Date.now()) return previous.reports;
    const isLocal = kind === 'local' || (URL.canParse(baseUrl) && isLoopback(new URL(baseUrl)));
    const timeout = AbortSignal.timeout(LIST_TIMEOUT_MS);
    const reports = this.callEndpoint(undefined, undefined, (endpoint) => discoverModels(endpoint, timeout)).catch(
      (error) => {
        cachedDiscovery.expires = Date.now() + LIST_TTL_MS.failed;
        // Keep the previous metadata if a busy server fails to respond.
        return previous?.reports ?? Promise.reject(error);
      },
    );
    const cachedDiscovery = { baseUrl, reports, expires: Date.now() + LIST_TTL_MS[isLocal ? 'local' : 'hosted'] };
    this.cachedDiscovery = cachedDiscovery;
    return reports;
  }

  private async callEndpoint<Result>(
    signal: AbortSignal | undefined,
    model: string | undefined,
    run: (endpoint: Endpoint) => Promise<Result>,
  ): Promise<Result> {
    const { config } = this;
    const endpoint = new Endpoint(config, await this.key(config), this.getServerState(config, model));
    if (config.needsKey && !endpoint.key) {
      throw new ProviderError('key', `There is no API key for ${config.label}. ${getKeyAdvice(config)}`);
    }
    if (/[^\x20-\x7e]/.test(endpoint.key ?? '')) {
      throw new ProviderError(
        'key',
        `The API key for ${config.label} contains a character outside printable ASCII. ${getKeyAdvice(config)}`,
      );
    }
    const mismatch = endpoint.key && findKeyMismatch(endpoint.key, config);
    if (mismatch) throw new ProviderError('key', `${mismatch} ${getKeyAdvice(config)}`);
    try {
      return await this.authenticate(endpoint, signal, () => run(endpoint));
    } catch (error) {
      signal?.throwIfAborted();
      throw toProviderError(error, endpoint, model);
    } finally {
      if (model && endpoint.responseHeaders) this.rateLimits.recordHeaders(endpoint.responseHeaders);
    }
  }
}
