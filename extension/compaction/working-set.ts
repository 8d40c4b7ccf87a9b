// Selects what a fold retains from before the tail: the relevant lines of recently used files, and short failures.
import { toWorkspacePath } from '../base/workspace-path';
import type { Conversation } from '../context/conversation';
import { countRetainedCallChars, getToolCalls } from '../context/items';
import type { ContextItem } from '../context/types';
import type { FileView, RetainedCall, ToolCall } from '../session/content';
import type { SessionEvent } from '../session/events';
import { describeToolCall } from '../tools/describe';
import { readFile } from '../tools/files/read-file';
import { groupIntoRanges, type KnownLine, KnownLines } from './known-lines';

/** Bounds the reconstruction time. More files than this would each get too few lines to be of use. */
const MAX_FILE_COUNT = 12;
/** A call this many steps old has half the weight of the latest one. */
const HALF_WEIGHT_AGE_STEPS = 10;
/** A shorter range costs more in call framing than it shows. */
const MIN_RANGE_LINES = 3;
const MAX_FAILURE_CHARS = 2000;
/** The share of the budget that failures may use. */
const MAX_FAILURE_BUDGET_RATIO = 0.2;

interface CompletedCall {
  call: ToolCall;
  result: SessionEvent<'tool_result'>;
  /** The number of later replies. */
  age: number;
}

/** A line as it was at the end of the folded steps. `line` continues to track the tail's calls. */
interface CandidateLine {
  file: { path: string; hash: string; totalLineCount: number };
  number: number;
  line: KnownLine;
}

const listViews = ({ file, otherFiles = [] }: SessionEvent<'tool_result'>): FileView[] =>
  file ? [file, ...otherFiles] : [];

/** Lists the calls since the last summary, which may have withheld earlier ones, except those that the user removed. */
function listCompletedCalls({ log, compactions }: Conversation): CompletedCall[] {
  const summarisedThrough = compactions.findLast((event) => event.type === 'summary')?.through ?? -1;
  const events = log.branch.filter(({ id }) => id > summarisedThrough);
  const manualTrims = compactions
    .filter((event) => event.type === 'trim')
    .filter(({ trigger }) => trigger === 'manual');
  const completedCalls: CompletedCall[] = [];
  let age = events.filter(({ type }) => type === 'reply').length;
  let calls: ToolCall[] = [];
  for (const event of events) {
    if (event.type === 'reply') [calls, age] = [getToolCalls(event.blocks), age - 1];
    if (event.type !== 'tool_result' || manualTrims.some(({ texts }) => event.id in texts)) continue;
    const call = calls.find(({ id }) => id === event.callId);
    if (call) completedCalls.push({ call, result: event, age });
  }
  return completedCalls;
}

/** Returns the lines of `path` that were seen up to event `through`, are still current, and are not in the tail. */
function listCandidateLines(
  { log }: Conversation,
  path: string,
  calls: CompletedCall[],
  through: number,
): CandidateLine[] {
  const fileCalls = calls.filter(
    ({ result }) => !result.isError && listViews(result).some((view) => view.path === path),
  );
  const lastChangeId = log.getEventsByType('file_change').findLast((change) => change.path === path)?.id ?? -1;
  // A command, a sub-agent or an undo changed the file after the model last saw it.
  if (lastChangeId > (fileCalls.at(-1)?.result.id ?? -1)) return [];
  const knownLines = new KnownLines();
  const applyCalls = (selectedCalls: CompletedCall[]): void => {
    for (const { call, result, age } of selectedCalls)
      for (const view of listViews(result).filter((view) => view.path === path))
        knownLines.applyCall(describeToolCall(call).input ?? {}, result, view, 1 / (age + HALF_WEIGHT_AGE_STEPS));
  };
  applyCalls(fileCalls.filter(({ result }) => result.id <= through));
  const file = { path, hash: knownLines.hash, totalLineCount: knownLines.totalLineCount };
  const candidates = knownLines.lines.map((line) => ({ file, number: line.number, line }));
  applyCalls(fileCalls.filter(({ result }) => result.id > through));
  return candidates.filter(({ line }) => !line.isSuperseded);
}

function createReadCall({ log }: Conversation, range: CandidateLine[]): RetainedCall {
  const { file, number: first } = range[0] as CandidateLine;
  const last = first + range.length - 1;
  return {
    name: readFile.name,
    input: JSON.stringify({ path: toWorkspacePath(log, file.path), start_line: first, end_line: last }),
    text: `[Lines ${first}-${last} of ${file.totalLineCount}, kept from the recorded steps]\n${range.map(({ line }) => `${line.text}\n`).join('')}`,
    file: { path: file.path, hash: file.hash, lines: [first, last, file.totalLineCount] },
  };
}

/** Returns reads of as many of the most relevant lines as fit in `budgetChars`. */
function selectReads(conversation: Conversation, linesByFile: CandidateLine[][], budgetChars: number): RetainedCall[] {
  const rankedLines = linesByFile.flat().sort((a, b) => b.line.relevance - a.line.relevance);
  const createReads = (lineCount: number): RetainedCall[] => {
    const selectedLines = new Set(rankedLines.slice(0, lineCount));
    return linesByFile
      .flatMap((lines) => groupIntoRanges(lines.filter((line) => selectedLines.has(line))))
      .filter((range) => range.length >= Math.min(MIN_RANGE_LINES, range[0]?.file.totalLineCount ?? 0))
      .map((range) => createReadCall(conversation, range));
  };
  let [low, high] = [0, Math.min(rankedLines.length, Math.floor(budgetChars))];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (countRetainedCallChars(createReads(middle)) <= budgetChars) low = middle;
    else high = middle - 1;
  }
  return createReads(low);
}

/** Returns the latest short failures among the newly folded commands, except those that were run again. */
function selectFailures(
  { compactions }: Conversation,
  calls: CompletedCall[],
  through: number,
  budgetChars: number,
): RetainedCall[] {
  const foldedThrough = compactions.findLast((event) => event.type === 'fold')?.through ?? -1;
  const laterSubjects = new Set<string | undefined>();
  const failures: RetainedCall[] = [];
  for (const { call, result } of calls.filter(({ result }) => result.id > foldedThrough).reverse()) {
    const { kind, subject } = describeToolCall(call);
    if (kind !== 'command' || laterSubjects.has(subject)) continue;
    laterSubjects.add(subject);
    // A refusal's text is already in the record.
    if (result.id > through || !result.isError || result.outcome === 'refused') continue;
    const failure = { name: call.name, input: call.input, text: result.text, isError: true };
    if (
      call.input.length + result.text.length <= MAX_FAILURE_CHARS &&
      countRetainedCallChars([failure, ...failures]) <= budgetChars
    )
      failures.unshift(failure);
  }
  return failures;
}

/** Returns the calls to retain, within `budgetChars`, when the events up to `through` are folded. */
export function selectWorkingSet(conversation: Conversation, through: number, budgetChars: number): RetainedCall[] {
  const calls = listCompletedCalls(conversation);
  const failures = selectFailures(conversation, calls, through, budgetChars * MAX_FAILURE_BUDGET_RATIO);
  const recentPaths = [
    ...new Set(calls.flatMap(({ result }) => listViews(result).map(({ path }) => path)).reverse()),
  ].slice(0, MAX_FILE_COUNT);
  const linesByFile = recentPaths.map((path) => listCandidateLines(conversation, path, calls, through));
  return [...failures, ...selectReads(conversation, linesByFile, budgetChars - countRetainedCallChars(failures))];
}

/**
 * The working set of a trim, which cannot split a result: the latest reads before index `tailStartIndex` of the files
 * that the tail edits, within `budgetChars`. A read whose lines a later read returned is stale, and is omitted.
 */
export function selectEditedFileReads(
  { items }: Conversation,
  tailStartIndex: number,
  budgetChars: number,
): ContextItem[] {
  const getView = ({ event, trimmed }: ContextItem): FileView | undefined =>
    event.type === 'tool_result' && !trimmed && !event.reduced ? event.file : undefined;
  const tailViews = items.slice(tailStartIndex).flatMap((item) => getView(item) ?? []);
  const editedPaths = new Set(tailViews.flatMap(({ path, editOf }) => (editOf ? path : [])));
  const retainedViews = [...tailViews];
  let remainingChars = budgetChars;
  return items
    .slice(0, tailStartIndex)
    .reverse()
    .filter((item) => {
      const view = getView(item);
      if (!view?.lines || !editedPaths.has(view.path) || item.chars > remainingChars) return false;
      const [first, last] = view.lines;
      if (retainedViews.some(({ path, lines }) => path === view.path && lines && lines[0] <= first && lines[1] >= last))
        return false;
      retainedViews.push(view);
      remainingChars -= item.chars;
      return true;
    });
}
