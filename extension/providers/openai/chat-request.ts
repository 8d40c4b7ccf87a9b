import type * as Api from 'openai/resources/chat/completions/completions';
import type { Image, ReplyBlock } from '../../session/content';
import { defineOptionalField, type OptionalField } from '../optional-fields';
import type { ModelInfo, ModelRequest } from '../types';
import {
  createCacheControl,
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
import { encodeCallId, getMessageRules, separateToolResults } from './message-rules';
import type { ThinkTags } from './think-tags';

/** Google's documented placeholder signature for a call that Gemini did not make. */
const UNSIGNED_GEMINI_CALL = { google: { thought_signature: 'skip_thought_signature_validator' } };

/** The form in which a reply's thinking arrived; the server requires the same form on replay. */
export type ThinkingForm = { field: 'reasoning_content' | 'reasoning' } | { details: object[] } | { tags: ThinkTags };

type Part = Api.ChatCompletionContentPart | Api.ChatCompletionMessageParam;

function encodeUserContent(text: string, images: Image[] = []): Api.ChatCompletionContentPart[] {
  return [
    ...images.map((image) => ({ type: 'image_url', image_url: { url: toDataUrl(image) } }) as const),
    ...(text ? [{ type: 'text', text } as const] : []),
  ];
}

/** Only an array of parts accepts a cache breakpoint, and the shape must stay the same when a breakpoint moves. */
function encodeMarkableText(text: string, model: ModelInfo): string | Api.ChatCompletionContentPartText[] {
  return model.cache?.marks ? [{ type: 'text', text }] : text;
}

/** The `content` and reasoning fields of an assistant message. Thinking is replayed in the form in which it arrived. */
function encodeAssistantContent(text: string, blocks: ReplyBlock[], model: ModelInfo): { content: string | null } {
  const { requiresReasoningContent, requiresStringContent } = getMessageRules(model);
  const fields = {
    content: text.trim() ? text : requiresStringContent ? '' : null,
    ...(requiresReasoningContent && { reasoning_content: '' }),
  };
  const thinking = blocks.find((block) => block.type === 'thinking' && block.native);
  if (thinking?.type !== 'thinking') return fields;
  const form = thinking.native as ThinkingForm;
  if ('tags' in form) return { ...fields, content: `${form.tags[0]}${thinking.text}${form.tags[1]}\n\n${text}` };
  const reasoning = 'details' in form ? { reasoning_details: form.details } : { [form.field]: thinking.text };
  return { content: fields.content, ...reasoning };
}

function encodeAssistantMessage(blocks: ReplyBlock[], model: ModelInfo): Part[] {
  const text = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('');
  const { requiresThoughtSignature } = getMessageRules(model);
  const calls = blocks
    .filter((block) => block.type === 'call')
    .map(({ id, name, input, native }, index) => ({
      id: encodeCallId(id, model),
      type: 'function' as const,
      function: { name: sanitizeName(name), arguments: sanitizeCallArguments(input) },
      extra_content: native ?? (requiresThoughtSignature && index === 0 ? UNSIGNED_GEMINI_CALL : undefined),
    }));
  if (!text.trim() && !calls.length) return [];
  return [
    {
      role: 'assistant',
      ...encodeAssistantContent(text, blocks, model),
      tool_calls: calls.length ? calls : undefined,
    },
  ];
}

const CHAT_FORMAT: WireFormat<Part> = {
  encodeMessage(message, model) {
    if (message.role === 'assistant') return [{ parts: encodeAssistantMessage(message.blocks, model) }];
    const { text, images } = getVisibleContent(message, model);
    if (message.role === 'user') return [{ role: 'user', parts: encodeUserContent(text, images) }];
    const result = encodeMarkableText(text || '(an image, which follows)', model);
    return [
      { isResult: true, parts: [{ role: 'tool', tool_call_id: encodeCallId(message.callId, model), content: result }] },
      // A tool message holds only text.
      {
        role: 'user',
        parts: images.length
          ? encodeUserContent(`The image above is from the result of ${sanitizeName(message.name)}.`, images)
          : [],
      },
    ];
  },
  addBreakpoint(part, lifetime, model) {
    const mark =
      model.cache?.marks === 'breakpoint'
        ? { prompt_cache_breakpoint: { mode: 'explicit' as const } }
        : { cache_control: createCacheControl(model.cache?.longSeconds ? lifetime : 'short') };
    if (!('role' in part)) return { ...part, ...mark };
    return Array.isArray(part.content)
      ? ({ ...part, content: markLastPart<object>(part.content, mark) } as Part)
      : undefined;
  },
};

export const OPTIONAL_FIELDS: OptionalField<Api.ChatCompletionCreateParamsStreaming>[] = [
  defineOptionalField('stream_options'),
  defineOptionalField('prompt_cache_key'),
  // A deployment name or a gateway's alias can hide that the model is OpenAI's.
  {
    name: 'max_tokens',
    errorPattern: /use \W*max_completion_tokens/i,
    omit: ({ max_tokens, ...body }) => (max_tokens ? { ...body, max_completion_tokens: max_tokens } : undefined),
  },
];

export function buildChatRequest(request: ModelRequest): Api.ChatCompletionCreateParamsStreaming {
  const { model, system, tools } = request;
  const marks = model.cache?.marks;
  const effort = resolveEffort(request);
  const isOpenRouter = model.provider === 'openrouter';
  // OpenAI's models reject `max_tokens`, while it is the only name that all other servers accept.
  const isGpt = /^(gpt-\d|o\d)/.test(model.id);
  const fields: Omit<Api.ChatCompletionCreateParamsStreaming, 'messages'> = {
    model: model.id,
    stream: true,
    stream_options: { include_usage: true },
    [isGpt ? 'max_completion_tokens' : 'max_tokens']: resolveOutputLimit(request),
    ...(isOpenRouter
      ? { session_id: request.cacheKey, reasoning: effort && { effort } }
      : { reasoning_effort: effort }),
    ...(marks === 'breakpoint' && {
      prompt_cache_key: request.cacheKey,
      prompt_cache_options: { mode: getCacheMode(request) },
    }),
    tools: tools.length
      ? tools.map(({ name, description, parameters }) => ({
          type: 'function',
          function: { name, description, parameters },
        }))
      : undefined,
  };
  const cacheBreakpoints =
    marks === 'breakpoint' ? selectExplicitBreakpoints(request) : marks ? request.cacheBreakpoints : [];
  const systemMessage: Part | undefined = system
    ? { role: 'system', content: encodeMarkableText(system, model) }
    : undefined;
  const messages = separateToolResults(
    encodeMessages({ ...request, cacheBreakpoints }, CHAT_FORMAT, systemMessage),
    model,
  );
  return { ...toWellFormed(fields), messages };
}
