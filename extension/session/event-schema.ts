// Validates the lines of a transcript. Enumerations are checked as strings and unknown fields are kept, so that adding
// a value or an optional field does not change the format.
import * as z from 'zod';
import type { EventType, SessionEvent } from './events';

function createShapes(): Map<unknown, z.ZodRawShape> {
  const [text, number, flag] = [z.string(), z.number(), z.boolean().optional()];
  const optionalText = text.optional();
  const image = z.object({ mediaType: text, data: text });
  const attachment = z.discriminatedUnion('type', [
    z.object({ type: z.literal('text'), label: text, text }),
    z.object({ type: z.literal('image'), label: text, image }),
  ]);
  const block = z.discriminatedUnion('type', [
    z.object({ type: z.literal(['text', 'thinking']), text }),
    z.object({ type: z.literal('server'), label: text }),
    z.object({ type: z.literal('call'), id: text, name: text, input: text }),
  ]);
  const call = { callId: text, name: text, handle: text };
  const compaction = { trigger: text, tokensBefore: number, tokensAfter: number };
  const expiredNotes = z.array(number).optional();
  const payloads: Record<EventType, z.ZodRawShape> = {
    session: { version: number, folders: z.array(text) },
    title: { title: text },
    branch: {},
    model: { model: text, effort: optionalText },
    budget_raise: { key: text, from: number, to: number },
    config_update: {
      effort: optionalText,
      addedTools: z.array(z.object({ name: text, parameters: z.object({}) })),
      removedTools: z.array(text),
    },
    window: { model: text, tokens: number },
    prefix: {
      model: text,
      sections: z.array(z.object({ label: text, kind: text, text })),
      tools: z.array(z.object({ name: text, parameters: z.object({}) })),
    },
    user: { text, typed: optionalText, attachments: z.array(attachment).optional(), steering: flag },
    note: { key: text, text, paths: z.array(text).optional(), stored: optionalText },
    reply: { model: text, blocks: z.array(block), stop: text },
    tool_start: call,
    tool_result: {
      ...call,
      text,
      images: z.array(image).optional(),
      outcome: optionalText,
      userReason: optionalText,
      status: optionalText,
      stored: optionalText,
      file: z.object({ path: text, hash: text, lines: z.array(number).optional() }).optional(),
      otherFiles: z.array(z.object({ path: text, hash: text })).optional(),
    },
    file_change: { path: text, before: text.nullable(), after: text.nullable(), undoes: z.array(number).optional() },
    delegation: { callId: text, agent: text, model: text },
    plan: { items: z.array(z.object({ text, status: text })) },
    plan_mode: { on: z.boolean() },
    pin: { text },
    unpin: { target: number },
    usage: {
      purpose: text,
      model: text,
      usage: z.object({ input: number, cacheRead: number, cacheWrite: number, cacheWriteLong: number, output: number }),
      cost: number.nullable(),
      costUncached: number.nullable(),
      startedAt: number,
      sentChars: number,
    },
    cache_notice: { footer: text, text, reused: number, expected: number, extraCost: number.nullable() },
    trim: { ...compaction, texts: z.record(text, text) },
    fold: {
      ...compaction,
      through: number,
      record: text,
      expiredNotes,
      workingSet: z.array(z.object({ name: text, input: text, text })).optional(),
    },
    summary: { ...compaction, through: number, before: text, text, after: text, expiredNotes },
    summary_edit: { target: number, text },
    undo: { target: number },
    drop_thinking: {},
    turn_end: { ending: text, message: optionalText },
  };
  const header = { id: z.int().nonnegative(), parent: number.nullable(), at: number };
  return new Map(Object.entries(payloads).map(([type, payload]) => [type, { ...header, ...payload }]));
}

/** Created on first use, because a new session reads no events. */
let shapes: Map<unknown, z.ZodRawShape> | undefined;
const compiledSchemas = new Map<unknown, z.ZodType>();

function getSchema(type: unknown): z.ZodType | undefined {
  const shape = compiledSchemas.has(type) ? undefined : (shapes ??= createShapes()).get(type);
  if (shape) compiledSchemas.set(type, z.compile(z.object(shape)));
  return compiledSchemas.get(type);
}

/** Returns `undefined` if `line` is not JSON or not a valid event. */
export function parseEvent(line: string): SessionEvent | undefined {
  try {
    const event = JSON.parse(line) as SessionEvent;
    const schema = getSchema(event.type);
    return schema && z.validate(schema, event) ? event : undefined;
  } catch {
    return undefined;
  }
}
