import type { BetaThinkingConfigParam } from '@anthropic-ai/sdk/resources/beta/messages/messages';
import type * as Api from '@anthropic-ai/sdk/resources/messages/messages';
import type { ReplyBlock } from '../../session/content';
import type { Effort } from '../../settings/schema';
import { ProviderError } from '../errors';
import { DEFAULT_MAX_OUTPUT_TOKENS } from '../models';
import { defineOptionalField, type OptionalField } from '../optional-fields';
import type { Message, ModelInfo, ModelRequest } from '../types';
import {
  createCacheControl,
  sanitizeCallArguments,
  resolveEffort,
  getSystemPromptLifetime,
  resolveOutputLimit,
  encodeMessages,
  toWellFormed,
  sanitizeName,
  getVisibleContent,
  type WireFormat,
} from '../wire';
import { DEFERRED_PLACEHOLDER_TOOL, encodeSystemMessage, listUpdateBetas, restateEffort } from './config-update';

/** `budget_tokens` by effort, for models whose `thinkingControl` is `budget`. */
const THINKING_BUDGETS: Record<Effort, number> = { low: 2048, medium: 6144, high: 16_384, xhigh: 16_384, max: 16_384 };
/** The API's minimum. */
const MIN_THINKING_BUDGET_TOKENS = 1024;

/** With callers other than `direct`, searches run in a code sandbox that some models lack. */
const WEB_SEARCH: Api.WebSearchTool20260318 = {
  type: 'web_search_20260318',
  name: 'web_search',
  allowed_callers: ['direct'],
};

type Block = Api.ContentBlockParam;
type Body = Api.MessageCreateParamsBase;

function omitTools(body: Body, isOmitted: (tool: Api.ToolUnion) => boolean): Body | undefined {
  const tools = body.tools?.filter((tool) => !isOmitted(tool));
  return tools?.length === body.tools?.length ? undefined : { ...body, tools: tools?.length ? tools : undefined };
}

/** Fields that Anthropic's own API accepts and a gateway to Bedrock or Vertex may reject. */
export const OPTIONAL_FIELDS: OptionalField<Body>[] = [
  defineOptionalField('diagnostics'),
  {
    name: 'eager_input_streaming',
    errorPattern: /eager_input_streaming/,
    omit: (body) =>
      body.tools?.some((tool) => 'input_schema' in tool && tool.eager_input_streaming)
        ? { ...body, tools: body.tools.map((tool) => ({ ...tool, eager_input_streaming: undefined })) }
        : undefined,
  },
  {
    name: 'web_search',
    errorPattern: /web[_ ]search(?!_(tool_)?result)/i,
    omit: (body) => omitTools(body, ({ type }) => type === WEB_SEARCH.type),
  },
  {
    name: 'defer_loading',
    errorPattern: /defer_loading/,
    omit: (body) => omitTools(body, (tool) => 'name' in tool && tool.name === DEFERRED_PLACEHOLDER_TOOL.name),
  },
];

/** Groups of `OPTIONAL_FIELDS` to omit after a rejection that names none. Web search is last, since users notice it. */
export const FIRST_PARTY_FIELD_GROUPS = [['diagnostics', 'eager_input_streaming', 'defer_loading'], ['web_search']];

const isThinking = ({ type }: Block): boolean => type === 'thinking' || type === 'redacted_thinking';

function encodeContent(
  message: Exclude<Message, { role: 'assistant' }>,
  model: ModelInfo,
): (Api.TextBlockParam | Api.ImageBlockParam)[] {
  const { text, images } = getVisibleContent(message, model);
  return [
    ...images.map(
      ({ mediaType, data }) => ({ type: 'image', source: { type: 'base64', media_type: mediaType, data } }) as const,
    ),
    ...(text ? [{ type: 'text', text } as const] : []),
  ];
}

function encodeReplyBlock(block: ReplyBlock): Block[] {
  if (block.type === 'call') {
    const input: unknown = JSON.parse(sanitizeCallArguments(block.input));
    return [{ type: 'tool_use', id: sanitizeName(block.id), name: sanitizeName(block.name), input }];
  }
  if (block.native) return [block.native as Block];
  return block.type === 'text' && block.text.trim() ? [{ type: 'text', text: block.text }] : [];
}

const FORMAT: WireFormat<Block> = {
  encodeMessage(message, model) {
    if (message.role === 'user') return [{ role: 'user', parts: encodeContent(message, model) }];
    if (message.role === 'assistant') {
      const blocks = message.blocks.flatMap(encodeReplyBlock);
      // The API rejects a message that ends in a thinking block, as a truncated reply can.
      return [{ role: 'assistant', parts: blocks.slice(0, blocks.findLastIndex((block) => !isThinking(block)) + 1) }];
    }
    const { text, images } = getVisibleContent(message, model);
    // An error result accepts only text, so its images are sent as user content after the results.
    const detachesImages = message.isError && images.length > 0;
    const result: Api.ToolResultBlockParam = {
      type: 'tool_result',
      tool_use_id: sanitizeName(message.callId),
      content: images.length && !detachesImages ? encodeContent(message, model) : text || '(an image, which follows)',
      is_error: message.isError || undefined,
    };
    const caption = `The image above is from the result of ${sanitizeName(message.name)}.`;
    return [
      { role: 'user', isResult: true, parts: [result] },
      { role: 'user', parts: detachesImages ? encodeContent({ role: 'user', text: caption, images }, model) : [] },
    ];
  },
  // `encodeMessages` sends it as a message, not as a block.
  encodeUpdate: (update, request) => encodeSystemMessage(update, request) as unknown as Block,
  addBreakpoint: (block, lifetime) =>
    isThinking(block) ? undefined : ({ ...block, cache_control: createCacheControl(lifetime) } as Block),
};

/**
 * Removes search calls without a result and results without a call. A call in the last reply is kept, since the API
 * will complete it.
 */
function dropUnpairedSearchBlocks(messages: Message[]): Message[] {
  const getSearchId = ({ native }: ReplyBlock): string => {
    const { id, tool_use_id } = native as { id?: string; tool_use_id: string };
    return id ?? tool_use_id;
  };
  const unpairedBlocks = new Map<string, ReplyBlock>();
  for (const message of messages) {
    if (message.role !== 'assistant') continue;
    for (const block of message.blocks)
      if (block.type === 'server' && block.native && !unpairedBlocks.delete(getSearchId(block)))
        unpairedBlocks.set(getSearchId(block), block);
  }
  if (!unpairedBlocks.size) return messages;
  const lastNonToolMessage = messages.findLast(({ role }) => role !== 'tool');
  const dropped = new Set(unpairedBlocks.values());
  return messages.map((message) => {
    if (message.role !== 'assistant' || !message.blocks.some((block) => dropped.has(block))) return message;
    const isPending = (block: ReplyBlock): boolean =>
      message === lastNonToolMessage && (block.native as Block).type === 'server_tool_use';
    return { ...message, blocks: message.blocks.filter((block) => !dropped.has(block) || isPending(block)) };
  });
}

/** Whether the current tool-use turn began without a thinking block. The API then rejects a thinking budget. */
function openRoundLacksThinking(messages: Message[]): boolean {
  let first: ReplyBlock | undefined;
  let answered = false;
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index]!;
    if (message.role === 'tool') answered = true;
    if (message.role !== 'assistant') continue;
    if (!answered) break;
    first = message.blocks[0];
    answered = false;
  }
  return first !== undefined && !(first.type === 'thinking' && first.native);
}

function buildThinkingConfig(request: ModelRequest, maxTokens: number): BetaThinkingConfigParam | undefined {
  const binding = request.dropStaleThinking && ({ block_binding: { prefix_mismatch_behavior: 'drop_block' } } as const);
  const effort = resolveEffort(request);
  if (request.model.thinkingControl !== 'budget') {
    // A stale-thinking error implies that the model supports thinking, even without `thinkingControl`.
    return request.model.thinkingControl || binding
      ? { type: 'adaptive', display: 'summarized', ...binding }
      : undefined;
  }
  if (!effort || openRoundLacksThinking(request.messages)) return undefined;
  const budget = THINKING_BUDGETS[effort] < maxTokens ? THINKING_BUDGETS[effort] : Math.floor(maxTokens / 2);
  return budget < MIN_THINKING_BUDGET_TOKENS ? undefined : { type: 'enabled', budget_tokens: budget, ...binding };
}

export function buildMessagesRequest(
  request: ModelRequest,
  purpose: 'reply' | 'warm',
): { body: Body; headers: Record<string, string> } {
  const { model, system } = request;
  const maxTokens = resolveOutputLimit(request) ?? model.defaultMaxOutput ?? DEFAULT_MAX_OUTPUT_TOKENS;
  const thinking = buildThinkingConfig(request, maxTokens);
  if (purpose === 'warm' && thinking?.type === 'enabled') {
    throw new ProviderError('rejected', `${model.name} cannot renew its cache while an effort is set.`);
  }
  const effort = model.thinkingControl === 'adaptive' ? resolveEffort(request) : undefined;
  const lifetime = getSystemPromptLifetime(request);
  const tools: Api.ToolUnion[] = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters as Api.Tool.InputSchema,
    // Otherwise the API buffers each argument, and a large one can exceed the idle timeout.
    eager_input_streaming: true,
  }));
  if (request.webSearch && model.webSearch) tools.push(WEB_SEARCH);
  if (request.expectsToolChanges && tools.length) tools.push(DEFERRED_PLACEHOLDER_TOOL);

  const fields: Omit<Body, 'messages'> = {
    model: model.id,
    max_tokens: purpose === 'warm' ? 0 : maxTokens,
    thinking: thinking as Api.ThinkingConfigParam | undefined,
    output_config: effort && { effort },
    // Specific to Anthropic's own service.
    diagnostics:
      model.provider === 'anthropic' ? { previous_message_id: request.previousResponseId ?? null } : undefined,
    tools: tools.length ? tools : undefined,
    system: system.trim()
      ? [{ type: 'text', text: system, cache_control: lifetime && createCacheControl(lifetime) }]
      : undefined,
  };
  const messages = dropUnpairedSearchBlocks(request.messages);
  const last = messages.at(-1);
  // The request may end in an assistant message only to resume a paused search.
  const needsPrompt =
    last?.role === 'assistant' && !last.blocks.some(({ type, native }) => type === 'server' && native);
  const betas = listUpdateBetas(request);
  if (thinking && request.dropStaleThinking) betas.push('thinking-binding-controls-2026-08-01');
  return {
    body: {
      ...toWellFormed(fields),
      messages: restateEffort(
        encodeMessages(
          { ...request, messages: needsPrompt ? [...messages, { role: 'user', text: 'Go on.' }] : messages },
          FORMAT,
        ),
      ),
    },
    headers: betas.length ? { 'anthropic-beta': betas.join(',') } : {},
  };
}
