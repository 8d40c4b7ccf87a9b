import type * as Api from 'openai/resources/responses/responses';
import { defineOptionalField, type OptionalField } from '../optional-fields';
import { isCustomTool } from '../patch-support';
import type { ConfigUpdate, Message, MessageBlock, ModelInfo, ModelRequest } from '../types';
import {
  sanitizeCallArguments,
  toDataUrl,
  resolveEffort,
  resolveOutputLimit,
  encodeMessages,
  toWellFormed,
  sanitizeName,
  getVisibleContent,
  type WireFormat,
} from '../wire';
import { getCacheMode, selectExplicitBreakpoints, markLastPart } from './breakpoints';

const MIN_OUTPUT_TOKENS = 16;
/** The ChatGPT subscription accepts function tools only inside a namespace. */
const NAMESPACE = 'longwick';

type Item = Api.ResponseInputItem;

/** The `native` data of a message or call. `id` links it to the preceding reasoning item. */
export interface ItemIdentity {
  id?: string;
  phase?: Api.ResponseOutputMessage['phase'];
}

function encodeContent(
  message: Exclude<Message, { role: 'assistant' }>,
  model: ModelInfo,
): (Api.ResponseInputText | Api.ResponseInputImage)[] {
  const { text, images } = getVisibleContent(message, model);
  return [
    ...images.map((image) => ({ type: 'input_image', detail: 'auto', image_url: toDataUrl(image) }) as const),
    ...(text ? [{ type: 'input_text', text } as const] : []),
  ];
}

function encodeReplyBlock(block: MessageBlock, withIds: boolean, model: ModelInfo): Item[] {
  if (block.type === 'thinking' || block.type === 'server')
    return withIds && block.native ? [block.native as Item] : [];
  const { id, phase = block.phase } = (block.native ?? {}) as ItemIdentity;
  if (block.type === 'call') {
    const call = {
      id: withIds ? id : undefined,
      namespace: model.subscription ? NAMESPACE : undefined,
      call_id: sanitizeName(block.id),
      name: sanitizeName(block.name),
    };
    const json = sanitizeCallArguments(block.input);
    if (!isCustomTool(block.name, model)) return [{ type: 'function_call', ...call, arguments: json }];
    const { input } = JSON.parse(json) as { input?: unknown };
    // A server may answer with a function call, whose id a custom call cannot carry.
    const customId = call.id?.startsWith('fc') ? undefined : call.id;
    return [{ type: 'custom_tool_call', ...call, id: customId, input: typeof input === 'string' ? input : json }];
  }
  if (!block.text.trim()) return [];
  if (!withIds || !id) return [{ type: 'message', role: 'assistant', phase, content: block.text }];
  const text: Api.ResponseOutputText = { type: 'output_text', text: block.text, annotations: [] };
  return [{ type: 'message', role: 'assistant', id, status: 'completed', phase, content: [text] }];
}

const RESPONSES_FORMAT: WireFormat<Item> = {
  encodeMessage(message, model) {
    if (message.role === 'user')
      return [{ parts: [{ type: 'message', role: 'user', content: encodeContent(message, model) }] }];
    if (message.role === 'tool') {
      // Only an array of parts accepts a cache breakpoint, and the shape must stay the same when a breakpoint moves.
      const asList = model.cache?.marks === 'breakpoint' || message.images?.length;
      const output = asList ? encodeContent(message, model) : getVisibleContent(message, model).text;
      const type = isCustomTool(message.name, model) ? 'custom_tool_call_output' : 'function_call_output';
      return [{ isResult: true, parts: [{ type, call_id: sanitizeName(message.callId), output } as Item] }];
    }
    // The API rejects an item id without its reasoning item, and a reasoning item without a following item.
    const thinking = message.blocks.filter(({ type }) => type === 'thinking');
    const withIds = thinking.length > 0 && thinking.every(({ native }) => native);
    const items = message.blocks.flatMap((block) => encodeReplyBlock(block, withIds, model));
    return [{ parts: items.slice(0, items.findLastIndex(({ type }) => type !== 'reasoning') + 1) }];
  },
  encodeUpdate,
  addBreakpoint(item, lifetime) {
    const mark = { prompt_cache_breakpoint: { mode: 'explicit', ttl: lifetime === 'long' ? '12h' : undefined } };
    if ((item.type === 'function_call_output' || item.type === 'custom_tool_call_output') && Array.isArray(item.output))
      return { ...item, output: markLastPart<object>(item.output, mark) } as Item;
    if (item.type !== 'message' || item.role === 'assistant') return undefined;
    return { ...item, content: markLastPart(item.content as Api.ResponseInputContent[], mark) } as Item;
  },
};

function encodeTools({ tools, webSearch, model }: ModelRequest): Api.Tool[] | undefined {
  // Strict mode, the default, would make every optional parameter required.
  const functions = tools.map(({ name, description, parameters, grammar }) =>
    grammar && isCustomTool(name, model)
      ? ({
          type: 'custom',
          name,
          description,
          format: { type: 'grammar', syntax: 'lark', definition: grammar },
        } as const)
      : ({ type: 'function', name, description, parameters, strict: false } as const),
  );
  const all: Api.Tool[] =
    model.subscription && functions.length
      ? [
          {
            type: 'namespace',
            name: NAMESPACE,
            description: "Tools that work on the user's machine.",
            tools: functions,
          },
        ]
      : functions;
  if (webSearch && model.webSearch) all.push({ type: 'web_search' });
  return all.length ? all : undefined;
}

function encodeUpdate({ effort, addedTools, removedTools }: ConfigUpdate, request: ModelRequest): Item {
  const added = encodeTools({ ...request, tools: addedTools, webSearch: false });
  if (request.model.subscription) return { type: 'additional_tools', role: 'developer', tools: added ?? [] } as Item;
  const add = added?.map((definition) => ({ definition }) as Api.ToolDefinitionEntry);
  const remove = removedTools.length ? removedTools.map((name) => ({ type: 'function', name }) as const) : undefined;
  return { type: 'configuration_update', reasoning: effort && { effort }, tools: (add ?? remove) && { add, remove } };
}

export const OPTIONAL_FIELDS: OptionalField<Api.ResponseCreateParamsBase>[] = [
  {
    // OpenAI generates reasoning summaries only for verified organisations.
    name: 'reasoning.summary',
    errorPattern: /reasoning[. ]summar/i,
    omit: (body) =>
      body.reasoning?.summary ? { ...body, reasoning: { ...body.reasoning, summary: undefined } } : undefined,
  },
  defineOptionalField('prompt_cache_key'),
  { ...defineOptionalField<Api.ResponseCreateParamsBase>('service_tier'), errorPattern: /service.tier|\bflex\b/i },
];

export function buildResponsesRequest(request: ModelRequest, purpose: 'reply' | 'warm'): Api.ResponseCreateParamsBase {
  const { model, system } = request;
  const usesBreakpoints = model.cache?.marks === 'breakpoint';
  const effort = resolveEffort(request);
  const usesReasoning = Boolean(model.thinkingControl ?? effort);
  const limit = model.subscription ? undefined : resolveOutputLimit(request);
  const fields: Omit<Api.ResponseCreateParamsBase, 'input'> = {
    model: model.id,
    store: false,
    service_tier: model.serviceTier,
    max_output_tokens: limit && Math.max(limit, MIN_OUTPUT_TOKENS),
    reasoning: usesReasoning ? { effort, summary: 'auto' } : undefined,
    include: usesReasoning ? ['reasoning.encrypted_content'] : undefined,
    prompt_cache_key: request.cacheKey,
    prompt_cache_options: usesBreakpoints
      ? {
          mode: getCacheMode(request),
          comparison_response_id: request.previousResponseId,
          prewarm: purpose === 'warm' || undefined,
        }
      : undefined,
    tools: encodeTools(request),
  };
  // `instructions` accepts no breakpoint, and GPT-6.2 and later put it after the input, where it is never cached.
  const developerMessage: Item | undefined = system
    ? { type: 'message', role: 'developer', content: [{ type: 'input_text', text: system }] }
    : undefined;
  const cacheBreakpoints = usesBreakpoints ? selectExplicitBreakpoints(request) : [];
  return {
    ...toWellFormed(fields),
    input: encodeMessages<Item, Item>({ ...request, cacheBreakpoints }, RESPONSES_FORMAT, developerMessage),
  };
}
