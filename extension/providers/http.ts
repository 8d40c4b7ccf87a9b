// A fetch implementation on node:http, which VS Code patches with the editor's proxy settings and certificates.
// A bundled undici opens its own sockets and would ignore both, and its WebAssembly parser adds start-up time.
// Node's built-in fetch ignores the proxy variables, and its 5-minute idle timeout is too short for local servers.
import http, { type Agent, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline, Readable } from 'node:stream';
import { getProxyUrl } from './proxy';

const IDLE_TIMEOUT_MS = 5 * 60_000;
/** The Fetch standard's limit. */
const MAX_REDIRECT_COUNT = 20;

const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
const NULL_BODY_STATUSES = [204, 205, 304];
/** Headers forwarded on a cross-origin redirect. Any other header may contain a key. */
const PUBLIC_HEADERS = ['accept', 'content-type', 'user-agent'];

export interface HttpRequestOptions {
  method: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  body?: Uint8Array | string;
  signal?: AbortSignal;
  redirect?: RequestInit['redirect'];
  /** Maximum time without data, before or during the response. */
  idleTimeoutMs: number;
  /** Whether the request may be sent again after a reused connection is reset. */
  idempotent?: boolean;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

const proxyAgents = new Map<string, Agent>();

export async function getProxyAgent(url: URL): Promise<Agent | undefined> {
  const proxy = isLoopback(url) ? undefined : getProxyUrl(url);
  if (!proxy) return undefined;
  if (!proxyAgents.has(proxy)) {
    const { HttpsProxyAgent } = await import('https-proxy-agent');
    proxyAgents.set(proxy, new HttpsProxyAgent(proxy, { keepAlive: true }));
  }
  return proxyAgents.get(proxy);
}

async function sendHttpRequest(url: URL, requestOptions: HttpRequestOptions): Promise<IncomingMessage> {
  const { method, headers, body, signal, idleTimeoutMs, idempotent } = requestOptions;
  const transport = url.protocol === 'https:' ? https : http;
  const agent = await getProxyAgent(url);
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    let incoming: IncomingMessage | undefined;
    const options = { method, agent, timeout: idleTimeoutMs, headers: { 'user-agent': 'longwick', ...headers } };
    const request = transport.request(url, options, (message) => resolve((incoming = message)));
    const fail = (reason: Error): void => {
      reject(reason);
      (incoming ?? request).destroy(reason);
    };
    const abort = (): void => fail(signal?.reason);
    signal?.addEventListener('abort', abort);
    request
      .on('timeout', () => fail(new Error(`no data for ${idleTimeoutMs / 1000} seconds`)))
      .on('error', (error: NodeJS.ErrnoException) => {
        // A server may close a keep-alive connection, as llama.cpp does after each stream.
        const wasClosed = !incoming && request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(error.code ?? '');
        if (wasClosed && idempotent) resolve(sendHttpRequest(url, requestOptions));
        else reject(error);
      })
      .on('close', () => signal?.removeEventListener('abort', abort))
      .end(body);
  });
}

async function decompressBody(incoming: IncomingMessage): Promise<Readable> {
  const encoding = incoming.headers['content-encoding'] ?? '';
  if (!['gzip', 'deflate', 'br'].includes(encoding)) return incoming;
  const zlib = await import('node:zlib');
  // Errors propagate to the reader through the returned stream.
  return pipeline(incoming, encoding === 'br' ? zlib.createBrotliDecompress() : zlib.createUnzip(), () => {});
}

function buildRedirectOptions(
  requestOptions: HttpRequestOptions,
  status: number,
  sameOrigin: boolean,
): HttpRequestOptions {
  const becomesGet = status < 307 && requestOptions.method !== 'HEAD';
  const headers = Object.entries(requestOptions.headers).filter(
    ([name]) => sameOrigin || PUBLIC_HEADERS.includes(name),
  );
  return {
    ...requestOptions,
    headers: Object.fromEntries(headers),
    ...(becomesGet && { method: 'GET', body: undefined }),
  };
}

export async function sendWithRedirects(
  url: URL,
  requestOptions: HttpRequestOptions,
  redirectCount = 0,
): Promise<Response> {
  const incoming = await sendHttpRequest(url, requestOptions);
  const status = incoming.statusCode!;
  if (REDIRECT_STATUSES.includes(status) && incoming.headers.location && requestOptions.redirect !== 'manual') {
    incoming.destroy();
    if (requestOptions.redirect === 'error') throw new Error('unexpected redirect');
    if (redirectCount === MAX_REDIRECT_COUNT) throw new Error('too many redirects');
    const next = new URL(incoming.headers.location, url);
    return sendWithRedirects(
      next,
      buildRedirectOptions(requestOptions, status, next.origin === url.origin),
      redirectCount + 1,
    );
  }
  const headers = Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]);
  const empty = NULL_BODY_STATUSES.includes(status) || requestOptions.method === 'HEAD';
  if (empty) incoming.resume();
  const body = empty ? null : (Readable.toWeb(await decompressBody(incoming)) as ReadableStream);
  const response = new Response(body, { status, statusText: incoming.statusMessage, headers });
  return Object.defineProperty(response, 'url', { value: url.href });
}

/** For every outgoing request of the product. Honours `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
export const httpFetch: typeof fetch = async (input, init) => {
  const request = new Request(input, init);
  return sendWithRedirects(new URL(request.url), {
    method: request.method,
    headers: Object.fromEntries(request.headers),
    body: request.body ? new Uint8Array(await request.arrayBuffer()) : undefined,
    // `request.signal` stops following the caller's signal once `request` is garbage-collected.
    signal: init?.signal ?? (input instanceof Request ? input.signal : undefined),
    redirect: request.redirect,
    idleTimeoutMs: IDLE_TIMEOUT_MS,
    idempotent: request.method === 'GET',
  });
};
