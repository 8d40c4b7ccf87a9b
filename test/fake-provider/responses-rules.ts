// Request validation of the Responses API.
import { toParts, countImages, computeDigest, makeBlock, sortKeys, joinPartText, verifyClaims } from './blocks';
import { GPT_LIMITS, GPT_MODELS } from './models';
import { TOOL_NAME_PATTERN, createToolBlock, createUnknownModelError } from './openai-common';
import { assertValid, Rejection, type Block, type Context, type Json, type Prompt } from './types';

const LIFETIMES: Record<string, number> = { '30m': 1_800, '12h': 43_200 };
const MAX_WRITES = 4;
const MAX_ID_CHARS = 64;
const ID_PREFIXES: Record<string, string> = {
  reasoning: 'rs',
  function_call: 'fc',
  custom_tool_call: 'ctc',
  message: 'msg',
};
/** The field with the arguments, by type of call. */
const ARGUMENT_FIELDS: Record<string, string> = { function_call: 'arguments', custom_tool_call: 'input' };
const OUTPUT_TYPES = ['function_call_output', 'custom_tool_call_output'];
const FIELDS = new Set(
  `context_management include input instructions max_output_tokens max_tool_calls metadata model parallel_tool_calls
   prompt_cache_key prompt_cache_options prompt_cache_retention reasoning safety_identifier service_tier store stream
   stream_options temperature text tool_choice tools top_p truncation user`.split(/\s+/),
);

/** Extends the digest that reasoning is bound to: all earlier blocks, excluding reasoning items and item ids. */
export function extendHistory(history: string, { role, value: { id, ...value } }: Block) {
  return value.type === 'reasoning' ? history : computeDigest(history, role, sortKeys(value));
}

/** An item that followed reasoning has an id that ends in that reasoning item's id. */
const getReasoningId = (id: string | undefined) => /_(rs_\w+)$/.exec(id ?? '')?.[1];

function checkItems(items: Json[], stored: boolean) {
  const ids = new Set<string>();
  const open = new Map<string, string>();
  for (const [index, item] of items.entries()) {
    const { type = 'message', id, call_id } = item;
    if (id) {
      const prefix = ID_PREFIXES[type] ?? '';
      assertValid(id.startsWith(prefix), `Invalid 'input[${index}].id': Expected an ID that begins with '${prefix}'.`);
      assertValid(!ids.has(id), `Duplicate item found with id ${id}.`);
      const needed = getReasoningId(id);
      assertValid(
        !needed || ids.has(needed),
        `Item '${id}' of type '${type}' was provided without its required 'reasoning' item: '${needed}'.`,
      );
      ids.add(id);
    }
    if (type === 'reasoning') {
      assertValid(Array.isArray(item.summary), `Missing required parameter: 'input[${index}].summary'.`);
      if (!item.encrypted_content && !stored) throw new Rejection(`Item with id '${id}' not found.`, 404);
      assertValid(
        !item.encrypted_content || verifyClaims(item.encrypted_content),
        `The content of ${id} could not be verified.`,
      );
      const next = items[index + 1];
      assertValid(
        next?.role === 'assistant' || ['function_call', 'custom_tool_call', 'reasoning'].includes(next?.type),
        `Item '${id}' of type 'reasoning' was provided without its required following item.`,
      );
    } else if (type in ARGUMENT_FIELDS) {
      assertValid(call_id && call_id.length <= MAX_ID_CHARS, `Invalid 'input[${index}].call_id': wrong length.`);
      assertValid(
        TOOL_NAME_PATTERN.test(item.name ?? ''),
        `Invalid 'input[${index}].name': does not match '${TOOL_NAME_PATTERN.source}'.`,
      );
      assertValid(
        typeof item[ARGUMENT_FIELDS[type]] === 'string',
        `Invalid type for 'input[${index}].${ARGUMENT_FIELDS[type]}': expected a string.`,
      );
      open.set(call_id, `${type}_output`);
    } else if (OUTPUT_TYPES.includes(type)) {
      assertValid(item.output !== undefined, `Missing required parameter: 'input[${index}].output'.`);
      assertValid(
        open.get(call_id) === type && open.delete(call_id),
        `No tool call found for function call output with call_id ${call_id}.`,
      );
    }
  }
  assertValid(!open.size, `No tool output found for function call ${[...open.keys()][0]}.`);
}

function checkConfigUpdates(body: Json, items: Json[], isSupported: boolean) {
  const names = new Set((body.tools ?? []).map((tool: Json) => tool.name));
  for (const [index, { type, reasoning, text, tools }] of items.entries()) {
    if (type !== 'configuration_update') continue;
    assertValid(isSupported, `Invalid value: 'configuration_update' in 'input[${index}]' is not supported.`);
    assertValid(reasoning || text || tools, `'input[${index}]' must have 'reasoning', 'text' or 'tools'.`);
    for (const { name } of tools?.remove ?? []) assertValid(names.delete(name), `Unknown tool: '${name}'.`);
    for (const { definition } of tools?.add ?? []) names.add(createToolBlock(definition, definition).value.name);
  }
}

function toBlocks(item: Json, seconds: number): Block[] {
  const getMarkerSeconds = (parts: Json[]) => {
    const breakpoint = parts.findLast((part) => part.prompt_cache_breakpoint)?.prompt_cache_breakpoint;
    if (!breakpoint?.ttl) return breakpoint && seconds;
    assertValid(LIFETIMES[breakpoint.ttl], `Invalid value for 'prompt_cache_breakpoint.ttl': '${breakpoint.ttl}'.`);
    return LIFETIMES[breakpoint.ttl];
  };
  if (OUTPUT_TYPES.includes(item.type)) {
    const output = toParts(item.output, 'input_text');
    const block = makeBlock('messages', 'tool', { ...item, output }, joinPartText(output), countImages(output));
    return [{ ...block, marker: getMarkerSeconds(output) }];
  }
  if ((item.type ?? 'message') !== 'message') {
    const text =
      item.type in ARGUMENT_FIELDS
        ? `${item.name} ${item[ARGUMENT_FIELDS[item.type]]}`
        : joinPartText(item.summary ?? []);
    return [makeBlock('messages', 'assistant', item, text)];
  }
  const allowed = item.role === 'assistant' ? ['output_text', 'refusal'] : ['input_text', 'input_image', 'input_file'];
  assertValid(['user', 'assistant', 'system', 'developer'].includes(item.role), `Invalid role: '${item.role}'.`);
  return toParts(item.content, allowed[0]).map((part) => {
    assertValid(
      allowed.includes(part.type),
      `Invalid value: '${part.type}'. Supported values are: ${allowed.join(', ')}.`,
    );
    assertValid(
      item.role !== 'assistant' || !getMarkerSeconds([part]),
      "Unknown parameter: 'prompt_cache_breakpoint'.",
    );
    return {
      ...makeBlock('messages', item.role, part, part.text ?? '', countImages([part])),
      marker: getMarkerSeconds([part]),
    };
  });
}

export function readResponses(body: Json, { options }: Context): Prompt {
  if (!GPT_MODELS.includes(body.model)) throw createUnknownModelError(body.model);
  for (const field of Object.keys(body)) assertValid(FIELDS.has(field), `Unknown parameter: '${field}'.`);
  const maxOutput = body.max_output_tokens ?? GPT_LIMITS.maxOutput;
  assertValid(maxOutput >= 16, "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.");
  assertValid((body.prompt_cache_key ?? '').length <= MAX_ID_CHARS, "Invalid 'prompt_cache_key': string too long.");
  const { mode = 'implicit', ttl = '30m', prewarm, comparison_response_id } = body.prompt_cache_options ?? {};
  const seconds = LIFETIMES[ttl];
  assertValid(seconds, `Invalid value for 'prompt_cache_options.ttl': '${ttl}'.`);

  const items = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
  assertValid(items?.length, "Missing required parameter: 'input'.");
  checkItems(items, body.store !== false);
  checkConfigUpdates(body, items, !options.rejectsConfigUpdates && parseFloat(body.model.slice('gpt-'.length)) >= 6);

  const blocks: Block[] = (body.tools ?? []).map((tool: Json) => createToolBlock(tool, tool));
  const instructions = body.instructions
    ? [makeBlock('system', 'system', { text: body.instructions }, body.instructions)]
    : [];
  // From GPT-6.2 on, `instructions` follows the input and every breakpoint, so it is never cached.
  const appendsInstructions = parseFloat(body.model.slice('gpt-'.length)) >= 6.2;
  if (!appendsInstructions) blocks.push(...instructions);
  let history = blocks.reduce(extendHistory, '');
  const droppedThinking: string[] = [];
  for (const [index, item] of items.entries()) {
    const claims = verifyClaims(item.encrypted_content);
    if (claims && (claims.model !== body.model || claims.history !== history)) {
      droppedThinking.push(`input[${index}]: ${claims.model === body.model ? 'prefix' : 'model'}_mismatch`);
      continue;
    }
    const added = toBlocks(item, seconds);
    blocks.push(...added);
    history = added.reduce(extendHistory, history);
  }

  const latest = blocks.findLast((block) => block.role !== 'assistant');
  if (mode === 'implicit' && latest) latest.marker = Math.max(latest.marker ?? 0, seconds);
  for (const block of blocks.filter((block) => block.marker).slice(0, -MAX_WRITES)) block.marker = undefined;
  if (appendsInstructions) blocks.push(...instructions);

  return {
    blocks,
    droppedThinking,
    maxOutput,
    window: options.window ?? GPT_LIMITS.window,
    prewarm: Boolean(prewarm),
    compareWith: comparison_response_id,
    cache: { minTokens: 1_024, seconds: LIFETIMES['30m'], settings: body.reasoning?.effort },
  };
}
