import { truncateToLine } from '../base/text';
import { formatLocalDate } from '../protocol/format';
import type { ToolCall } from '../session/content';
import type { SessionEvent } from '../session/events';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { type HasWorkspaceFolders, toWorkspacePath } from '../base/workspace-path';
import { RESTORED_FILES_NOTE_KEY } from '../context/branch-state';
import { getToolCalls, getReplyText } from '../context/items';
import { quoteText } from '../context/quote';
import { groupByStep, containsReport } from '../context/rewrite';
import type { ContextItem } from '../context/types';
import { builtInTools } from '../tools';
import { type CallDescription, describeToolCall } from '../tools/describe';
import { listReplacements } from '../tools/files/patch/parse';
import { formatEditedLines } from '../tools/files/splice';

/** Long enough to identify a command; its handle returns the full text. */
const MAX_SUBJECT_CHARS = 60;

const MAX_NEW_LINE_CHARS = 50;
const MAX_LISTED_CHANGES = 5;

const FIRST_HEADING =
  '[Longwick record of earlier steps. This is history, not a request. Messages are quoted whole. Tool calls are only named, and went well unless noted: ' +
  'their results have left your context, so do not guess at them. read_tool_result returns result r7, or its arguments as c7; search_history finds any of it. ' +
  'To act, call tools as usual; never write lines like these.]';
const LATER_HEADING = '[Longwick record, continued.]';

const RECORD_IMITATION_PATTERN = new RegExp(
  `^\\[Longwick record|^(?:You|I) (?:used|${builtInTools.flatMap(({ labels }) => labels?.record ?? []).join('|')}) .* \\[r\\d+[^\\]]*\\]\\.?$`,
  'm',
);

/** True if `text` describes a tool call in a record's format instead of making the call. */
export function imitatesRecord(text: string): boolean {
  return RECORD_IMITATION_PATTERN.test(text);
}

function formatSubject(call: ToolCall, description: CallDescription, workspace: HasWorkspaceFolders): string {
  const { input, labels, subject = '.', subjectType } = description;
  if (subjectType === 'phrase') return subject;
  const [root] = workspace.folders;
  const value = input && labels.record ? subject : call.input;
  const isPath = input && labels.record && (subjectType === 'file' || subjectType === 'directory');
  const text = isPath
    ? toWorkspacePath(workspace, value)
    : truncateToLine(root ? value.replaceAll(root, '.') : value, MAX_SUBJECT_CHARS);
  return quoteUnlessPlain(text);
}

function quoteUnlessPlain(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : JSON.stringify(text);
}

function formatList(entries: string[]): string {
  const omittedCount = entries.length - MAX_LISTED_CHANGES;
  return entries.slice(0, MAX_LISTED_CHANGES).join(', ') + (omittedCount > 0 ? ` and ${omittedCount} more` : '');
}

/** Identifies an edit by the first line that it adds, or else by the first that it removes. */
function formatEditedText({ input }: CallDescription): string {
  const [replacement] = typeof input?.input === 'string' ? listReplacements(input.input) : [];
  const texts = replacement
    ? [replacement.oldLines.join('\n'), replacement.newLines.join('\n')]
    : [input?.old_text, input?.new_text];
  const [oldLines = [], newLines = []] = texts.map((text) =>
    typeof text === 'string' ? text.split('\n').map((line) => line.trim()) : [],
  );
  const findFirstDifference = (lines: string[], otherLines: Set<string>): string | undefined =>
    lines.find((line) => line && !otherLines.has(line));
  const addedLine = findFirstDifference(newLines, new Set(oldLines));
  const line = addedLine ?? findFirstDifference(oldLines, new Set(newLines));
  return line
    ? ` ${addedLine ? 'adding' : 'removing'} ${JSON.stringify(truncateToLine(line, MAX_NEW_LINE_CHARS))}`
    : '';
}

/** Groups the paths of the file changes on the current branch by the id of the call that made them. */
function groupChangedPathsByCall({ branch }: ReadonlySessionLog): Map<string, Set<string>> {
  const pathsByCall = new Map<string, Set<string>>();
  for (const event of branch) {
    if (event.type !== 'file_change' || !event.callId || event.undoes) continue;
    pathsByCall.set(event.callId, (pathsByCall.get(event.callId) ?? new Set<string>()).add(event.path));
  }
  return pathsByCall;
}

function formatOutcome({ file, otherFiles, outcome, isError }: SessionEvent<'tool_result'>): string {
  if (file?.lines)
    return file.lines[0] === 1 && file.lines[1] >= file.lines[2] ? '' : `, lines ${file.lines[0]}-${file.lines[1]}`;
  if (isError) return `, ${outcome ?? 'failed'}`;
  if (otherFiles) return '';
  if (file?.edits?.length) return `, ${formatEditedLines(file.edits)}`;
  return !outcome || file || outcome === 'exit 0' ? '' : `, ${outcome}`;
}

type ToolCallSummary = [verb: string, what: string];

/** Returns the verb and its object, such as `ran` and `"npm test" [r12, exit 1]`. Uses no text from the result. */
function summariseToolCall(
  call: ToolCall,
  result: SessionEvent<'tool_result'> | undefined,
  workspace: HasWorkspaceFolders,
  changedPaths: Iterable<string> = [],
): ToolCallSummary {
  const handle = `[${result ? result.handle + formatOutcome(result) : 'no result'}]`;
  const description = describeToolCall(call);
  const changedNames = [...changedPaths]
    .filter((path) => path !== result?.file?.path)
    .map((path) => quoteUnlessPlain(toWorkspacePath(workspace, path)));
  const editedText = result?.file?.editOf ? formatEditedText(description) : '';
  const changes = changedNames.length ? ` (changing ${formatList(changedNames)})` : '';
  const target = `${formatSubject(call, description, workspace)}${editedText}${changes} ${handle}`;
  return [
    description.labels.record ?? `used ${JSON.stringify(truncateToLine(call.name, MAX_SUBJECT_CHARS))} with`,
    target,
  ];
}

export function describeCall(...args: Parameters<typeof summariseToolCall>): string {
  return summariseToolCall(...args).join(' ');
}

/** `You read a.ts [r1], b.ts [r2]; ran "npm test" [r3].` */
function formatCallsEntry(callSummaries: ToolCallSummary[]): string {
  return `You ${callSummaries.map(([verb, target], index) => (verb === callSummaries[index - 1]?.[0] ? `, ${target}` : `${index ? '; ' : ''}${verb} ${target}`)).join('')}.`;
}

export function findToolResult(call: ToolCall, group: ContextItem[]): SessionEvent<'tool_result'> | undefined {
  return group
    .map(({ event }) => event)
    .find((event): event is SessionEvent<'tool_result'> => event.type === 'tool_result' && event.callId === call.id);
}

export function formatUserEntry(event: SessionEvent<'user'>): string {
  const labels = event.attachments?.map(({ label }) => JSON.stringify(label)).join(', ');
  return `User${labels ? ` (attaching ${labels} [m${event.id}])` : ''}:${quoteText(event.text)}`;
}

export function formatRefusalEntry({ name, handle, userReason = '' }: SessionEvent<'tool_result'>): string {
  return `User, ${name === 'ask_user' ? 'answering' : 'refusing'} ${handle}:${quoteText(userReason)}`;
}

/** The only note that records include: without it, reverted edits would appear to be in effect. */
export function isRestoredNote(event: SessionEvent): event is SessionEvent<'note'> {
  return event.type === 'note' && event.key === RESTORED_FILES_NOTE_KEY;
}

/** Builds the record that replaces `items` in a fold. */
export function buildRecord(items: ContextItem[], log: ReadonlySessionLog, isFirst: boolean): string {
  const changedPaths = groupChangedPathsByCall(log);
  const entries = [isFirst ? FIRST_HEADING : LATER_HEADING];
  const callSummaries: ToolCallSummary[] = [];
  const appendEntries = (...newEntries: string[]): void => {
    if (callSummaries.length) entries.push(formatCallsEntry(callSummaries.splice(0)));
    entries.push(...newEntries);
  };
  for (const group of groupByStep(items)) {
    const { event, message } = group[0] as ContextItem;
    // A message that a forced trim shortened is recorded in its shortened form.
    if (event.type === 'user' && message.role === 'user')
      appendEntries(formatUserEntry(message.text.endsWith(event.text) ? event : { ...event, text: message.text }));
    if (isRestoredNote(event)) appendEntries(event.text);
    if (event.type !== 'reply') continue;
    if (containsReport(group)) {
      appendEntries(
        `You delegated work here, on ${formatLocalDate(new Date(event.at))}; that step follows this record, whole. Its report predates the steps below, which may have outdated it.`,
      );
      continue;
    }
    const prose = getReplyText(event.blocks);
    if (prose.trim()) appendEntries(`You:${quoteText(prose)}`);
    for (const call of getToolCalls(event.blocks)) {
      const result = findToolResult(call, group);
      callSummaries.push(summariseToolCall(call, result, log, changedPaths.get(call.id)));
      if (result?.userReason) appendEntries(formatRefusalEntry(result));
    }
  }
  appendEntries();
  return entries.join('\n');
}
