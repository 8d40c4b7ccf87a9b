import type * as Api from '@anthropic-ai/sdk/resources/messages/messages';
import { formatPlural } from '../../protocol/format';
import { countInputTokens, type ReplyBlock, type ReplyStop, type Usage } from '../../session/content';
import { formatCacheDiagnosis, type OnEvent, INCOMPLETE_STREAM_MESSAGE } from '../adapter';
import type { Reply } from '../types';
import { sanitizeCallArguments } from '../wire';

const US_INFERENCE_FACTOR = 1.1;

const STOP_REASONS: Partial<Record<Api.StopReason, ReplyStop>> = {
  max_tokens: 'length',
  pause_turn: 'pause',
  refusal: 'refusal',
  model_context_window_exceeded: 'window',
  schema_enforcement_failed: 'invalid',
};

export function parseUsage(usage: Api.Usage): Usage {
  const long = usage.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  return {
    input: usage.input_tokens ?? 0,
    cacheRead: usage.cache_read_input_tokens ?? 0,
    cacheWrite: Math.max(0, (usage.cache_creation_input_tokens ?? 0) - long),
    cacheWriteLong: long,
    output: usage.output_tokens ?? 0,
    cacheReported: typeof usage.cache_read_input_tokens === 'number',
    webSearches: usage.server_tool_use?.web_search_requests || undefined,
    priceFactor: usage.inference_geo === 'us' ? US_INFERENCE_FACTOR : undefined,
  };
}

/** Markdown links to the pages that a passage cites. */
function formatCitationLinks({ citations }: Api.TextBlock): string {
  const urls = (citations ?? []).flatMap((cited) => ('url' in cited && URL.canParse(cited.url) ? [cited.url] : []));
  return [...new Set(urls)].map((url) => ` ([${new URL(url).host}](<${new URL(url).href}>))`).join('');
}

interface PartialBlock {
  block: Api.ContentBlock;
  json: string;
}

function toReplyBlock({ block, json }: PartialBlock): ReplyBlock {
  switch (block.type) {
    case 'text':
      return block.citations?.length && block.text.trim()
        ? { type: 'text', text: block.text + formatCitationLinks(block), native: block }
        : { type: 'text', text: block.text };
    case 'thinking':
      return { type: 'thinking', text: block.thinking, native: block.signature ? block : undefined };
    case 'redacted_thinking':
      return { type: 'thinking', text: '', native: block };
    case 'tool_use':
      return { type: 'call', id: block.id, name: block.name, input: json || JSON.stringify(block.input ?? {}) };
    case 'server_tool_use': {
      const input = (json ? JSON.parse(sanitizeCallArguments(json)) : block.input) as { query?: string };
      return { type: 'server', label: `Searched the web: ${input.query ?? ''}`, native: { ...block, input } };
    }
    case 'web_search_tool_result': {
      const { content } = block;
      const label = Array.isArray(content)
        ? `Found ${formatPlural(content.length, 'page')}`
        : `The search failed: ${content.error_code}`;
      return { type: 'server', label, native: block };
    }
    default:
      return { type: 'server', label: block.type };
  }
}

function applyDelta(partial: PartialBlock, delta: Api.RawContentBlockDelta, onEvent: OnEvent): void {
  const { block } = partial;
  if (delta.type === 'input_json_delta') partial.json += delta.partial_json;
  if (block.type === 'text' && delta.type === 'citations_delta') (block.citations ??= []).push(delta.citation);
  if (block.type === 'thinking' && delta.type === 'signature_delta') block.signature = delta.signature;
  if (block.type === 'text' && delta.type === 'text_delta') {
    block.text += delta.text;
    onEvent({ type: 'text', text: delta.text });
  }
  if (block.type === 'thinking' && delta.type === 'thinking_delta') {
    block.thinking += delta.thinking;
    onEvent({ type: 'thinking', text: delta.thinking });
  }
}

export async function readMessage(events: AsyncIterable<Api.RawMessageStreamEvent>, onEvent: OnEvent): Promise<Reply> {
  const partial = new Map<number, PartialBlock>();
  let start: Api.Message | undefined;
  let counts = {} as Api.Usage;
  let usage: Usage | undefined;
  let stopReason: Api.StopReason | null = null;

  const updateUsage = (latest: Api.Usage | Api.MessageDeltaUsage | undefined): void => {
    if (!latest) return;
    counts = { ...counts, ...Object.fromEntries(Object.entries(latest).filter(([, value]) => value !== null)) };
    usage = parseUsage(counts);
    // Each search processes the prompt again, and the final usage is the sum of all passes.
    if (usage.webSearches && start?.usage) usage.contextTokens = countInputTokens(parseUsage(start.usage));
    onEvent({ type: 'usage', usage });
  };

  for await (const event of events) {
    if (event.type === 'content_block_delta') {
      applyDelta(partial.get(event.index)!, event.delta, onEvent);
    } else if (event.type === 'content_block_start') {
      partial.set(event.index, { block: event.content_block, json: '' });
      if (event.content_block.type === 'tool_use') onEvent({ type: 'call', name: event.content_block.name });
    } else if (event.type === 'message_start') {
      start = event.message;
      updateUsage(start.usage);
    } else if (event.type === 'message_delta') {
      stopReason = event.delta.stop_reason ?? stopReason;
      updateUsage(event.usage);
    }
  }
  if (!stopReason) throw new Error(INCOMPLETE_STREAM_MESSAGE);

  const blocks = [...partial.values()].map(toReplyBlock);
  const miss = start?.diagnostics?.cache_miss_reason;
  return {
    blocks,
    stop: STOP_REASONS[stopReason] ?? (blocks.some(({ type }) => type === 'call') ? 'tools' : 'end'),
    usage,
    responseId: start?.id,
    cacheDiagnosis:
      miss && 'cache_missed_input_tokens' in miss
        ? formatCacheDiagnosis(miss.type, miss.cache_missed_input_tokens)
        : undefined,
  };
}
