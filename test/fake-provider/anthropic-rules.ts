// Request validation for the Messages API.
import { toParts, countImages, computeDigest, makeBlock, sortKeys, joinPartText, verifyClaims } from './blocks';
import { findClaudeModel, type ClaudeModel } from './models';
import { assertValid, Rejection, type Block, type Context, type Json, type Prompt } from './types';

export const BINDING_BETA = 'thinking-binding-controls-2026-08-01';
const EFFORT_BETA = 'mid-conversation-output-config-2026-07-01';
const TOOLS_BETA = 'inline-tools-2026-09-15';
const ID = /^[a-zA-Z0-9_-]+$/;
const NAME = /^[a-zA-Z0-9_-]{1,64}$/;
const IMAGE_TYPES = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'];
const MAX_IMAGE_CHARS = 5 * 1024 * 1024;
const MAX_MARKERS = 4;
const LIFETIMES: Record<string, number> = { '5m': 300, '1h': 3_600 };
const FIELDS = new Set(
  `max_tokens messages model cache_control container diagnostics inference_geo metadata output_config service_tier
   speed stop_sequences stream system thinking tool_choice tools context_management compaction`.split(/\s+/),
);

/** A content block with its JSON path. Adjacent messages of one role form one turn, as on the real API. */
interface LocatedPart {
  path: string;
  part: Json;
}
type Turn = { role: string; parts: LocatedPart[] };

const isThinking = (part: Json) => part.type === 'thinking' || part.type === 'redacted_thinking';
const isToolChange = (part: Json) => part.type === 'tool_addition' || part.type === 'tool_removal';
const filterByType = (turn: Turn | undefined, type: string) =>
  turn?.parts.filter(({ part }) => part.type === type) ?? [];

/** Extends the hash that a signature is bound to. Thinking blocks and key order are excluded. */
export const extendHistory = (history: string, block: Block) =>
  isThinking(block.value) ? history : computeDigest(history, block.role, sortKeys(block.value));

function checkOptions(body: Json, model: ClaudeModel, betas: string) {
  for (const field of Object.keys(body)) assertValid(FIELDS.has(field), `${field}: Extra inputs are not permitted`);
  assertValid(Number.isInteger(body.max_tokens) && body.max_tokens >= 0, 'max_tokens: Field required');
  assertValid(
    body.max_tokens <= model.maxOutput,
    `max_tokens: ${body.max_tokens} > ${model.maxOutput}, which is the maximum`,
  );

  const { thinking } = body;
  const forced = ['any', 'tool'].includes(body.tool_choice?.type);
  assertValid(!(forced && model.rejectsForcedTools), 'tool_choice: this model does not support forced tool use');
  assertValid(!(model.alwaysThinks && thinking?.type === 'disabled'), 'thinking: this model cannot disable thinking');
  assertValid(!(model.manual && thinking?.type === 'adaptive'), 'adaptive thinking is not supported on this model');
  assertValid(!(model.manual && body.output_config?.effort), 'This model does not support the effort parameter.');
  if (thinking?.type === 'enabled') {
    assertValid(!model.binds, '"thinking.type.enabled" is not supported for this model');
    assertValid(
      thinking.budget_tokens >= 1_024,
      'thinking.budget_tokens: Input should be greater than or equal to 1024',
    );
    assertValid(body.max_tokens > thinking.budget_tokens, '`max_tokens` must be greater than `thinking.budget_tokens`');
  }
  if (thinking?.block_binding) {
    assertValid(betas.includes(BINDING_BETA), 'thinking.block_binding: Extra inputs are not permitted');
    assertValid(thinking.type !== 'disabled', 'thinking.block_binding requires thinking to be on');
  }
  if (body.max_tokens === 0) {
    assertValid(!body.stream, 'max_tokens: 0 cannot be used with streaming');
    assertValid(!forced && !body.output_config?.format, 'max_tokens: 0 cannot be used with forced tools or a format');
  }

  const tools: Json[] = body.tools ?? [];
  assertValid(new Set(tools.map((tool) => tool.name)).size === tools.length, 'tools: Tool names must be unique.');
  for (const [index, tool] of tools.entries()) {
    assertValid(NAME.test(tool.name ?? ''), `tools.${index}.name: String should match pattern '${NAME.source}'`);
    const custom = (tool.type ?? 'custom') === 'custom';
    assertValid(
      !custom || tool.input_schema?.type === 'object',
      `tools.${index}.input_schema.type: should be 'object'`,
    );
  }
}

function checkCloudFields(body: Json) {
  assertValid(!body.diagnostics, 'diagnostics: Extra inputs are not permitted');
  for (const [index, { type, eager_input_streaming }] of (body.tools ?? []).entries()) {
    assertValid(
      !type,
      `tools.${index}: Input tag '${type}' found using 'type' does not match any of the expected tags`,
    );
    assertValid(!eager_input_streaming, `tools.${index}.custom.eager_input_streaming: Extra inputs are not permitted`);
  }
}

/** Validates the changes of effort and tools in system messages. */
function checkConfigUpdates(body: Json, betas: string) {
  const names = new Set((body.tools ?? []).map((tool: Json) => tool.name));
  for (const [index, { role, content, output_config }] of body.messages.entries()) {
    const acceptsEffort = betas.includes(EFFORT_BETA) && !['claude-opus-4-8', 'claude-fable-5'].includes(body.model);
    assertValid(
      !output_config || (role === 'system' && acceptsEffort),
      `messages.${index}.output_config: Extra inputs are not permitted`,
    );
    for (const { type, tool } of toParts(content).filter(isToolChange)) {
      assertValid(role === 'system' && betas.includes(TOOLS_BETA), `messages.${index}: unexpected ${type} block`);
      if (tool.type === 'tool_reference') assertValid(names.has(tool.name), `messages.${index}: unknown tool`);
      else {
        assertValid(type === 'tool_addition' && !names.has(tool.definition.name), 'Tool names must be unique.');
        names.add(tool.definition.name);
      }
    }
  }
}

function checkPart({ path, part }: LocatedPart) {
  if (part.type === 'text')
    assertValid(part.text?.trim(), `${path}: text content blocks must contain non-whitespace text`);
  if (isThinking(part)) assertValid(!part.cache_control, `${path}.cache_control: Extra inputs are not permitted`);
  if (part.type === 'image' && part.source.type === 'base64') {
    assertValid(IMAGE_TYPES.includes(part.source.media_type), `${path}.source.media_type: unsupported image type`);
    assertValid(part.source.data.length <= MAX_IMAGE_CHARS, `${path}.source: image exceeds 5 MB maximum`);
  }
  if (part.type === 'tool_use') {
    assertValid(ID.test(part.id ?? ''), `${path}.tool_use.id: String should match pattern '${ID.source}'`);
    assertValid(NAME.test(part.name ?? ''), `${path}.tool_use.name: String should match pattern '${NAME.source}'`);
    assertValid(part.input?.constructor === Object, `${path}.tool_use.input: Input should be a valid dictionary`);
  }
  if (part.type === 'tool_result') {
    assertValid(!part.is_error || part.content?.length, `${path}: content cannot be empty if \`is_error\` is true`);
    assertValid(
      !part.is_error || toParts(part.content).every(({ type }) => type === 'text'),
      `${path}.tool_result: all content must be type \`text\` if \`is_error\` is true`,
    );
    if (Array.isArray(part.content)) part.content.forEach((inner: Json) => checkPart({ path, part: inner }));
  }
}

function readTurns(messages: Json, model: ClaudeModel) {
  assertValid(Array.isArray(messages) && messages.length, 'messages: at least one message is required');
  const turns: Turn[] = [];
  for (const [index, { role, content, output_config }] of messages.entries()) {
    const allowed = ['user', 'assistant', ...(model.systemMessages ? ['system'] : [])];
    assertValid(allowed.includes(role), `messages.${index}: Unexpected role "${role}"`);
    assertValid(content?.length || output_config, `messages.${index}: all messages must have non-empty content`);
    if (turns.at(-1)?.role !== role) turns.push({ role, parts: [] });
    const parts = toParts(content).map((part, partIndex) => ({ path: `messages.${index}.content.${partIndex}`, part }));
    parts.forEach(checkPart);
    // It is part of the cached prefix and of the history that signatures cover.
    if (output_config) parts.push({ path: `messages.${index}`, part: { type: 'output_config', ...output_config } });
    turns.at(-1)!.parts.push(...parts);
  }
  assertValid(turns[0].role === 'user', 'messages: the first message must use the "user" role');
  assertValid(
    model.manual || turns.at(-1)!.role !== 'assistant',
    'This model does not support assistant message prefill.',
  );
  return turns;
}

function checkOrder(turns: Turn[]) {
  const used = new Set<string>();
  for (const [index, turn] of turns.entries()) {
    const [before, after] = [turns[index - 1], turns[index + 1]];
    if (turn.role === 'system') {
      assertValid(before.role === 'user' && after?.role !== 'user', `${turn.parts[0].path}: misplaced system message`);
    }
    const answered = filterByType(after, 'tool_result').map(({ part }) => part.tool_use_id);
    for (const { path, part } of filterByType(turn, 'tool_use')) {
      assertValid(!used.has(part.id), `${path}: \`tool_use\` ids must be unique`);
      assertValid(
        answered.includes(part.id),
        `${path}: \`tool_use\` ids were found without \`tool_result\` blocks: ${part.id}`,
      );
      used.add(part.id);
    }
    const open = new Set(filterByType(before, 'tool_use').map(({ part }) => part.id));
    for (const [partIndex, result] of filterByType(turn, 'tool_result').entries()) {
      const id = result.part.tool_use_id;
      assertValid(open.delete(id), `${result.path}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}`);
      assertValid(
        turn.parts[partIndex] === result,
        `${result.path}: \`tool_result\` blocks must come before other content`,
      );
    }
  }
}

function parseLifetime(control: Json) {
  const seconds = LIFETIMES[control.ttl ?? '5m'];
  assertValid(control.type === 'ephemeral' && seconds, 'cache_control: Input should be ephemeral, for 5m or 1h');
  return seconds;
}

function toBlock(section: Block['section'], role: string, part: Json): Block {
  const inner = part.type === 'tool_result' ? toParts(part.content) : [part];
  const sent = part.type === 'tool_result' ? { ...part, content: inner } : part;
  let text = joinPartText(inner);
  if (section === 'tools')
    text = JSON.stringify({ ...part, cache_control: undefined, eager_input_streaming: undefined });
  if (part.type === 'tool_use') text = `${part.name} ${JSON.stringify(part.input)}`;
  if (part.type === 'thinking') text = part.thinking;
  const control = part.cache_control ?? inner.findLast((each) => each.cache_control)?.cache_control;
  const images = section === 'tools' ? 0 : countImages(inner);
  return { ...makeBlock(section, role, sent, text, images), marker: control ? parseLifetime(control) : undefined };
}

/** Adds the automatic marker, and checks the number and order of all. */
function checkMarkers(blocks: Block[], automatic: Json) {
  const count = blocks.filter((block) => block.marker).length + (automatic ? 1 : 0);
  assertValid(
    count <= MAX_MARKERS,
    `A maximum of ${MAX_MARKERS} blocks with cache_control may be provided. Found ${count}.`,
  );
  if (automatic) {
    const last = blocks.findLast((block) => !isThinking(block.value))!;
    assertValid(
      (last.marker ??= parseLifetime(automatic)) === parseLifetime(automatic),
      'cache_control: conflicting ttl',
    );
  }
  const lifetimes = blocks.flatMap((block) => block.marker ?? []);
  assertValid(
    lifetimes.every((seconds, index) => !index || seconds <= lifetimes[index - 1]),
    "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block",
  );
}

/** Verifies each signature, and omits the thinking blocks that the real API would drop. */
function readMessages(body: Json, model: ClaudeModel, fixed: Block[], turns: Turn[]) {
  const blocks = [...fixed];
  const droppedThinking: string[] = [];
  const mayDrop = body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block';
  let history = fixed.reduce(extendHistory, '');
  let previous: string | undefined;
  for (const { role, parts } of turns) {
    for (const { path, part } of parts) {
      if (part.type === 'thinking') {
        const invalid = `${path}: Invalid \`signature\` in \`thinking\` block.`;
        const claims = verifyClaims(part.signature);
        assertValid(claims?.text === computeDigest(part.thinking), invalid);
        const gap = previous !== undefined && claims.previous !== previous;
        const stale = model.binds && (claims.history !== history || gap);
        if (claims.model !== body.model || (stale && mayDrop)) {
          droppedThinking.push(`${path}: ${claims.model === body.model ? 'prefix' : 'model'}_binding_mismatch`);
          continue;
        }
        assertValid(!stale, `${invalid} The block is bound to a different conversation. Remove it and try again.`);
        previous = computeDigest(part.signature);
      }
      blocks.push(toBlock('messages', role, part));
      history = extendHistory(history, blocks.at(-1)!);
    }
  }
  return { blocks, droppedThinking };
}

export function readAnthropic(body: Json, { headers, options, thoughts }: Context): Prompt {
  assertValid(headers['anthropic-version'], 'anthropic-version: header is required');
  assertValid(
    !options.requiresWorkspaceId || headers['anthropic-workspace-id'],
    'anthropic-workspace-id is required when authenticating with an identity-linked API key',
  );
  if (options.cloudGateway) checkCloudFields(body);
  assertValid(
    !options.opaqueGateway || !(body.diagnostics || body.tools?.some((tool: Json) => tool.type)),
    'The request is malformed.',
  );
  const model = findClaudeModel(body.model);
  if (!model) throw new Rejection(`model: ${body.model}`, 404);
  checkOptions(body, model, String(headers['anthropic-beta']));
  const turns = readTurns(body.messages, options.rejectsConfigUpdates ? { ...model, systemMessages: false } : model);
  checkOrder(turns);
  checkConfigUpdates(body, String(headers['anthropic-beta']));

  const system = toParts(body.system || undefined);
  system.forEach((part, index) => checkPart({ path: `system.${index}`, part }));
  const fixed = [
    ...(body.tools ?? []).map((tool: Json) => toBlock('tools', 'tool', tool)),
    ...system.map((part) => toBlock('system', 'system', part)),
  ];
  const { blocks, droppedThinking } = readMessages(body, model, fixed, turns);
  checkMarkers(blocks, body.cache_control);

  const openRound = turns.at(-2);
  const [call] = filterByType(openRound, 'tool_use');
  if (
    model.manual &&
    thoughts.get(call?.part.id)?.model === body.model &&
    !filterByType(openRound, 'thinking').length
  ) {
    droppedThinking.push(`${call.path}: thinking_switched_off`);
  }

  return {
    blocks,
    droppedThinking,
    window: options.window ?? model.window,
    maxOutput: body.max_tokens,
    prewarm: body.max_tokens === 0,
    compareWith: body.diagnostics?.previous_message_id,
    cache: {
      minTokens: model.minCacheable,
      seconds: LIFETIMES['5m'],
      lookBack: 20,
      settings: [
        body.thinking?.type,
        body.thinking?.budget_tokens,
        body.output_config?.effort,
        body.tool_choice,
        // The first tool change adds hidden prompt text, unless a deferred tool has added it already.
        (body.tools ?? []).some((tool: Json) => tool.defer_loading) || blocks.some(({ value }) => isToolChange(value)),
      ],
    },
  };
}
