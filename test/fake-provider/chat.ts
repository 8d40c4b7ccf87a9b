// Chat Completions. The model's name selects its family's rules.
import {
  toParts,
  splitIntoChunks,
  countImages,
  makeBlock,
  signClaims,
  sumTokens,
  joinPartText,
  verifyClaims,
} from './blocks';
import { getChatWindow } from './models';
import { openAiCommon, createToolBlock, createUnknownModelError } from './openai-common';
import { assertValid, MIDWAY, Rejection } from './types';
import type { Api, Block, Context, Exchange, FakeOptions, Json, Prompt } from './types';

const MAX_ID_CHARS = 40;
/** Google's documented placeholder signatures, for a call that another model made. */
const PLACEHOLDER_SIGNATURES = ['skip_thought_signature_validator', 'context_engineering_is_the_way_to_go'];

const getModelFamily = (body: Json) =>
  /gemini|deepseek|claude|mistral|kimi-k3|mimo|qwen\/|@cf\//i.exec(body.model)?.[0].toLowerCase();

function checkMessages(messages: Json[]) {
  const open = new Set<string>();
  const requireAllAnswered = () =>
    assertValid(!open.size, `An assistant message with 'tool_calls' must be followed by tool messages: ${[...open]}`);
  for (const [index, { role, content, tool_calls, tool_call_id }] of messages.entries()) {
    const at = `messages[${index}]`;
    assertValid(['system', 'developer', 'user', 'assistant', 'tool'].includes(role), `Invalid value for '${at}.role'.`);
    assertValid(
      role === 'user' || !countImages(toParts(content)),
      `Invalid '${at}': only user messages may hold images.`,
    );
    if (role === 'tool') {
      assertValid(content != null, `Missing required parameter: '${at}.content'.`);
      assertValid(open.delete(tool_call_id), `Invalid '${at}': a 'tool' message must answer a preceding 'tool_calls'.`);
      continue;
    }
    requireAllAnswered();
    assertValid(!tool_calls || tool_calls.length, `Invalid '${at}.tool_calls': empty array.`);
    assertValid(content?.length || tool_calls, `Invalid '${at}': it needs 'content' or 'tool_calls'.`);
    for (const call of tool_calls ?? []) {
      assertValid(call.id && call.id.length <= MAX_ID_CHARS && !open.has(call.id), `Invalid id in '${at}.tool_calls'.`);
      assertValid(typeof call.function?.arguments === 'string', `Invalid arguments in '${at}': expected a string.`);
      open.add(call.id);
    }
  }
  requireAllAnswered();
}

function checkFamilyRules(body: Json) {
  const family = getModelFamily(body);
  for (const [index, { role, content, tool_calls = [] }] of body.messages.entries()) {
    if (family === '@cf/')
      assertValid(content != null, `Type mismatch of '/messages/${index}/content': 'string' not in 'null'`);
    if (family !== 'mistral') continue;
    assertValid(
      role !== 'user' || body.messages[index - 1]?.role !== 'tool',
      "Unexpected role 'user' after role 'tool'",
    );
    for (const { id } of tool_calls)
      assertValid(/^[a-zA-Z0-9]{9}$/.test(id), `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
  }
}

function checkThinking(body: Json, { thoughts }: Context) {
  const turnStart = body.messages.findLastIndex((message: Json) => message.role === 'user');
  for (const [index, message] of body.messages.entries()) {
    const call = message.tool_calls?.[0];
    if (call && getModelFamily(body) === 'gemini' && index > turnStart) {
      const signature = call.extra_content?.google?.thought_signature;
      assertValid(signature, `Function call is missing a thought_signature in functionCall parts, position ${index}.`);
      assertValid(
        verifyClaims(signature)?.gemini || PLACEHOLDER_SIGNATURES.includes(signature),
        'Corrupted thought signature.',
      );
    }
    if (call && ['deepseek', 'kimi-k3', 'mimo'].includes(getModelFamily(body) ?? '')) {
      const thought = thoughts.get(call.id);
      const { reasoning_content } = message;
      assertValid(
        thought?.model === body.model ? reasoning_content === thought!.thinking : typeof reasoning_content === 'string',
        'The `reasoning_content` in the thinking mode must be passed back to the API.',
      );
    }
  }
}

const getLifetimeSeconds = (control: Json) => (control ? (control.ttl === '1h' ? 3_600 : 300) : undefined);

function toBlocks({ role, content, ...rest }: Json): Block[] {
  const section = role === 'system' || role === 'developer' ? 'system' : 'messages';
  const parts = toParts(content).map((part) => ({
    ...makeBlock(section, role, part, part.text ?? '', countImages([part])),
    marker: getLifetimeSeconds(part.cache_control),
  }));
  if (!Object.keys(rest).length) return parts;
  const calls = (rest.tool_calls ?? []).map((call: Json) => ({
    text: `${call.function.name} ${call.function.arguments}`,
  }));
  return [makeBlock(section, role, rest, (rest.reasoning_content ?? '') + joinPartText(calls)), ...parts];
}

function parseRequest(body: Json, context: Context): Prompt {
  const { options } = context;
  if (options.models && !options.models.includes(body.model)) throw createUnknownModelError(body.model);
  assertValid(body.messages?.length, "Missing required parameter: 'messages'.");
  assertValid(!body.tools || body.tools.length, "Invalid 'tools': empty array.");
  checkMessages(body.messages);
  checkFamilyRules(body);
  checkThinking(body, context);
  const blocks: Block[] = [
    ...(body.tools ?? []).map((tool: Json) => createToolBlock(tool, tool.function, getModelFamily(body) === 'gemini')),
    ...body.messages.flatMap(toBlocks),
  ];
  blocks.at(-1)!.marker ??= getLifetimeSeconds(body.cache_control);
  const automatic = !['claude', 'qwen/'].includes(getModelFamily(body) ?? '');
  return {
    blocks,
    window: getChatWindow(options),
    maxOutput: body.max_completion_tokens ?? body.max_tokens,
    prewarm: false,
    droppedThinking: [],
    cache: automatic ? { automatic, minTokens: 0, seconds: 1_800 } : { minTokens: 1_024, seconds: 300, lookBack: 20 },
  };
}

function createOverflowError(tokens: number, window: number, body: Json, { server }: FakeOptions) {
  if (getModelFamily(body) === 'gemini') {
    const message = `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`;
    return new Rejection(message, 400, { body: [{ error: { code: 400, message, status: 'INVALID_ARGUMENT' } }] });
  }
  if (server === 'llamacpp') {
    const message = `request (${tokens} tokens) exceeds the available context size (${window} tokens), try increasing it`;
    const error = { code: 400, message, type: 'exceed_context_size_error', n_prompt_tokens: tokens, n_ctx: window };
    return new Rejection(message, 400, { body: { error } });
  }
  if (server && server !== 'openai') {
    const messages = {
      vllm: `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`,
      openrouter: `This endpoint's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`,
      lmstudio: 'The number of tokens to keep from the initial prompt is greater than the context length',
      litellm: 'litellm.ContextWindowExceededError: the prompt does not fit',
    };
    return new Rejection(messages[server]);
  }
  const message = `Input tokens exceed the configured limit of ${window} tokens. Your messages resulted in ${tokens} tokens.`;
  return new Rejection(message, 400, { code: 'context_length_exceeded' });
}

function buildUsagePayload({ body, prompt, usage }: Exchange) {
  const input = sumTokens(prompt.blocks);
  const counts = {
    prompt_tokens: input,
    completion_tokens: usage.output,
    total_tokens: input + usage.output,
  };
  if (getModelFamily(body) === 'deepseek') {
    return {
      ...counts,
      prompt_cache_hit_tokens: usage.cacheRead,
      prompt_cache_miss_tokens: input - usage.cacheRead,
    };
  }
  if (getModelFamily(body) === 'gemini') return counts;
  const written = usage.cacheWrite + usage.cacheWriteLong;
  return {
    ...counts,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, ...(written && { cache_write_tokens: written }) },
  };
}

function* streamReply(exchange: Exchange) {
  const { id, body, reply } = exchange;
  const gemini = getModelFamily(body) === 'gemini';
  const frame = { id, object: 'chat.completion.chunk', created: 1, model: body.model };
  const chunk = (delta: Json, finish_reason: string | null = null) => ({
    ...frame,
    choices: [{ index: 0, delta, finish_reason }],
  });

  yield chunk({ role: 'assistant', content: null });
  if (!gemini)
    for (const reasoning_content of splitIntoChunks(reply.thinking ?? '')) yield chunk({ reasoning_content });
  for (const content of splitIntoChunks(reply.text ?? '')) yield chunk({ content });
  yield MIDWAY;
  for (const [index, { id, name, json }] of reply.calls.entries()) {
    if (gemini) {
      // Complete calls without an index; only the first has a signature.
      const signed = !index && { extra_content: { google: { thought_signature: signClaims({ gemini: id }) } } };
      yield chunk({ tool_calls: [{ id, type: 'function', function: { name, arguments: json }, ...signed }] });
      continue;
    }
    yield chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] });
    for (const piece of splitIntoChunks(json)) yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
  }
  const finished = reply.calls.length && !gemini ? 'tool_calls' : 'stop';
  yield chunk({}, reply.stop === 'refusal' ? 'content_filter' : (reply.stop ?? finished));
  if (body.stream_options?.include_usage) yield { ...frame, choices: [], usage: buildUsagePayload(exchange) };
  yield '[DONE]';
}

export const chat: Api = {
  ...openAiCommon,
  name: 'chat',
  idPrefix: 'chatcmpl-',
  parseRequest: parseRequest,
  createOverflowError: createOverflowError,
  stream: streamReply,
  streamError: { error: { code: 502, message: 'The upstream provider is overloaded.' } },
};
