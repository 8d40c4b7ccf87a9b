import type { IncomingHttpHeaders } from 'node:http';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- A body is whatever the client sent.
export type Json = any;

export type ApiName = 'anthropic' | 'responses' | 'chat';

export interface FakeOptions {
  /** Replaces every model's input limit. */
  window?: number;
  /** The only accepted key. If unset, any key is accepted and Chat Completions requires none. */
  apiKey?: string;
  /** Clock for cache expiry, in milliseconds. */
  now?: () => number;
  port?: number;
  /** The Messages API rejects first-party fields, as a gateway to Bedrock or Vertex does. */
  cloudGateway?: boolean;
  /** The Messages API requires `anthropic-workspace-id`, as it does for an identity-linked key. */
  requiresWorkspaceId?: boolean;
  /** Like `cloudGateway`, with an error that names no field. */
  opaqueGateway?: boolean;
  /** Changes of effort and tools inside the conversation are rejected. */
  rejectsConfigUpdates?: boolean;
  /** The Responses API rejects `reasoning.summary`. */
  unverifiedOrganization?: boolean;
  /** The only Chat Completions models. Without it any name is served, as llama.cpp does. */
  models?: string[];
  /** Whose overflow error and model list Chat Completions imitates. */
  server?: 'openai' | 'llamacpp' | 'vllm' | 'lmstudio' | 'openrouter' | 'litellm';
}

export interface FakeReply {
  text?: string;
  thinking?: string;
  /** A string `input` is sent verbatim, so it can be invalid JSON. */
  calls?: { name: string; input: object | string }[];
  stop?: 'length' | 'refusal';
  error?: { status: number; body?: unknown; headers?: Record<string, string> };
  /** After the text: `true` cuts the connection, `error` sends the API's error event, `end` closes it cleanly. */
  breakMidway?: true | 'error' | 'end';
  /** Holds the stream open after the text. */
  wait?: Promise<unknown>;
  chunkDelayMs?: number;
  /** Leaves the response open after the last event. */
  keepOpen?: boolean;
}

export interface FakeUsage {
  /** Neither read from the cache nor written to it. The four input counts add up to the prompt. */
  input: number;
  cacheRead: number;
  /** Writes with the shorter lifetime. */
  cacheWrite: number;
  cacheWriteLong: number;
  output: number;
}

export interface FakeRequest {
  api: ApiName;
  body: Json;
  headers: IncomingHttpHeaders;
  /** The full prompt text: tools, system prompt and messages. */
  text: string;
  tokens: number;
  /** All zero for a request that failed. */
  usage: FakeUsage;
  /**
   * Whether it starts with the whole of some conversation's latest accepted request, cache markers aside.
   * True of the server's first request; false of the first of any later conversation.
   */
  extendsPrevious: boolean;
  /** It only renews the cache, and takes no reply from the queue. */
  prewarm: boolean;
  /** Paths of the thinking blocks that the real API would have silently dropped or disabled. */
  droppedThinking: string[];
  /** The validation error, if any. Not set for scripted errors. */
  rejected?: string;
}

/** The smallest prompt unit at which a cache entry can end. */
export interface Block {
  section: 'tools' | 'system' | 'messages';
  role: string;
  /** As sent, without its cache marker. */
  value: Json;
  text: string;
  tokens: number;
  /** The lifetime in seconds of the cache marker on it. */
  marker?: number;
}

export interface CacheRules {
  minTokens: number;
  /** The shorter lifetime, in seconds. */
  seconds: number;
  /** Every block is cached, unmarked and at no charge. */
  automatic?: boolean;
  /** How many positions before a marker are searched. Absent: all. */
  lookBack?: number;
  /** Request options whose change invalidates the cached messages. */
  settings?: unknown;
}

export interface Prompt {
  blocks: Block[];
  window: number;
  maxOutput?: number;
  cache: CacheRules;
  prewarm: boolean;
  droppedThinking: string[];
  /** The response to compare with, for cache diagnostics. */
  compareWith?: string;
}

export type Diagnosis =
  | { change: 'none' }
  | { change: 'not_found' }
  | { change: 'model' | 'settings' | Block['section']; missedTokens: number };

/** An accepted request and its reply. */
export interface Exchange {
  id: string;
  body: Json;
  headers: IncomingHttpHeaders;
  prompt: Prompt;
  reply: Pick<FakeReply, 'text' | 'thinking' | 'stop'> & { calls: { id: string; name: string; json: string }[] };
  usage: FakeUsage;
  diagnosis?: Diagnosis;
}

export interface Context {
  options: FakeOptions;
  headers: IncomingHttpHeaders;
  /** For each call that followed thinking, by id: the model and its thinking. */
  thoughts: ReadonlyMap<string, { model: string; thinking: string }>;
}

/** Stream position, after the text, at which a script can pause or interrupt it. */
export const MIDWAY = Symbol('midway');

export interface Api {
  name: ApiName;
  idPrefix: string;
  callPrefix: string;
  /** Throws a `Rejection` if the real API would reject `body`. */
  parseRequest(body: Json, context: Context): Prompt;
  createOverflowError(tokens: number, window: number, body: Json, options: FakeOptions): Rejection;
  buildErrorBody(rejection: Rejection): Json;
  buildRateLimitHeaders(tokens: number, now: number): Record<string, string>;
  /** The data of each server-sent event. */
  stream(exchange: Exchange): Iterable<Json | typeof MIDWAY>;
  streamError: Json;
  /** Builds the response to a non-streaming pre-warm request. */
  buildPrewarmResponse?(exchange: Exchange): Json;
}

export class Rejection extends Error {
  constructor(
    message: string,
    readonly status = 400,
    readonly details: { code?: string; body?: Json } = {},
  ) {
    super(message);
  }
}

/** Throws a `Rejection` with status 400 unless `condition` is truthy. */
export function assertValid(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Rejection(message);
}
