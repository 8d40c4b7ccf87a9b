import { logger } from '../base/logger';
import type { CloudSdkOptions, CloudSession } from './cloud/types';
import { isLoopback, sendWithRedirects } from './http';
import { resolveApiRoot, type ServerConfig } from './presets';

/** Hosted APIs send data every few seconds. A local server sends nothing while it processes a long prompt. */
const IDLE_TIMEOUT_MS = { hosted: 5 * 60_000, local: 30 * 60_000 };
/** Exceeds `IDLE_TIMEOUT_MS`, so that the SDKs' own timeout never fires first. */
const SDK_TIMEOUT_MS = 60 * 60_000;

const KEY_PLACEHOLDER = '${apiKey}';
/** Allowlist of SDK headers. The SDKs add others from environment variables, which must not reach another vendor. */
const SDK_HEADERS = ['accept', 'anthropic-version'];

const REQUEST_ID_HEADERS = ['request-id', 'x-request-id', 'x-amzn-requestid', 'apim-request-id'];

const selectSdkHeaders = (headers: Headers): Record<string, string> =>
  Object.fromEntries([...headers].filter(([name]) => SDK_HEADERS.includes(name)));

/** What a server has accepted and rejected for one model. Shared between calls. */
export class ServerState {
  readonly rejectedFields = new Set<string>();
  /** Whether it has accepted a request with tools, which carries the optional fields. */
  hasAcceptedTools = false;
}

/** A server's URL and credentials for the duration of one call. */
export class Endpoint {
  readonly root: URL;
  /** Headers of the latest response, or `undefined` before the first. */
  responseHeaders?: Headers;
  /** Set for a request that may wait in the server's queue, and so needs the longer idle timeout. */
  isQueued = false;
  /** Set for a cloud platform, whose SDK rewrites and authenticates the request. */
  cloudSession?: CloudSession;

  constructor(
    readonly config: ServerConfig,
    readonly key: string | undefined,
    readonly state = new ServerState(),
  ) {
    this.root = resolveApiRoot(config);
  }

  /** Names of the optional fields that this server has rejected for the model. */
  get rejectedFields(): Set<string> {
    return this.state.rejectedFields;
  }

  /** The server's id for the latest request. */
  get requestId(): string | undefined {
    return REQUEST_ID_HEADERS.map((name) => this.responseHeaders?.get(name) ?? undefined).find(Boolean);
  }

  /** Client options for either SDK, with a placeholder key and with retries and logging disabled. */
  getSdkOptions(headers: Record<string, string> = {}): {
    apiKey: string;
    baseURL: string;
    maxRetries: number;
    timeout: number;
    logLevel: 'off';
    fetch: typeof fetch;
  } {
    return {
      apiKey: 'unused',
      baseURL: this.root.origin + this.root.pathname,
      maxRetries: 0,
      timeout: SDK_TIMEOUT_MS,
      logLevel: 'off',
      fetch: (url, init) => {
        const mergedHeaders = { ...selectSdkHeaders(init?.headers as Headers), ...headers };
        return this.sendRequest(new URL(url as string), mergedHeaders, init?.signal ?? undefined, init?.body as string);
      },
    };
  }

  /** Client options for a cloud platform's SDK. The configuration is applied in middleware, before the SDK signs. */
  getCloudSdkOptions(extraHeaders: Record<string, string>): CloudSdkOptions {
    const { apiKey, ...options } = this.getSdkOptions();
    return {
      ...options,
      middleware: [
        (request, next) => {
          const url = new URL(request.url);
          const headers = this.applyConfig(url, { ...selectSdkHeaders(request.headers), ...extraHeaders }, true);
          return next({ ...request, url: url.href, headers: new Headers(headers) });
        },
      ],
      fetch: (url, init) => {
        const headers = Object.fromEntries(init?.headers as Headers);
        return this.transmit(new URL(url as string), headers, init?.signal ?? undefined, init?.body as string);
      },
    };
  }

  /** `path` is relative to `root`. An error status throws an error with `status` and `error`, like the SDKs. */
  async getJson<Body>(path: string, signal: AbortSignal): Promise<Body> {
    const url = new URL(path, this.root.origin + this.root.pathname.replace(/\/?$/, '/'));
    const version = this.config.api === 'anthropic' && { 'anthropic-version': '2026-10-21' };
    const response = await this.sendRequest(url, { ...version }, signal);
    if (response.ok) return (await response.json()) as Body;
    const error = await response.json().catch(() => undefined);
    throw Object.assign(new Error(response.statusText), { status: response.status, error });
  }

  private sendRequest(
    url: URL,
    extraHeaders: Record<string, string>,
    signal?: AbortSignal,
    body?: string,
  ): Promise<Response> {
    return this.transmit(url, this.applyConfig(url, extraHeaders, Boolean(body)), signal, body);
  }

  /** Adds the configured query to `url`, and returns `extraHeaders` with the key and the configured headers. */
  private applyConfig(url: URL, extraHeaders: Record<string, string>, hasBody: boolean): Record<string, string> {
    const { headers: configuredHeaders = {}, query = {} } = this.config;
    const substituteKey = (value: string): string => value.replaceAll(KEY_PLACEHOLDER, () => this.key ?? '');
    const hasKeyPlaceholder = Object.values({ ...configuredHeaders, ...query }).some((value) =>
      value.includes(KEY_PLACEHOLDER),
    );
    const headers = { ...extraHeaders };
    if (hasBody) headers['content-type'] = 'application/json';
    if (this.key && !hasKeyPlaceholder && !this.cloudSession) headers.authorization = `Bearer ${this.key}`;
    for (const [configuredName, value] of Object.entries(configuredHeaders)) {
      const name = configuredName.toLowerCase();
      headers[name] =
        name === 'anthropic-beta' && extraHeaders[name] ? `${value},${extraHeaders[name]}` : substituteKey(value);
    }
    for (const [name, value] of [...this.root.searchParams, ...Object.entries(query)]) {
      url.searchParams.set(name, substituteKey(value));
    }
    return headers;
  }

  private async transmit(
    url: URL,
    headers: Record<string, string>,
    signal?: AbortSignal,
    body?: string,
  ): Promise<Response> {
    const { kind } = this.config;
    url.username = this.root.username;
    url.password = this.root.password;
    const idleMs =
      kind === 'local' || isLoopback(url) || this.isQueued ? IDLE_TIMEOUT_MS.local : IDLE_TIMEOUT_MS.hosted;
    const startedAt = Date.now();
    const response = await sendWithRedirects(url, {
      method: body ? 'POST' : 'GET',
      headers,
      body,
      signal,
      idleTimeoutMs: idleMs,
      idempotent: true,
    });
    this.responseHeaders = response.headers;
    logger.info('HTTP response', {
      provider: this.config.name,
      method: body ? 'POST' : 'GET',
      status: response.status,
      requestId: this.requestId,
      headersMs: Date.now() - startedAt,
    });
    return response;
  }
}
