import { OpenAI } from 'openai/client';
import type { ReplyBlock, ToolCall, Usage } from '../../session/content';
import { type Adapter, type OnEvent } from '../adapter';
import { ServerResponseError } from '../failures';
import { sendWithOptionalFields } from '../optional-fields';
import { readUntilComplete } from '../stream-end';
import type { Reply } from '../types';
import { buildChatRequest, OPTIONAL_FIELDS, type ThinkingForm } from './chat-request';
import { observeDoneEvent, resolveStopReason } from './chat-stream-end';
import { splitAtUnopenedTag, ThinkTagSplitter } from './think-tags';
import { type CacheCounts, splitUsage } from './usage';

/** Time allowed after `finish_reason` for the usage chunk, which a gateway may have to compute first. */
const USAGE_TIMEOUT_MS = 3000;

// The SDK's types describe OpenAI's chunks. Compatible servers omit fields and add others.
interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: string | object | null } | null;
  extra_content?: object;
}

interface ReasoningDetail {
  type: string;
  index?: number;
  text?: string;
  summary?: string;
  signature?: string;
}

/** Mistral's reasoning models stream a list of these in place of a string. */
interface ContentPart {
  text?: string;
  thinking?: ContentPart[];
}

interface Delta {
  content?: string | ContentPart[] | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: ReasoningDetail[] | null;
  tool_calls?: CallDelta[] | null;
}

interface Chunk {
  id?: string;
  choices?: { delta?: Delta; finish_reason?: string | null; error?: object }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    total_tokens?: number;
    prompt_tokens_details?: CacheCounts | null;
    prompt_cache_hit_tokens?: number;
    cost?: number;
    is_byok?: boolean;
    cost_details?: { upstream_inference_cost?: number | null };
  } | null;
  timings?: { cache_n?: number };
}

function parseUsage(usage: NonNullable<Chunk['usage']>, timings: Chunk['timings']): Usage {
  const {
    prompt_tokens: prompt = 0,
    completion_tokens = 0,
    total_tokens = 0,
    prompt_tokens_details: details,
    cost,
  } = usage;
  const cached_tokens = details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? timings?.cache_n;
  // Gemini bills thinking as output, but counts it only in the total.
  const output = Math.max(completion_tokens, total_tokens - prompt);
  // With the user's own upstream key, OpenRouter's `cost` is only its fee.
  const upstreamCost = (usage.is_byok && usage.cost_details?.upstream_inference_cost) || 0;
  return {
    ...splitUsage(prompt, output, { ...details, cached_tokens }),
    reportedCost: typeof cost === 'number' ? cost + upstreamCost : undefined,
  };
}

const joinPartText = (parts: ContentPart[]): string => parts.map(({ text }) => text ?? '').join('');

class ReplyBuilder {
  isRefusal = false;
  private text = '';
  private thinking = '';
  private field: 'reasoning_content' | 'reasoning' | undefined;
  private readonly details: ReasoningDetail[] = [];
  private readonly calls: { index?: number; call: ToolCall }[] = [];

  private readonly splitter = new ThinkTagSplitter((channel, text) => this.appendText(channel, text));

  constructor(private readonly onEvent: OnEvent) {}

  addDelta(delta: Delta): void {
    const parts = Array.isArray(delta.content) ? delta.content : [{ text: delta.content ?? '' }];
    if (delta.reasoning_content || delta.reasoning)
      this.field = delta.reasoning_content ? 'reasoning_content' : 'reasoning';
    const thinking =
      delta.reasoning_content || delta.reasoning || joinPartText(parts.flatMap((part) => part.thinking ?? []));
    if (thinking) this.appendText('thinking', thinking);
    const text = joinPartText(parts) || delta.refusal;
    if (text) this.splitter.write(text);
    this.isRefusal ||= Boolean(delta.refusal);
    delta.reasoning_details?.forEach((detail) => this.addDetail(detail));
    delta.tool_calls?.forEach((call) => this.addCall(call));
  }

  buildBlocks(): ReplyBlock[] {
    this.splitter.flush();
    const unopened = this.thinking ? undefined : splitAtUnopenedTag(this.text);
    const { thinking, text, tags } = unopened ?? { thinking: this.thinking, text: this.text, tags: this.splitter.tags };
    const native: ThinkingForm | undefined = this.details.length
      ? { details: this.details }
      : this.field
        ? { field: this.field }
        : tags && { tags };
    const blocks: ReplyBlock[] =
      thinking.trim() || this.details.length || this.field ? [{ type: 'thinking', text: thinking, native }] : [];
    if (text) blocks.push({ type: 'text', text });
    return [...blocks, ...this.calls.map(({ call }) => ({ ...call, input: call.input || '{}' }))];
  }

  private appendText(channel: 'text' | 'thinking', text: string): void {
    this[channel] += text;
    this.onEvent({ type: channel, text });
  }

  /**
   * Merges fragments of a reasoning block: OpenRouter streams them separately and requires the complete signed block on
   * replay.
   */
  private addDetail(detail: ReasoningDetail): void {
    const last = this.details.at(-1);
    const field =
      detail.type === 'reasoning.text' ? 'text' : detail.type === 'reasoning.summary' ? 'summary' : undefined;
    if (!field || last?.type !== detail.type || last.index !== detail.index || last.signature)
      this.details.push(detail);
    else Object.assign(last, detail, { [field]: (last[field] ?? '') + (detail[field] ?? '') });
  }

  /** Gemini omits `index`, and Ollama uses the same one for every call, so a new id or name also starts a call. */
  private addCall({ index, id, function: called, extra_content }: CallDelta): void {
    const { name, arguments: input } = called ?? {};
    let call = this.calls.findLast((known) => known.index === index)?.call;
    if (!call || (name && (id ? id !== call.id : index === undefined))) {
      call = { type: 'call', id: id ?? '', name: '', input: '' };
      this.calls.push({ index, call });
    }
    if (name && !call.name) {
      call.name = name;
      this.onEvent({ type: 'call', name });
    }
    call.input += input && typeof input === 'object' ? JSON.stringify(input) : (input ?? '');
    if (extra_content) call.native = extra_content;
  }
}

async function readCompletion(
  chunks: AsyncIterable<Chunk>,
  onEvent: OnEvent,
  hasDoneEvent: () => boolean,
): Promise<Reply> {
  const builder = new ReplyBuilder(onEvent);
  let finishReason: string | undefined;
  let hasUsageChunk = false;
  let usage: Usage | undefined;
  let responseId: string | undefined;
  for await (const chunk of chunks) {
    const choice = chunk.choices?.[0];
    responseId ||= chunk.id;
    if (choice?.delta) builder.addDelta(choice.delta);
    if (chunk.usage) {
      usage = parseUsage(chunk.usage, chunk.timings);
      onEvent({ type: 'usage', usage });
    }
    if (choice?.finish_reason === 'error') throw new ServerResponseError(choice.error);
    finishReason = choice?.finish_reason || finishReason;
    hasUsageChunk ||= Boolean(chunk.usage && !choice);
  }
  const blocks = builder.buildBlocks();
  const hasEndMarker = hasUsageChunk || hasDoneEvent();
  const stop = resolveStopReason(blocks, { finishReason, hasEndMarker, isRefusal: builder.isRefusal });
  return { blocks, stop, usage, responseId };
}

export const adapter: Adapter = {
  async stream(endpoint, request, signal, onEvent) {
    const options = endpoint.getSdkOptions();
    let isDone = false;
    const client = new OpenAI({ ...options, fetch: observeDoneEvent(options.fetch, () => (isDone = true)) });
    const stream = await sendWithOptionalFields(
      buildChatRequest(request),
      OPTIONAL_FIELDS,
      endpoint.rejectedFields,
      (body) => client.chat.completions.create(body, { signal }),
    );
    const chunks = readUntilComplete<Chunk>(
      stream,
      (chunk) => Boolean(chunk.choices?.[0]?.finish_reason),
      USAGE_TIMEOUT_MS,
    );
    const reply = await readCompletion(chunks, onEvent, () => isDone);
    // LiteLLM's header is 0 if it was sent before the cost was known.
    const cost = Number(endpoint.responseHeaders?.get('x-litellm-response-cost'));
    if (reply.usage && cost > 0) reply.usage.reportedCost ??= cost;
    return reply;
  },
};
