// Builds the sections that surround the model's summary text and must not depend on the model.
import { sliceText } from '../base/text';
import type { EventBody, SessionEvent } from '../session/events';
import { type HasWorkspaceFolders, toWorkspacePath } from '../base/workspace-path';
import type { Conversation } from '../context/conversation';
import { getToolCalls } from '../context/items';
import type { TokenBudgets } from '../context/limits';
import { getPinNoteKey, getPlanNoteIds, formatPinnedEntry, isPlanFinished } from '../context/notes';
import { describeCall, formatRefusalEntry, formatUserEntry } from './record';
import type { CompactionDraft } from '../context/types';

const INTRODUCTION =
  '[Longwick replaced the earlier part of this conversation with what follows. It is history, not a request; the conversation goes on after it. ' +
  'Earlier results have left your context, so do not guess at them: search_history finds them, and read_tool_result returns any handle, such as r7 or m12.]\n' +
  "Your own notes, which are not the user's words and may also cover the steps that follow:";
const MAX_LISTED_FILES = 60;
const MAX_LISTED_HANDLES = 40;
const LIST_ENTRY_CHARS = 50;

/** Messages longer than this count as pastes, and retain at least half of this when shortened. */
const MIN_PASTE_CHARS = 4000;
/** A pinned message over this multiple of the message budget is sent as a note, which a forced trim can shorten. */
const MAX_PIN_BUDGET_RATIO = 4;

interface Entry {
  id: number;
  text: string;
  /** Absent for a pinned message, which is never shortened or evicted. */
  source?: SessionEvent<'user' | 'tool_result'>;
  state: 'whole' | 'shortened' | 'evicted';
}

const getMessageText = (event: SessionEvent<'user' | 'tool_result'>): string =>
  event.type === 'user' ? event.text : (event.userReason ?? '');
const getHandle = (event: SessionEvent<'user' | 'tool_result'>): string =>
  event.type === 'user' ? `m${event.id}` : event.handle;
const formatEntry = (event: SessionEvent<'user' | 'tool_result'>, text: string): string =>
  event.type === 'user' ? formatUserEntry({ ...event, text }) : formatRefusalEntry({ ...event, userReason: text });

function collectEntries(
  events: SessionEvent[],
  conversation: Conversation,
  budgetChars: number,
  isWithheld: (event: SessionEvent) => boolean,
): Entry[] {
  const pins = new Map(conversation.pins.map((pin) => [pin.source, pin]));
  let pinBudgetChars = budgetChars * MAX_PIN_BUDGET_RATIO;
  return events.flatMap((event): Entry[] => {
    const { id } = event;
    const pin = pins.get(id);
    if (pin) {
      if (conversation.notes.has(getPinNoteKey(pin.id)) || isWithheld(event) || pin.text.length > pinBudgetChars)
        return [];
      pinBudgetChars -= pin.text.length;
      return [{ id, text: `${event.type === 'user' ? 'User' : 'You'}, ${formatPinnedEntry(pin)}`, state: 'whole' }];
    }
    if (event.type !== 'user' && !(event.type === 'tool_result' && event.userReason)) return [];
    const state = isWithheld(event) ? 'evicted' : 'whole';
    return [{ id, text: formatEntry(event, getMessageText(event)), source: event, state }];
  });
}

/**
 * Fits `entries` into `budgetChars`: first removes the middle of pastes, then evicts messages, both oldest first.
 * A correction is therefore never evicted before the message that it corrects.
 */
function fitEntries(entries: Entry[], budgetChars: number): void {
  const candidates = entries.filter(({ source, state }) => source && state === 'whole');
  const minPasteChars = Math.min(MIN_PASTE_CHARS, budgetChars * 0.75);
  let excessChars = candidates.reduce((sum, { text }) => sum + text.length, 0) - budgetChars;
  for (const entry of candidates) {
    const { source } = entry;
    if (excessChars <= 0 || !source || entry.text.length <= minPasteChars) continue;
    const message = getMessageText(source);
    const notice = `\n[The middle did not fit, and may change earlier rules: read_tool_result ${getHandle(source)} returns it.]\n`;
    // The margin covers the quotation marks, which grow when the text becomes multi-line.
    const keepChars = Math.max(minPasteChars / 2, message.length - excessChars - 2 * notice.length);
    const endChars = Math.floor(keepChars / 2);
    const text = formatEntry(
      source,
      sliceText(message, 0, endChars) + notice + sliceText(message, message.length - endChars),
    );
    if (text.length >= entry.text.length) continue;
    excessChars -= entry.text.length - text.length;
    entry.text = text;
    entry.state = 'shortened';
  }
  for (const entry of candidates) {
    if (excessChars <= 0) break;
    entry.state = 'evicted';
    excessChars -= entry.text.length;
  }
}

/** An evicted message leaves only its handle: an excerpt could show a rule and omit its correction. */
function formatMessagesSection(entries: Entry[], taskId: number, handleCount: number): string[] {
  const evicted = entries.filter(({ state }) => state === 'evicted');
  const listed = new Set([...evicted.slice(-handleCount), ...evicted.filter(({ id }) => id === taskId)]);
  const lines = entries.flatMap((entry) => {
    const heading = entry.id === taskId ? ['The request that was still in progress when this was written:'] : [];
    if (entry.state !== 'evicted') return [...heading, entry.text];
    return listed.has(entry) && entry.source ? [...heading, `User, left out [${getHandle(entry.source)}].`] : [];
  });
  const unlistedCount = evicted.length - listed.size;
  if (unlistedCount) lines.unshift(`(${unlistedCount} more did not fit; search_history finds them.)`);
  return lines.length
    ? [
        "The user's earlier messages, oldest first. Rules in them still hold; tasks in them are past, unless marked as in progress.",
        ...lines,
      ]
    : [];
}

function formatFilesSection(events: SessionEvent[], workspace: HasWorkspaceFolders, count: number): string[] {
  const handles = new Map(
    events.flatMap((event) => (event.type === 'tool_start' ? [[event.callId, event.handle]] : [])),
  );
  const files = new Map<string, { handle: string; changed: boolean }>();
  const recordAccess = (path: string, handle: string, changed: boolean): void => {
    const previous = files.get(path);
    files.delete(path);
    files.set(path, previous?.changed && !changed ? previous : { handle, changed });
  };
  for (const event of events) {
    if (event.type === 'tool_result' && event.file) recordAccess(event.file.path, event.handle, !event.file.lines);
    if (event.type !== 'file_change' || event.undoes) continue;
    const handle = handles.get(event.callId ?? '');
    if (handle) recordAccess(event.path, handle, true);
  }
  return [true, false].flatMap((isChangedGroup) => {
    const listed = [...files].filter(([, { changed }]) => changed === isChangedGroup).slice(-count);
    const names = listed.map(([path, { handle }]) => `${JSON.stringify(toWorkspacePath(workspace, path))} [${handle}]`);
    return names.length ? [`Files that you last ${isChangedGroup ? 'changed' : 'read'}: ${names.join(', ')}.`] : [];
  });
}

function formatHandlesSection(events: SessionEvent[], workspace: HasWorkspaceFolders, count: number): string[] {
  const calls = new Map(
    events
      .flatMap((event) => (event.type === 'reply' ? getToolCalls(event.blocks) : []))
      .map((call) => [call.id, call]),
  );
  const callSummaries = events
    .filter((event) => event.type === 'tool_result')
    .filter(({ reduced, stays }) => reduced === 'spilled' || stays === 'summary')
    .slice(-count)
    .flatMap((result) => {
      const call = calls.get(result.callId);
      return call ? [describeCall(call, result, workspace)] : [];
    });
  return callSummaries.length ? [`There are large results or reports from when you ${callSummaries.join('; ')}.`] : [];
}

/** Messages and calls with an id between `withheldAfter` and `through` are omitted, from later summaries too. */
export function buildSummaryMessage(
  conversation: Conversation,
  through: number,
  text: string,
  budgets: TokenBudgets,
  withheldAfter?: number,
): CompactionDraft<EventBody<'summary'>> {
  const { log, estimate, task } = conversation;
  const taskId = task?.id ?? Infinity;
  const events = log.branch.filter(({ id }) => id <= through);
  const budgetChars = estimate.tokensToChars(budgets.messages);
  // Limits each list to about a fifth of `budgetChars`.
  const computeListLength = (maxLength: number): number =>
    Math.max(3, Math.min(maxLength, Math.floor(budgetChars / 5 / LIST_ENTRY_CHARS)));
  const summaries = [
    ...conversation.compactions.filter((event) => event.type === 'summary'),
    { withheldAfter, through },
  ];
  const withheldRanges = summaries.filter((summary) => summary.withheldAfter !== undefined);
  const isWithheld = ({ id }: SessionEvent): boolean =>
    withheldRanges.some((range) => id > (range.withheldAfter ?? Infinity) && id <= range.through);
  const listedEvents = events.filter((event) => !isWithheld(event));
  const entries = collectEntries(events, conversation, budgetChars, isWithheld);
  fitEntries(entries, budgetChars);
  const after = [
    ...formatFilesSection(listedEvents, log, computeListLength(MAX_LISTED_FILES)),
    ...formatHandlesSection(listedEvents, log, computeListLength(MAX_LISTED_HANDLES)),
    ...formatMessagesSection(entries, taskId, computeListLength(MAX_LISTED_HANDLES)),
    '[End of the history.]',
  ].join('\n');
  const displacedMessages = entries.filter(({ state }) => state !== 'whole').length;
  const expiredNotes = isPlanFinished(conversation) ? getPlanNoteIds(conversation) : [];
  return {
    type: 'summary',
    through,
    before: INTRODUCTION,
    text,
    after,
    displacedMessages,
    ...(expiredNotes.length && { expiredNotes }),
    ...(withheldAfter !== undefined && { withheldAfter }),
  };
}
