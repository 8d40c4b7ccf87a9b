// Converts a conversation to the message list of any of the three APIs.
import { createHash } from 'node:crypto';
import type { Image } from '../session/content';
import type { Effort } from '../settings/schema';
import type { CacheBreakpoint, ConfigUpdate, Message, ModelInfo, ModelRequest } from './types';

export type Lifetime = CacheBreakpoint['lifetime'];

export interface MessageFragment<Part> {
  /** If set, `parts` are content blocks, merged with adjacent fragments of that role. Otherwise they are list items. */
  role?: 'user' | 'assistant';
  parts: Part[];
  /** Tool results are sent directly after their assistant message, before any user content. */
  isResult?: boolean;
}

export interface WireFormat<Part> {
  encodeMessage(message: Message, model: ModelInfo): MessageFragment<Part>[];
  /** Returns a list item. Absent for an API that has no such item. */
  encodeUpdate?(update: ConfigUpdate, request: ModelRequest): Part;
  /** Returns a copy of `part` with a cache breakpoint, or `undefined` if its type does not accept one. */
  addBreakpoint(part: Part, lifetime: Lifetime, model: ModelInfo): Part | undefined;
}

function isWellFormed(value: unknown): boolean {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value !== 'object') return true;
  for (const key in value) if (!key.isWellFormed() || !isWellFormed(value[key as keyof object])) return false;
  return true;
}

/** Returns the JSON value `value`, or a copy without its unpaired surrogates, for which the APIs reject the whole body. */
export function toWellFormed<Value>(value: Value): Value {
  if (isWellFormed(value)) return value;
  if (typeof value === 'string') return value.toWellFormed() as Value;
  if (Array.isArray(value)) return value.map(toWellFormed) as Value;
  const entries = Object.entries(value as object).map(([key, item]) => [key.toWellFormed(), toWellFormed(item)]);
  return Object.fromEntries(entries) as Value;
}

/** Messages are immutable, so each is encoded once per format and model. */
const fragmentCache = new WeakMap<Message, { format: unknown; modelKey: string; fragments: unknown[] }>();

/** Returns the fragments in sending order. `endIndexes[i]` is the fragment count up to and including message `i`. */
function encodeFragments<Part>(
  request: ModelRequest,
  format: WireFormat<Part>,
): { fragments: MessageFragment<Part>[]; endIndexes: number[] } {
  const { messages, model, configUpdates } = request;
  const modelKey = `${model.ref} ${model.images}`;
  const encodeMessage = (message: Message): MessageFragment<Part>[] => {
    const cached = fragmentCache.get(message);
    if (cached?.format === format && cached.modelKey === modelKey) return cached.fragments as MessageFragment<Part>[];
    const fragments = toWellFormed(format.encodeMessage(message, model).filter(({ parts }) => parts.length));
    fragmentCache.set(message, { format, modelKey, fragments });
    return fragments;
  };
  const fragments: MessageFragment<Part>[] = [];
  const endIndexes: number[] = [];
  const appendUpdate = (beforeIndex: number | undefined): void => {
    const update = configUpdates?.find((candidate) => candidate.beforeIndex === beforeIndex);
    if (update && format.encodeUpdate) fragments.push({ parts: [toWellFormed(format.encodeUpdate(update, request))] });
  };
  let resultIndex = 0;
  // Consecutive assistant messages are encoded as one.
  let pending: Extract<Message, { role: 'assistant' }> | undefined;
  messages.forEach((next, index) => {
    appendUpdate(index);
    const message =
      pending && next.role === 'assistant' ? { ...pending, blocks: [...pending.blocks, ...next.blocks] } : next;
    pending = message.role === 'assistant' && messages[index + 1]?.role === 'assistant' ? message : undefined;
    for (const fragment of pending ? [] : encodeMessage(message)) {
      if (fragment.isResult) fragments.splice(resultIndex++, 0, fragment);
      else fragments.push(fragment);
    }
    if (message.role === 'assistant') resultIndex = fragments.length;
    endIndexes.push(fragments.length);
  });
  appendUpdate(undefined);
  return { fragments, endIndexes };
}

/** Applies `mark` to the last part before `fragments[endIndex]` that accepts a cache breakpoint. */
function insertBreakpoint<Part>(
  fragments: MessageFragment<Part>[],
  endIndex: number,
  mark: (part: Part) => Part | undefined,
): void {
  for (let index = endIndex - 1; index >= 0; index--) {
    const fragment = fragments[index]!;
    for (let partIndex = fragment.parts.length - 1; partIndex >= 0; partIndex--) {
      const marked = mark(fragment.parts[partIndex]!);
      if (!marked) continue;
      fragments[index] = { ...fragment, parts: fragment.parts.with(partIndex, marked) };
      return;
    }
  }
}

/** Returns the API's list of `Item`s for `request`, with its cache breakpoints, after the optional `systemItem`. */
export function encodeMessages<Part, Item>(request: ModelRequest, format: WireFormat<Part>, systemItem?: Part): Item[] {
  const { fragments, endIndexes } = encodeFragments(request, format);
  // Reverse order: of two breakpoints on one block, the long one is applied last and wins.
  for (const { index, lifetime } of request.cacheBreakpoints.toReversed()) {
    insertBreakpoint(fragments, endIndexes[index] ?? 0, (part) => format.addBreakpoint(part, lifetime, request.model));
  }
  const items: unknown[] = [];
  if (systemItem) {
    const lifetime = getSystemPromptLifetime(request);
    items.push(toWellFormed((lifetime && format.addBreakpoint(systemItem, lifetime, request.model)) || systemItem));
  }
  let content: Part[] = [];
  fragments.forEach(({ role, parts }, index) => {
    if (!role) items.push(...parts);
    else if (role === fragments[index - 1]?.role) content.push(...parts);
    else items.push({ role, content: (content = [...parts]) });
  });
  return items as Item[];
}

export function getSystemPromptLifetime({ cacheBreakpoints }: ModelRequest): Lifetime | undefined {
  return cacheBreakpoints.find(({ index }) => index === -1)?.lifetime;
}

export function createCacheControl(lifetime: Lifetime): { type: 'ephemeral'; ttl?: '1h' } {
  return lifetime === 'long' ? { type: 'ephemeral', ttl: '1h' } : { type: 'ephemeral' };
}

/** Returns `effort` if the model supports it, otherwise `high` if it supports that. */
export function resolveEffort({ effort, model }: ModelRequest): Effort | undefined {
  if (!effort) return undefined;
  return model.efforts.includes(effort) ? effort : model.efforts.find((level) => level === 'high');
}

export function resolveOutputLimit({ maxOutputTokens, model }: ModelRequest): number | undefined {
  return maxOutputTokens ? Math.min(maxOutputTokens, model.maxOutput ?? Infinity) : undefined;
}

/** Returns the content of `message` that `model` accepts. `text` is empty only if there are images. */
export function getVisibleContent(
  message: { text: string; images?: Image[] },
  model: ModelInfo,
): { text: string; images: Image[] } {
  const { images = [] } = message;
  const text = message.text.trim() ? message.text : '';
  if (!images.length) return { text: text || '(empty)', images };
  if (model.images) return { text, images };
  return { text: `${text}\n[An image was left out: this model takes only text.]`.trimStart(), images: [] };
}

export function toDataUrl({ mediaType, data }: Image): string {
  return `data:${mediaType};base64,${data}`;
}

/** Converts a tool call's id or name to at most `maxChars` characters that every API accepts. */
export function sanitizeName(name: string, maxChars = 64): string {
  if (/^[\w-]+$/.test(name) && name.length <= maxChars) return name;
  return `${name.replace(/[^\w-]/g, '_').slice(0, 24)}_${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;
}

/**
 * Returns `{}` if `input` is not a JSON object, since servers parse earlier calls. The tool result reports the syntax
 * error.
 */
export function sanitizeCallArguments(input: string): string {
  try {
    JSON.parse(input);
    return input.trimStart().startsWith('{') ? input : '{}';
  } catch {
    return '{}';
  }
}

/** For a client of Anthropic's SDK, which appends the version segment itself. */
export function stripApiVersion(baseUrl: string): string {
  return baseUrl.replace(/\/v1$/, '');
}
