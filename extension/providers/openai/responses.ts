import { OpenAI } from 'openai/client';
import type * as Api from 'openai/resources/responses/responses';
import type { ReplyBlock, ReplyStop, Usage } from '../../session/content';
import { type Adapter, formatCacheDiagnosis, type OnEvent, INCOMPLETE_STREAM_MESSAGE } from '../adapter';
import { ProviderError } from '../errors';
import { ServerResponseError } from '../failures';
import { sendWithOptionalFields } from '../optional-fields';
import { FLEX_PRICE_FACTOR } from '../service-tier';
import { readUntilComplete } from '../stream-end';
import type { ModelInfo, Reply } from '../types';
import { type ItemIdentity, OPTIONAL_FIELDS, buildResponsesRequest } from './responses-request';
import { splitUsage } from './usage';

const TERMINAL_EVENTS = ['response.completed', 'response.incomplete', 'response.failed'];

function parseUsage(
  { usage, service_tier }: Api.Response,
  items: Api.ResponseOutputItem[],
  model: ModelInfo,
): Usage | undefined {
  if (!usage) return undefined;
  // Opening a page, or looking within one, is not billed as a search.
  const searches = items.filter((item) => item.type === 'web_search_call' && item.action?.type === 'search').length;
  return {
    ...splitUsage(usage.input_tokens, usage.output_tokens, usage.input_tokens_details),
    webSearches: searches || undefined,
    // The response names the tier that served it, which can differ from the requested one.
    ...(model.serviceTier && service_tier !== model.serviceTier && { priceFactor: 1 / FLEX_PRICE_FACTOR }),
  };
}

function formatSearchLabel({ action }: Api.ResponseFunctionWebSearch): string {
  if (action?.type === 'search') return `Searched the web: ${action.queries?.join('; ') ?? action.query ?? ''}`;
  return `Read ${action?.url ?? 'a web page'}`;
}

function toReplyBlocks(item: Api.ResponseOutputItem): ReplyBlock[] {
  switch (item.type) {
    case 'message': {
      const text = item.content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('');
      return [{ type: 'text', text, native: { id: item.id, phase: item.phase ?? undefined } satisfies ItemIdentity }];
    }
    case 'reasoning': {
      const { type, id, summary = [], content, encrypted_content } = item;
      const text = [...summary, ...(content ?? [])].map((part) => part.text).join('\n\n');
      // With `store: false`, an item without `encrypted_content` cannot be replayed.
      return [
        { type: 'thinking', text, native: encrypted_content ? { type, id, summary, encrypted_content } : undefined },
      ];
    }
    case 'function_call':
      return [
        {
          type: 'call',
          id: item.call_id,
          name: item.name,
          input: item.arguments || '{}',
          native: { id: item.id } satisfies ItemIdentity,
        },
      ];
    case 'custom_tool_call': {
      const { id, call_id, name, input } = item;
      return [
        { type: 'call', id: call_id, name, input: JSON.stringify({ input }), native: { id } satisfies ItemIdentity },
      ];
    }
    case 'web_search_call':
      return [{ type: 'server', label: formatSearchLabel(item), native: item }];
    default:
      return [];
  }
}

function getStopReason(response: Api.Response, items: Api.ResponseOutputItem[]): ReplyStop {
  if (response.status === 'incomplete')
    return response.incomplete_details?.reason === 'content_filter' ? 'refusal' : 'length';
  if (items.some(({ type }) => type === 'function_call' || type === 'custom_tool_call')) return 'tools';
  const refused = items.some((item) => item.type === 'message' && item.content.some(({ type }) => type === 'refusal'));
  return refused ? 'refusal' : 'end';
}

/** Azure sends `encrypted_content` only in `finalItems`, the output of the last event. */
function addEncryptedContent(
  item: Api.ResponseOutputItem,
  finalItems: Api.ResponseOutputItem[],
): Api.ResponseOutputItem {
  if (item.type !== 'reasoning' || item.encrypted_content) return item;
  const finalItem = finalItems.find(({ id }) => id === item.id);
  return finalItem?.type === 'reasoning' ? { ...item, encrypted_content: finalItem.encrypted_content } : item;
}

async function readResponse(
  events: AsyncIterable<Api.ResponseStreamEvent>,
  model: ModelInfo,
  onEvent: OnEvent,
): Promise<Reply> {
  const completedItems: Api.ResponseOutputItem[] = [];
  let response: Api.Response | undefined;
  for await (const event of events) {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        onEvent({ type: 'text', text: event.delta });
        break;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        onEvent({ type: 'thinking', text: event.delta });
        break;
      case 'response.reasoning_summary_part.added':
        if (event.summary_index > 0) onEvent({ type: 'thinking', text: '\n\n' });
        break;
      case 'response.output_item.added':
        if (event.item.type === 'function_call' || event.item.type === 'custom_tool_call')
          onEvent({ type: 'call', name: event.item.name });
        break;
      case 'response.output_item.done':
        completedItems.push(event.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        response = event.response;
        break;
      case 'error':
        throw new ServerResponseError(event);
      default:
      // Other events repeat data of the completed items.
    }
  }
  if (!response || response.status === 'cancelled') throw new Error(INCOMPLETE_STREAM_MESSAGE);

  // A truncated item has no `output_item.done` event, and a subscription's last event has an empty `output`.
  const finalItems = response.output ?? [];
  const items = [
    ...completedItems.map((item) => addEncryptedContent(item, finalItems)),
    ...finalItems.slice(completedItems.length),
  ];
  const usage = parseUsage(response, items, model);
  if (usage) onEvent({ type: 'usage', usage });
  if (response.error || response.status === 'failed') throw new ServerResponseError(response.error);
  const diagnostics = response.prompt_cache_diagnostics;
  return {
    blocks: items.flatMap(toReplyBlocks),
    stop: getStopReason(response, items),
    usage,
    responseId: response.id,
    cacheDiagnosis:
      diagnostics && 'reason' in diagnostics
        ? formatCacheDiagnosis(diagnostics.reason, diagnostics.cache_missed_tokens)
        : undefined,
  };
}

export const adapter: Adapter = {
  async stream(endpoint, request, signal, onEvent) {
    const body = buildResponsesRequest(request, 'reply');
    const client = new OpenAI(endpoint.getSdkOptions());
    const hadServiceTier = !endpoint.rejectedFields.has('service_tier');
    const events = await sendWithOptionalFields(body, OPTIONAL_FIELDS, endpoint.rejectedFields, (params) =>
      client.responses.create({ ...params, stream: true }, { signal }),
    );
    if (hadServiceTier && endpoint.rejectedFields.has('service_tier'))
      onEvent({ type: 'warning', text: `${request.model.name} has no flex tier, so it is billed at standard prices.` });
    return readResponse(
      readUntilComplete(events, ({ type }) => TERMINAL_EVENTS.includes(type)),
      request.model,
      onEvent,
    );
  },
  async warm(endpoint, request, signal) {
    if (request.model.cache?.marks !== 'breakpoint') {
      throw new ProviderError('rejected', `${request.model.name} has no request that only renews its cache.`);
    }
    const body = buildResponsesRequest(request, 'warm');
    const client = new OpenAI(endpoint.getSdkOptions());
    const response = await sendWithOptionalFields(body, OPTIONAL_FIELDS, endpoint.rejectedFields, (params) =>
      client.responses.create({ ...params, stream: false }, { signal }),
    );
    return parseUsage(response, [], request.model) ?? splitUsage(0, 0, undefined);
  },
};
