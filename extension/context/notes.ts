import { formatLocalDate } from '../protocol/format';
import type { PlanItem } from '../session/content';
import type { EventBody, SessionEvent } from '../session/events';
import { toWorkspacePath } from '../base/workspace-path';
import { RESTORED_FILES_NOTE_KEY } from './branch-state';
import type { Conversation } from './conversation';
import { quoteText } from './quote';

const PLAN_NOTE_KEY = 'plan';
const PLAN_MODE = {
  on: '[Plan mode is on: nothing can be changed. Read what you need, then end your turn with the plan: files, steps and checks. The user approves it or asks for changes.]',
  off: '[Plan mode is off: you may make changes.]',
};
/** One command can change thousands of files. */
const MAX_RESTORED_NAMES = 50;
const PLAN_STATUS_MARKERS: Record<PlanItem['status'], string> = { pending: '[ ]', active: '[>]', done: '[x]' };

export const getPinNoteKey = (pinId: number): string => `pin:${pinId}`;

/** Formats a pinned message for a summary, to follow the speaker's name. */
export const formatPinnedEntry = ({ id, text }: SessionEvent<'pin'>): string =>
  `kept for the whole session as pin ${id}:${quoteText(text)}`;

/** True for the notes on the date, workspace and plan mode, which hold no text from the user or the model. */
export function isEnvironmentNote(event: SessionEvent): boolean {
  return event.type === 'note' && ['surroundings', 'plan-mode'].includes(event.key);
}

function formatEnvironmentNote(folders: string[], now: Date): string {
  const [first, ...others] = folders.map((folder) => JSON.stringify(folder));
  const workspaceText = first ? `Working folder: ${first}.` : 'No folder is open: use absolute paths.';
  return `[Today is ${formatLocalDate(now)}. ${workspaceText}${others.length ? ` Also in the workspace: ${others.join(', ')}.` : ''}]`;
}

/** A pinned message needs no note while it is in the context verbatim, or in a summary. */
function getPinNotes({ pins, notes, log, compactions }: Conversation): [string, string][] {
  const summary = compactions.findLast((event) => event.type === 'summary');
  const isCarried = (pin: SessionEvent<'pin'>): boolean => Boolean(summary?.after.includes(formatPinnedEntry(pin)));
  const isShown = ({ source, text }: SessionEvent<'pin'>): boolean =>
    source !== undefined && (!summary || source > summary.through || summary.after.includes(quoteText(text)));
  const removed = log
    .getEventsByType('pin')
    .filter((pin) => !pins.includes(pin) && (notes.has(getPinNoteKey(pin.id)) || isCarried(pin)));
  return [
    ...pins
      .filter((pin) => !isShown(pin))
      .map((pin): [string, string] => [
        getPinNoteKey(pin.id),
        `[Pin ${pin.id}] The user wants this kept in mind for the whole session:${quoteText(pin.text)}`,
      ]),
    ...removed.map(({ id }): [string, string] => [getPinNoteKey(id), `[The user removed pin ${id}.]`]),
  ];
}

export function isPlanFinished({ plan }: Conversation): boolean {
  return plan.every(({ status }) => status === 'done');
}

export function getPlanNoteIds({ items }: Conversation): number[] {
  return items.flatMap(({ event }) => (event.type === 'note' && event.key === PLAN_NOTE_KEY ? event.id : []));
}

/** The plan needs a note only while it is unfinished and its `write_plan` call has been compacted. */
function getPlanNotes(conversation: Conversation): [string, string][] {
  const { planEvent, compactions } = conversation;
  if (isPlanFinished(conversation)) return [];
  if (!planEvent || !compactions.some((event) => event.type !== 'trim' && event.through >= planEvent.id)) return [];
  const list = planEvent.items.map(({ status, text }) => `${PLAN_STATUS_MARKERS[status]} ${text}`).join('\n');
  return [[PLAN_NOTE_KEY, `[Your plan at this point. A reminder, not a request.]${quoteText(list)}`]];
}

/** Notifies the model of reverted edits, so that it does not rely on them. */
function getRestoredFileNotes({ restoredFiles, undoneHunks, log }: Conversation): EventBody<'note'>[] {
  if (!restoredFiles.size && !undoneHunks.size) return [];
  const sentences = ['undid', 'redid'].flatMap((verb) => {
    const paths = [...restoredFiles.keys()].filter((path) => restoredFiles.get(path) === verb);
    const names = paths.slice(0, MAX_RESTORED_NAMES).map((path) => JSON.stringify(toWorkspacePath(log, path)));
    const remainder = paths.length > names.length ? ` and ${paths.length - names.length} more files` : '';
    return paths.length ? [`The user ${verb} changes that you made to ${names.join(', ')}${remainder}.`] : [];
  });
  const hunks = [...undoneHunks.values()].filter(({ path }) => restoredFiles.get(path) !== 'undid');
  const locations = hunks
    .slice(0, MAX_RESTORED_NAMES)
    .map(({ path, line }) => `line ${line} of ${JSON.stringify(toWorkspacePath(log, path))}`);
  if (hunks.length > locations.length) locations.push(`and ${hunks.length - locations.length} more`);
  if (hunks.length) sentences.push(`The user undid only your change at ${locations.join(', ')}.`);
  const text = `[${sentences.join(' ')} Read again before you rely on them.]`;
  return [{ type: 'note', key: RESTORED_FILES_NOTE_KEY, text, paths: [...restoredFiles.keys()] }];
}

/** Returns the notes to append before the next request. Appending them leaves the cached prefix valid. */
export function getPendingNotes(conversation: Conversation, folders: string[], now: Date): EventBody<'note'>[] {
  const { notes, planMode } = conversation;
  const persistentNotes: [string, string][] = [
    ['surroundings', formatEnvironmentNote(folders, now)],
    ...getPinNotes(conversation),
    ...getPlanNotes(conversation),
  ];
  if (planMode || notes.has('plan-mode')) persistentNotes.push(['plan-mode', PLAN_MODE[planMode ? 'on' : 'off']]);
  const changed = persistentNotes
    .filter(([key, text]) => notes.get(key)?.text !== text)
    .map(([key, text]): EventBody<'note'> => ({ type: 'note', key, text, lasting: true }));
  return [...changed, ...getRestoredFileNotes(conversation)];
}
