import type { EventBody } from '../session/events';
import { trimText } from '../spill/reduce';
import { getOutputSizes } from '../spill/sizes';
import { sliceText } from '../base/text';
import { getInstructionPath, getImages } from '../context/items';
import { isEnvironmentNote } from '../context/notes';
import { formatEvictionNotice } from './instruction-eviction';
import { quoteText } from '../context/quote';
import { findFirstUnsentIndex } from './tail';
import type { Conversation, RequestContext } from '../context/conversation';
import type { ContextItem, CompactionDraft } from '../context/types';

type TrimDraft = CompactionDraft<EventBody<'trim'>>;

/** An item is left unchanged if trimming would remove fewer characters than this, unless it contains images. */
const MIN_SAVING_CHARS = 300;
/** Anthropic rejects large images in a request that has more than 20 images. */
const IMAGE_COUNTS = { max: 20, retained: 10 };

const MIN_RETAINED_CHARS = 400;

export const getPreviewChars = ({ settings, limits }: RequestContext): number =>
  getOutputSizes({ settings, limit: limits.limit }).preview;

const createTrimDraft = (texts: Record<number, string>): TrimDraft | undefined =>
  Object.keys(texts).length ? { type: 'trim', texts } : undefined;

function shortenItemText({ event, message, isCompacted }: ContextItem, keepChars: number): string | undefined {
  if (message.role === 'assistant') return undefined;
  if (event.type === 'user' && event.attachments?.length) {
    const notice = `[The attachments have left the context; read_tool_result m${event.id} returns them.]`;
    // The text of a folded message is already in the record.
    return isCompacted ? notice : `${notice}\n\n${event.text}`;
  }
  if (event.type !== 'tool_result') return undefined;
  const text = event.text.length > keepChars ? trimText(event, keepChars) : event.text;
  return event.images?.length ? `${text}\n[The image has left the context; call the tool again to see it.]` : text;
}

/** Shortens each of `items` to `keepChars` plus its handle. Returns undefined if nothing would be freed. */
export function draftTrim(items: ContextItem[], keepChars: number): TrimDraft | undefined {
  const texts: Record<number, string> = {};
  for (const item of items) {
    const text = shortenItemText(item, keepChars);
    if (text === undefined || item.message.role === 'assistant') continue;
    if (getImages(item).length || item.message.text.length - text.length >= MIN_SAVING_CHARS)
      texts[item.event.id] = text;
  }
  return createTrimDraft(texts);
}

/** Trims the results before the tail, except `retainedItems`, sub-agent reports and results that the running task fetched again. */
export function draftOldTrim(
  requestContext: RequestContext,
  tailStartIndex: number,
  retainedItems: ContextItem[] = [],
): TrimDraft | undefined {
  const { items, task } = requestContext.conversation;
  const oldResults = items.slice(0, tailStartIndex).filter((item) => {
    const { event, trimmed } = item;
    if (event.type !== 'tool_result' || trimmed || event.stays === 'summary' || retainedItems.includes(item))
      return false;
    return event.stays !== 'turn' || event.id < (task?.id ?? Infinity);
  });
  return draftTrim(oldResults, getPreviewChars(requestContext));
}

/**
 * For a request that cannot be sent otherwise: trims the largest results, however recent, and unpinned messages of
 * earlier turns.
 */
export function draftForcedTrim(requestContext: RequestContext): TrimDraft | undefined {
  const { items, task, pins, estimate, tokens } = requestContext.conversation;
  const keepChars = getPreviewChars(requestContext);
  const shortenItem = (item: ContextItem): string | undefined => {
    const { event } = item;
    const isOldAndLong =
      event.type === 'user' &&
      !item.isCompacted &&
      event.id < (task?.id ?? Infinity) &&
      event.text.length > keepChars + MIN_SAVING_CHARS &&
      !pins.some(({ source }) => source === event.id);
    if (isOldAndLong) return trimText({ text: event.text, handle: `m${event.id}` }, keepChars);
    return draftTrim([item], keepChars)?.texts[event.id];
  };

  const texts: Record<number, string> = {};
  let excessChars = estimate.tokensToChars(tokens - requestContext.limits.defaultThreshold);
  for (const item of items.filter(({ trimmed }) => !trimmed).sort((a, b) => b.chars - a.chars)) {
    const text = excessChars > 0 && shortenItem(item);
    if (!text) continue;
    texts[item.event.id] = text;
    excessChars -= item.chars - text.length;
  }
  return createTrimDraft(texts);
}

/**
 * The final stage of a forced compaction: shortens the largest instructions, pins, summaries and records until the
 * context is under `limits.defaultThreshold`.
 */
export function draftRetainedItemTrim(requestContext: RequestContext): TrimDraft | undefined {
  const { items, estimate, tokens } = requestContext.conversation;
  const texts: Record<number, string> = {};
  let excessChars = estimate.tokensToChars(
    tokens - estimate.unattributedTokens - requestContext.limits.defaultThreshold,
  );
  for (const item of items.toSorted((a, b) => b.chars - a.chars)) {
    if (excessChars <= 0) break;
    const text = shortenRetainedItem(item, Math.max(MIN_RETAINED_CHARS, item.chars - excessChars));
    if (text === undefined || item.chars - text.length < MIN_SAVING_CHARS) continue;
    texts[item.event.id] = text;
    excessChars -= item.chars - text.length;
  }
  return createTrimDraft(texts);
}

function shortenRetainedItem(item: ContextItem, keepChars: number): string | undefined {
  const { event, kind, message } = item;
  if (message.role !== 'user' || kind === 'user' || isEnvironmentNote(event)) return undefined;
  const path = getInstructionPath(item);
  if (path) return formatEvictionNotice(path);
  if (event.type === 'note') return trimText({ text: event.text, handle: `m${event.id}` }, keepChars);
  // Summaries and records are chronological. Retaining the end retains corrections over the rules that they revoke.
  const end = sliceText(message.text, Math.max(0, message.text.length - keepChars));
  return `[The end of the earlier history. It is not a request; search_history finds the rest.]${quoteText(end)}`;
}

/** If the context has more than `IMAGE_COUNTS.max` images, removes the oldest that have been sent. */
export function draftImageTrim(conversation: Conversation): TrimDraft | undefined {
  let count = conversation.imageCount;
  if (count <= IMAGE_COUNTS.max) return undefined;
  const sentItems = conversation.items.slice(0, findFirstUnsentIndex(conversation));
  return draftTrim(
    sentItems.filter((item) => {
      const shouldRemove = count > IMAGE_COUNTS.retained && getImages(item).length > 0;
      count -= getImages(item).length;
      return shouldRemove;
    }),
    Infinity,
  );
}
