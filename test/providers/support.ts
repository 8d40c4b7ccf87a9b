import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { Providers } from '../../extension/providers/registry';
import type { Message, ModelRequest, ProviderHost, StreamEvent } from '../../extension/providers/types';
import { settingsSchema } from '../../extension/settings/schema';
import { type FakeOptions, startFakeProvider } from '../fake-provider';
import type { Json } from '../fake-provider/types';

export const KEY = 'sk-test-0123456789';
export const IMAGE = { mediaType: 'image/png', data: 'aW1hZ2U=' } as const;
const TOOL = { name: 'read_file', description: 'Reads a file.', parameters: { type: 'object' } };
export const neverAbortedSignal = new AbortController().signal;

export const createUserMessage = (text: string): Message => ({ role: 'user', text });
export const createToolResult = (callId: string, text = 'ok'): Message => ({
  role: 'tool',
  callId,
  name: 'read_file',
  text,
});
export const createToolCall = (id: string, input = '{}') => ({ type: 'call', id, name: 'read_file', input }) as const;

export function createProviders(settings: object = {}, extra: Partial<ProviderHost> = {}) {
  const secrets = new Map<string, string | undefined>();
  const host: ProviderHost = {
    settings: { get: () => settingsSchema.parse(settings), set: async () => {} },
    secrets: { get: async (name) => secrets.get(name), set: async (name, value) => void secrets.set(name, value) },
    openUrl: async () => {},
    ...extra,
  };
  return { providers: new Providers(host), host };
}

/** Returns a client for the model `ref`, with base URL `url` and a stored key. */
export async function connectProvider(ref: string, url: string, providerSettings: object = {}) {
  const name = ref.split('/')[0];
  const { providers, host } = createProviders({ providers: { [name]: { baseUrl: `${url}/v1`, ...providerSettings } } });
  await providers.setKey(name, KEY);
  return { ...(await createClient(providers, ref)), providers, host };
}

export async function createClient(providers: Providers, ref: string) {
  const { provider, model } = await providers.resolve(ref);
  const events: StreamEvent[] = [];
  const request = (messages: Message[], changes: Partial<ModelRequest> = {}): ModelRequest => ({
    model,
    system: 'Be brief. '.repeat(1500),
    tools: [TOOL],
    webSearch: false,
    messages,
    cacheBreakpoints: [
      { index: -1, lifetime: 'long' },
      { index: messages.length - 1, lifetime: 'short' },
    ],
    cacheKey: 'session-1',
    ...changes,
  });
  const send = (
    messages = [createUserMessage('Hi')],
    changes: Partial<ModelRequest> = {},
    signal = neverAbortedSignal,
  ) => provider.stream(request(messages, changes), signal, (event) => events.push(event));
  return { provider, model, events, request, send };
}

export async function startFakeClient(ref: string, options?: FakeOptions) {
  const fake = await startFakeProvider(options);
  onTestFinished(fake.close);
  return { fake, last: () => fake.requests.at(-1)!, ...(await connectProvider(ref, fake.url)) };
}

export interface RecordedRequest {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  raw: string;
  body: Json;
}

/**
 * Starts a server for responses that the fake provider lacks. The handler's return value is sent as JSON; `undefined`
 * yields 404.
 */
export async function startServer(handleRequest: (request: RecordedRequest, response: ServerResponse) => unknown) {
  const requests: RecordedRequest[] = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const body = raw.startsWith('{') ? JSON.parse(raw) : undefined;
    const seen = { method: request.method!, url: new URL(request.url!, url), headers: request.headers, raw, body };
    requests.push(seen);
    const value = await handleRequest(seen, response);
    if (value !== response) sendJson(response, value ? 200 : 404, value ?? {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const url = `http://127.0.0.1:${port}`;
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url, port, server, requests, close, last: () => requests.at(-1)! };
}

export const sendJson = (response: ServerResponse, status: number, body: unknown, headers = {}) =>
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

export const sendEvents = (response: ServerResponse, events: Json[], headers = {}) =>
  response
    .writeHead(200, { 'content-type': 'text/event-stream', ...headers })
    .end(
      events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`).join(''),
    );

/** Starts a server that responds to every model request with `events`. */
export async function startStreamingServer(ref: string, events: Json[], headers = {}) {
  const server = await startServer(({ method }, response) =>
    method === 'POST' ? sendEvents(response, events, headers) : undefined,
  );
  return { ...server, ...(await connectProvider(ref, server.url)) };
}

export const CHAT_DONE = { choices: [{ delta: { content: 'Done.' }, finish_reason: 'stop' }] };
