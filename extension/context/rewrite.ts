// Applies each kind of compaction to the items. The functions are pure, so a compaction can be priced before it is
// appended.
import type { CompactionEvent, SessionEvent } from '../session/events';
import {
  getInstructionPath,
  createImagesItem,
  getImages,
  createContextItem,
  createSummaryItem,
  createWorkingSetItems,
  replaceMessage,
} from './items';
import type { ContextItem } from './types';

/** Paths of evicted instruction files that a summary retains. The others also return on their next use. */
const MAX_EVICTION_NOTICES = 5;

/** Groups `items` so that each reply stays with its results; every other item is a group of its own. */
export function groupByStep(items: readonly ContextItem[]): ContextItem[][] {
  const groups: ContextItem[][] = [];
  for (const item of items) {
    if (item.kind === 'result' && groups.length) groups.at(-1)?.push(item);
    else groups.push([item]);
  }
  return groups;
}

export function containsReport(group: ContextItem[]): boolean {
  return group.some(({ event }) => event.type === 'tool_result' && event.stays === 'summary');
}

/** Splits at the last item that a fold or summary covers. */
function splitAtEvent(items: readonly ContextItem[], through: number): [ContextItem[], ContextItem[]] {
  const splitIndex =
    items.findLastIndex((item) => item.isCompacted || item.kind === 'working-set' || item.event.id <= through) + 1;
  return [items.slice(0, splitIndex), items.slice(splitIndex)];
}

function getCurrentInstructions(evictedItems: ContextItem[], all: readonly ContextItem[]): ContextItem[] {
  const latest = new Map(all.flatMap(({ event }) => (event.type === 'note' ? [[event.key, event.id]] : [])));
  return evictedItems.filter(
    ({ event }) => event.type === 'note' && event.lasting && latest.get(event.key) === event.id,
  );
}

const markCompacted = (item: ContextItem): ContextItem => ({ ...item, isCompacted: true });

function applyFold(items: readonly ContextItem[], event: SessionEvent<'fold'>): ContextItem[] {
  const [covered, tail] = splitAtEvent(items, event.through);
  const evictedItems = covered.filter((item) => !item.isCompacted);
  const latestImages = items.findLast((item) => item.kind === 'user' && getImages(item).length);
  const retainedItems = [
    ...getCurrentInstructions(evictedItems, items),
    createContextItem(event, 'record', { role: 'user', text: event.record }),
    ...(latestImages && evictedItems.includes(latestImages) ? [createImagesItem(latestImages)] : []),
    ...groupByStep(evictedItems).filter(containsReport).flat(),
  ];
  return [
    ...covered.filter((item) => item.isCompacted),
    ...retainedItems.map(markCompacted),
    ...createWorkingSetItems(event),
    ...tail,
  ];
}

function applySummary(items: readonly ContextItem[], event: SessionEvent<'summary'>): ContextItem[] {
  const [covered, tail] = splitAtEvent(items, event.through);
  const instructions = getCurrentInstructions(covered, items);
  const expiredNotices = instructions
    .filter((item) => item.trimmed && getInstructionPath(item))
    .slice(0, -MAX_EVICTION_NOTICES);
  const retained = instructions.filter((item) => !expiredNotices.includes(item));
  // If the summary covers only what a fold did, the tail alone is under its budget, so the working set is retained.
  const workingSet = covered.filter(
    (item) => item.kind === 'working-set' && item.event.type === 'fold' && item.event.through >= event.through,
  );
  return [...[...retained, createSummaryItem(event, event.text)].map(markCompacted), ...workingSet, ...tail];
}

function applyTrim(items: readonly ContextItem[], { texts }: SessionEvent<'trim'>): ContextItem[] {
  return items.map((item) => {
    const text = texts[item.event.id];
    // A working set shares its event with the fold's record.
    if (text === undefined || item.message.role === 'assistant' || item.kind === 'working-set') return item;
    const { images, ...message } = item.message;
    return { ...replaceMessage(item, { ...message, text }), trimmed: true };
  });
}

export function applyCompaction(items: readonly ContextItem[], event: CompactionEvent): ContextItem[] {
  if (event.type === 'trim') return applyTrim(items, event);
  const currentItems = items.filter((item) => !event.expiredNotes?.includes(item.event.id));
  return event.type === 'fold' ? applyFold(currentItems, event) : applySummary(currentItems, event);
}
