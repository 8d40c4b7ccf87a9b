// Responses of the Messages API.
import { BINDING_BETA, extendHistory, readAnthropic } from './anthropic-rules';
import { splitIntoChunks, computeDigest, signClaims } from './blocks';
import { findClaudeModel } from './models';
import { MIDWAY, Rejection, type Api, type Diagnosis, type Exchange, type Json } from './types';

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};
const LIMITS = { requests: 4_000, tokens: 2_400_000, 'input-tokens': 2_000_000, 'output-tokens': 400_000 };

function buildDiagnostics(diagnosis: Diagnosis | undefined) {
  if (!diagnosis || diagnosis.change === 'none') return null;
  if (diagnosis.change === 'not_found') return { cache_miss_reason: { type: 'previous_message_not_found' } };
  if (diagnosis.change === 'settings') return { cache_miss_reason: { type: 'unavailable' } };
  return {
    cache_miss_reason: { type: `${diagnosis.change}_changed`, cache_missed_input_tokens: diagnosis.missedTokens },
  };
}

function createEmptyMessage({ id, body, headers, prompt, usage, diagnosis }: Exchange) {
  const transformations = prompt.droppedThinking
    .map((entry) => entry.split(': '))
    .filter(([, reason]) => reason.endsWith('mismatch'))
    .map(([path, reason]) => ({ type: 'thinking_dropped', path, reason }));
  return {
    id,
    type: 'message',
    role: 'assistant',
    model: body.model,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    diagnostics: buildDiagnostics(diagnosis),
    ...(headers['anthropic-beta']?.includes(BINDING_BETA) && { input_transformations: transformations }),
    usage: {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite + usage.cacheWriteLong,
      cache_creation: { ephemeral_5m_input_tokens: usage.cacheWrite, ephemeral_1h_input_tokens: usage.cacheWriteLong },
      output_tokens: Math.min(usage.output, 1),
      server_tool_use: null,
    },
  };
}

/** Returns the scripted thinking: `undefined` if thinking is disabled, and empty unless display is requested. */
function getVisibleThinking({ body, prompt, reply }: Exchange) {
  if (reply.thinking === undefined || body.thinking?.type === 'disabled') return undefined;
  if (!findClaudeModel(body.model)!.manual) return body.thinking?.display === 'summarized' ? reply.thinking : '';
  const switchedOff = prompt.droppedThinking.some((entry) => entry.endsWith('switched_off'));
  return body.thinking && !switchedOff ? reply.thinking : undefined;
}

function signThinking({ id, body, prompt: { blocks } }: Exchange, thinking: string) {
  const previous = blocks.findLast((block) => block.value.type === 'thinking');
  return signClaims({
    id,
    model: body.model,
    text: computeDigest(thinking),
    history: blocks.reduce(extendHistory, ''),
    previous: previous ? computeDigest(previous.value.signature) : null,
  });
}

function* streamReply(exchange: Exchange) {
  const { reply, usage } = exchange;
  const message = createEmptyMessage(exchange);
  let index = -1;
  const start = (content_block: Json) => ({ type: 'content_block_start', index: ++index, content_block });
  const delta = (delta: Json) => ({ type: 'content_block_delta', index, delta });
  const stop = () => ({ type: 'content_block_stop', index });

  yield { type: 'message_start', message };
  yield { type: 'ping' };
  const thinking = getVisibleThinking(exchange);
  if (thinking !== undefined) {
    yield start({ type: 'thinking', thinking: '', signature: '' });
    for (const piece of splitIntoChunks(thinking)) yield delta({ type: 'thinking_delta', thinking: piece });
    yield delta({ type: 'signature_delta', signature: signThinking(exchange, thinking) });
    yield stop();
  }
  if (reply.text) yield start({ type: 'text', text: '', citations: null });
  for (const text of splitIntoChunks(reply.text ?? '')) yield delta({ type: 'text_delta', text });
  yield MIDWAY;
  if (reply.text) yield stop();
  for (const { id, name, json } of reply.calls) {
    yield start({ type: 'tool_use', id, name, input: {}, caller: { type: 'direct' } });
    for (const partial_json of ['', ...splitIntoChunks(json)]) yield delta({ type: 'input_json_delta', partial_json });
    yield stop();
  }

  const { cache_creation, ...counts } = message.usage;
  const finished = reply.calls.length ? 'tool_use' : 'end_turn';
  yield {
    type: 'message_delta',
    delta: { stop_reason: reply.stop === 'length' ? 'max_tokens' : (reply.stop ?? finished), stop_sequence: null },
    usage: { ...counts, output_tokens: usage.output },
  };
  yield { type: 'message_stop' };
}

export const anthropic: Api = {
  name: 'anthropic',
  idPrefix: 'msg_',
  callPrefix: 'toolu_',
  parseRequest: readAnthropic,
  stream: streamReply,
  streamError: { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
  buildPrewarmResponse: (exchange) => ({ ...createEmptyMessage(exchange), stop_reason: 'max_tokens' }),
  createOverflowError: (tokens, window) => new Rejection(`prompt is too long: ${tokens} tokens > ${window} maximum`),
  buildErrorBody: ({ status, message }) => ({
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? 'api_error', message },
    request_id: 'req_fake',
  }),
  buildRateLimitHeaders: (tokens, now) =>
    Object.fromEntries(
      Object.entries(LIMITS).flatMap(([kind, limit]) => [
        [`anthropic-ratelimit-${kind}-limit`, String(limit)],
        [`anthropic-ratelimit-${kind}-remaining`, String(Math.max(0, limit - (kind === 'requests' ? 1 : tokens)))],
        [`anthropic-ratelimit-${kind}-reset`, new Date(now + 60_000).toISOString()],
      ]),
    ),
};
