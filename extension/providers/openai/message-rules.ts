// What model families require of Chat Completions messages, beyond OpenAI's own rules. They hold on any host.
import { createHash } from 'node:crypto';
import type { ChatCompletionMessageParam } from 'openai/resources/chat/completions/completions';
import type { ModelInfo } from '../types';
import { sanitizeName } from '../wire';

export interface MessageRules {
  /** A `user` message may not directly follow a `tool` message. */
  requiresAssistantAfterTool?: boolean;
  /** A call id is exactly this many letters and digits. */
  callIdLength?: number;
  /** Every `assistant` message has `reasoning_content`, even one that another model wrote. */
  requiresReasoningContent?: boolean;
  /** The first call of each `assistant` message has a thought signature. */
  requiresThoughtSignature?: boolean;
  /** An `assistant` message with calls and no text has `''` as its content, not `null`. */
  requiresStringContent?: boolean;
}

/** Matched against `PROVIDER/ID`. */
const FAMILY_RULES: [pattern: RegExp, rules: MessageRules][] = [
  [/(?:mi[sx]|minis|magis|devs|codes|pix|vox)tral/i, { requiresAssistantAfterTool: true, callIdLength: 9 }],
  // Kimi models without thinking are left out: some of their hosts reject the field.
  [/deepseek|mimo-|kimi-(?:k[3-9]|k2\.[5-9]|k2-thinking|for-coding)|\/k3\b/i, { requiresReasoningContent: true }],
  // OpenRouter supplies the signature itself.
  [/^(?!openrouter\/)[^/]*\/.*gemini/i, { requiresThoughtSignature: true }],
  // Cloudflare Workers AI.
  [/\/@cf\//, { requiresStringContent: true }],
];

/** OpenAI's limit on this API. */
const MAX_CALL_ID_CHARS = 40;
/** Mistral also rejects an `assistant` message with empty content. */
const TOOL_RESULT_ACKNOWLEDGEMENT = { role: 'assistant', content: '(Tool results received.)' } as const;

export function getMessageRules({ ref }: ModelInfo): MessageRules {
  return Object.assign({}, ...FAMILY_RULES.filter(([pattern]) => pattern.test(ref)).map(([, rules]) => rules));
}

/** Maps `id` to one that `model` accepts. The mapping is deterministic, so the cached prefix is stable. */
export function encodeCallId(id: string, model: ModelInfo): string {
  const { callIdLength } = getMessageRules(model);
  if (callIdLength) {
    if (id.length === callIdLength && /^[a-z\d]+$/i.test(id)) return id;
    return createHash('sha256').update(id).digest('hex').slice(0, callIdLength);
  }
  // Open models expect their own ids unchanged, dots and colons included. Vendors' models reject those characters.
  return model.cache || id.length > MAX_CALL_ID_CHARS ? sanitizeName(id, MAX_CALL_ID_CHARS) : id;
}

/** Inserts an `assistant` message between each `tool` and `user` message, if `model` requires one. */
export function separateToolResults(
  messages: ChatCompletionMessageParam[],
  model: ModelInfo,
): ChatCompletionMessageParam[] {
  if (!getMessageRules(model).requiresAssistantAfterTool) return messages;
  return messages.flatMap((message, index) =>
    message.role === 'user' && messages[index - 1]?.role === 'tool'
      ? [TOOL_RESULT_ACKNOWLEDGEMENT, message]
      : [message],
  );
}
