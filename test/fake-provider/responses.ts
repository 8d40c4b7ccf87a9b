// Responses and stream events of the Responses API.
import { splitIntoChunks, signClaims, sumTokens, countTokens } from './blocks';
import { openAiCommon } from './openai-common';
import { extendHistory, readResponses } from './responses-rules';
import { MIDWAY, Rejection, type Api, type Diagnosis, type Exchange, type Json } from './types';

const MISS_REASONS = {
  model: 'model_changed',
  tools: 'tools_changed',
  system: 'input_changed',
  messages: 'input_changed',
  settings: 'reasoning_effort_changed',
};

function buildDiagnostics(diagnosis: Diagnosis) {
  if (diagnosis.change === 'none') return { type: 'cache_hit' };
  if (diagnosis.change === 'not_found') return { type: 'comparison_response_not_found' };
  return { type: 'cache_miss', reason: MISS_REASONS[diagnosis.change], cache_missed_tokens: diagnosis.missedTokens };
}

const buildStartedResponse = ({ id, body }: Exchange) => ({
  id,
  object: 'response',
  created_at: 1,
  model: body.model,
  status: 'in_progress',
  error: null,
  incomplete_details: null,
  output: [],
});

function buildFinishedResponse(exchange: Exchange, output: Json[] = []) {
  const { reply, usage, diagnosis } = exchange;
  const input = sumTokens(exchange.prompt.blocks);
  return {
    ...buildStartedResponse(exchange),
    output,
    service_tier: exchange.body.service_tier ?? 'default',
    status: reply.stop === 'length' ? 'incomplete' : 'completed',
    incomplete_details: reply.stop === 'length' ? { reason: 'max_output_tokens' } : null,
    prompt_cache_diagnostics: diagnosis && buildDiagnostics(diagnosis),
    usage: {
      input_tokens: input,
      input_tokens_details: {
        cached_tokens: usage.cacheRead,
        cache_write_tokens: usage.cacheWrite + usage.cacheWriteLong,
        cache_write_tokens_details: { ttl_30m_tokens: usage.cacheWrite, ttl_12h_tokens: usage.cacheWriteLong },
      },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: countTokens(reply.thinking ?? '') },
      total_tokens: input + usage.output,
    },
  };
}

function* streamReply(exchange: Exchange) {
  const { id, body, prompt, reply } = exchange;
  const output: Json[] = [];
  const reasoningId = reply.thinking === undefined ? undefined : id.replace('resp_', 'rs_');
  const nextId = (prefix: string) => `${prefix}_${output.length}_${reasoningId ?? id}`;
  let sequence = 0;
  let itemId: string | undefined;
  const createEvent = (type: string, fields: Json) => ({
    type: `response.${type}`,
    sequence_number: sequence++,
    ...fields,
  });
  const createItemEvent = (type: string, fields: Json) =>
    createEvent(type, { item_id: itemId, output_index: output.length, ...fields });
  const createAddedEvent = (item: Json) => {
    itemId = item.id;
    return createEvent('output_item.added', { output_index: output.length, item });
  };
  const createDoneEvent = (item: Json) =>
    createEvent('output_item.done', { output_index: output.push(item) - 1, item });

  yield createEvent('created', { response: buildStartedResponse(exchange) });
  if (reasoningId) {
    const item = { type: 'reasoning', id: reasoningId, summary: [] };
    const text = body.reasoning?.summary ? reply.thinking! : '';
    const part = { type: 'summary_text', text };
    yield createAddedEvent(item);
    if (text) {
      yield createItemEvent('reasoning_summary_part.added', { summary_index: 0, part: { ...part, text: '' } });
      for (const delta of splitIntoChunks(text))
        yield createItemEvent('reasoning_summary_text.delta', { summary_index: 0, delta });
      yield createItemEvent('reasoning_summary_text.done', { summary_index: 0, text });
      yield createItemEvent('reasoning_summary_part.done', { summary_index: 0, part });
    }
    const encrypted_content = signClaims({ id, model: body.model, history: prompt.blocks.reduce(extendHistory, '') });
    yield createDoneEvent({ ...item, summary: text ? [part] : [], encrypted_content });
  }

  const refused = reply.stop === 'refusal';
  const text = reply.text ?? (refused ? 'I cannot help with that.' : '');
  if (text) {
    const item = { type: 'message', id: nextId('msg'), role: 'assistant', status: 'in_progress', content: [] };
    const [type, field] = refused ? ['refusal', 'refusal'] : ['output_text', 'text'];
    const part = { type, [field]: text, ...(!refused && { annotations: [] }) };
    yield createAddedEvent(item);
    yield createItemEvent('content_part.added', { content_index: 0, part: { ...part, [field]: '' } });
    for (const delta of splitIntoChunks(text)) yield createItemEvent(`${type}.delta`, { content_index: 0, delta });
    yield MIDWAY;
    yield createItemEvent(`${type}.done`, { content_index: 0, [field]: text });
    yield createItemEvent('content_part.done', { content_index: 0, part });
    const phase = reply.calls.length ? 'commentary' : 'final_answer';
    yield createDoneEvent({ ...item, status: 'completed', phase, content: [part] });
  } else {
    yield MIDWAY;
  }

  const tools: Json[] = (body.tools ?? []).flatMap((tool: Json) => tool.tools ?? tool);
  for (const call of reply.calls) {
    if (tools.some(({ type, name }) => type === 'custom' && name === call.name)) {
      // A script gives `{ input }` for every API, and a custom tool receives that text alone.
      const { input } = JSON.parse(call.json);
      const item = { type: 'custom_tool_call', id: nextId('ctc'), call_id: call.id, name: call.name };
      yield createAddedEvent({ ...item, input: '' });
      for (const delta of splitIntoChunks(input)) yield createItemEvent('custom_tool_call_input.delta', { delta });
      yield createItemEvent('custom_tool_call_input.done', { input });
      yield createDoneEvent({ ...item, input });
      continue;
    }
    const item = { type: 'function_call', id: nextId('fc'), call_id: call.id, name: call.name };
    const cutOff = reply.stop === 'length' && call === reply.calls.at(-1);
    yield createAddedEvent({ ...item, arguments: '', status: 'in_progress' });
    for (const delta of splitIntoChunks(call.json)) yield createItemEvent('function_call_arguments.delta', { delta });
    yield createItemEvent('function_call_arguments.done', { arguments: call.json });
    yield createDoneEvent({ ...item, arguments: call.json, status: cutOff ? 'incomplete' : 'completed' });
  }
  const response = buildFinishedResponse(exchange, output);
  yield createEvent(response.status, { response });
}

export const responses: Api = {
  ...openAiCommon,
  name: 'responses',
  idPrefix: 'resp_',
  parseRequest: readResponses,
  stream: streamReply,
  streamError: { type: 'error', code: 'server_is_overloaded', message: 'The server is overloaded.', param: null },
  buildPrewarmResponse: buildFinishedResponse,
  createOverflowError: () =>
    new Rejection('Your input exceeds the context window of this model. Please adjust your input and try again.', 400, {
      code: 'context_length_exceeded',
    }),
};
