// A loopback server that implements three model APIs with their validation rules, and returns scripted replies.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readBody } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { anthropic } from './anthropic';
import { truncateToTokens, sumTokens, countTokens } from './blocks';
import { PromptCache } from './cache';
import { chat } from './chat';
import { buildAnthropicListing, buildOpenAiListing } from './models';
import { responses } from './responses';
import { assertValid, MIDWAY, Rejection } from './types';
import type { Api, Exchange, FakeOptions, FakeReply, FakeRequest, Json, Prompt } from './types';

export type { FakeOptions, FakeReply, FakeRequest };

const APIS: Record<string, Api> = {
  '/v1/messages': anthropic,
  '/v1/responses': responses,
  '/v1/chat/completions': chat,
};

const generateId = (prefix: string) => prefix + randomBytes(8).toString('hex');

function parseBody(raw: string): Json {
  try {
    return JSON.parse(raw, (_, value) => {
      if (typeof value === 'string' && !value.isWellFormed()) throw new Error('lone surrogate in string');
      return value;
    });
  } catch (error) {
    throw new Rejection(`The request body is not valid JSON: ${(error as Error).message}`);
  }
}

function sendJson(response: ServerResponse, status: number, body: unknown, headers?: Record<string, string>) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

async function sendStream(response: ServerResponse, api: Api, exchange: Exchange, script: FakeReply) {
  const send = (data: Json) => {
    const name = data.type ? `event: ${data.type}\n` : '';
    const line = `${name}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;
    response.write(line);
  };
  response.setHeader('content-type', 'text/event-stream');
  for (const event of api.stream(exchange)) {
    if (response.destroyed) return;
    if (event !== MIDWAY) {
      send(event);
      if (script.chunkDelayMs) await sleep(script.chunkDelayMs);
      continue;
    }
    if (script.wait) await script.wait;
    if (script.breakMidway === 'error') send(api.streamError);
    if (script.breakMidway === true) {
      // Flush the text before closing the socket.
      response.write(': breaking\n\n', () => response.socket?.end());
      return;
    }
    if (script.breakMidway) break;
  }
  if (!script.keepOpen) response.end();
}

/** Assigns tool call ids, and truncates the text to `maxOutput` tokens. */
function buildReply(api: Api, script: FakeReply, { maxOutput = Infinity }: Prompt): Exchange['reply'] {
  if (countTokens(script.text ?? '') > maxOutput) {
    return { thinking: script.thinking, text: truncateToTokens(script.text!, maxOutput), stop: 'length', calls: [] };
  }
  const calls = (script.calls ?? []).map(({ name, input }) => ({
    id: generateId(api.callPrefix),
    name,
    json: typeof input === 'string' ? input : JSON.stringify(input),
  }));
  return { thinking: script.thinking, text: script.text, stop: script.stop, calls };
}

export class FakeProvider {
  /** For ANTHROPIC_BASE_URL. The OpenAI APIs are under `url + '/v1'`. */
  url = '';
  readonly requests: FakeRequest[] = [];
  /** Produces the reply when the queue is empty. */
  respond: (request: FakeRequest) => FakeReply | Promise<FakeReply> = () => ({ text: 'Done.' });

  private readonly queued: FakeReply[] = [];
  private readonly thoughts = new Map<string, { model: string; thinking: string }>();
  private readonly now = () => this.options.now?.() ?? Date.now();
  private readonly cache = new PromptCache(this.now);
  private readonly server = createServer((request, response) => void this.handleRequest(request, response));

  constructor(private readonly options: FakeOptions) {}

  queue(...replies: FakeReply[]) {
    this.queued.push(...replies);
  }

  async listen() {
    await once(this.server.listen(this.options.port ?? 0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  readonly close = async () => {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  };

  private async handleRequest(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, this.url);
    const api = APIS[url.pathname] ?? (request.headers['anthropic-version'] ? anthropic : chat);
    try {
      if (request.method === 'POST' && APIS[url.pathname]) return await this.handleModelRequest(api, request, response);
      this.checkKey(api, request);
      const listing = (api === anthropic ? buildAnthropicListing : buildOpenAiListing)(url, this.options);
      if (!listing) throw new Rejection(`Not found: ${url.pathname}`, 404);
      sendJson(response, 200, listing);
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      const rejection = error instanceof Rejection ? error : new Rejection(`The fake provider failed: ${error}`);
      sendJson(response, rejection.status, rejection.details.body ?? api.buildErrorBody(rejection));
    }
  }

  private checkKey(api: Api, { headers }: IncomingMessage) {
    const key = headers.authorization?.replace(/^Bearer ?/, '') ?? headers['x-api-key'] ?? headers['api-key'];
    const { apiKey } = this.options;
    if (apiKey ? key !== apiKey : !key && api !== chat) throw new Rejection('Invalid API key provided.', 401);
  }

  /** Records the request, and throws if the real API would reject it. */
  private validateRequest(api: Api, request: IncomingMessage, raw: string) {
    const { headers } = request;
    const record: FakeRequest = {
      api: api.name,
      body: undefined,
      headers,
      text: '',
      tokens: 0,
      usage: { input: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0 },
      extendsPrevious: false,
      prewarm: false,
      droppedThinking: [],
    };
    this.requests.push(record);
    try {
      const body = (record.body = parseBody(raw));
      this.checkKey(api, request);
      assertValid(typeof body.model === 'string' && body.model, 'model: Field required');
      assertValid(
        !(this.options.unverifiedOrganization && body.reasoning?.summary),
        'Your organization must be verified to generate reasoning summaries.',
      );
      const prompt = api.parseRequest(body, { options: this.options, headers, thoughts: this.thoughts });
      const seen = this.cache.hashPrompt(body.model, prompt);
      record.text = prompt.blocks.map((block) => block.text).join('\n');
      record.tokens = sumTokens(prompt.blocks);
      record.extendsPrevious = this.cache.extendsPrevious(seen);
      record.prewarm = prompt.prewarm;
      record.droppedThinking = prompt.droppedThinking;
      if (record.tokens > prompt.window)
        throw api.createOverflowError(record.tokens, prompt.window, body, this.options);
      assertValid(body.stream || prompt.prewarm, 'The fake provider answers only streaming and pre-warm requests.');
      return { record, prompt, seen };
    } catch (error) {
      record.rejected = (error as Error).message;
      throw error;
    }
  }

  private async handleModelRequest(api: Api, request: IncomingMessage, response: ServerResponse) {
    const { record, prompt, seen } = this.validateRequest(api, request, await readBody(request));
    const { body, headers } = record;
    const script = prompt.prewarm ? {} : (this.queued.shift() ?? (await this.respond(record)));
    if (script.error) {
      const { status } = script.error;
      const defaultBody = api.buildErrorBody(new Rejection(STATUS_CODES[status] ?? 'Overloaded', status));
      return sendJson(response, status, script.error.body ?? defaultBody, script.error.headers);
    }

    const id = generateId(api.idPrefix);
    const reply = buildReply(api, script, prompt);
    const { thinking, text, calls } = reply;
    if (thinking) for (const call of calls) this.thoughts.set(call.id, { model: body.model, thinking });
    const output = countTokens([thinking, text, ...calls.map((call) => call.name + call.json)].join(''));
    record.usage = { ...this.cache.recordRequest(id, seen), output };

    const exchange = { id, body, headers, prompt, reply, usage: record.usage, diagnosis: this.cache.diagnose(seen) };
    const limits = api.buildRateLimitHeaders(record.tokens - record.usage.cacheRead, this.now());
    for (const [name, value] of Object.entries(limits)) response.setHeader(name, value);
    if (body.stream) await sendStream(response, api, exchange, script);
    else sendJson(response, 200, api.buildPrewarmResponse!(exchange));
  }
}

export const startFakeProvider = (options: FakeOptions = {}) => new FakeProvider(options).listen();
