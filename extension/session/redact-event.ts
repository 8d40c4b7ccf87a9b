import type { Redactor } from '../base/redaction';
import type { ReplyBlock } from './content';
import type { EventBody } from './events';

/** Identifiers that are looked up later. All other fields are redacted, so a new field is covered by default. */
const IDENTIFIER_FIELDS: ReadonlySet<string> = new Set(['type', 'id', 'callId', 'model', 'key', 'path', 'folders']);

/** A block's `native` form is signed by the provider and cannot be edited, so it is dropped if it contains a key. */
function dropUnsafeNative(block: ReplyBlock, redactor: Redactor): ReplyBlock {
  return redactor.containsKey(block.native) ? { ...block, native: undefined } : block;
}

/** Returns `event` without provider keys; the same object if it has none. */
export function redactEvent<Event extends EventBody>(event: Event, redactor: Redactor): Event {
  if (!redactor.containsKey(event)) return event;
  const blocks = event.type === 'reply' && { blocks: event.blocks.map((block) => dropUnsafeNative(block, redactor)) };
  return redactor.redactValue({ ...event, ...blocks }, IDENTIFIER_FIELDS);
}
