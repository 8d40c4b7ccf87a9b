// Detects a turn that repeats tool calls, singly or in a cycle, with unchanged results.
import { hashContent } from '../base/hash';
import type { ToolCall } from '../session/content';
import type { SessionEvent } from '../session/events';
import { FAILURE_PREVIEW_PREFIX } from '../spill/failure-preview';

/** Mean number of runs per distinct call, since the last new result, at which the model is corrected. */
const CORRECTION_RUN_COUNT = 4;
/** The same mean at which the turn stops. */
const STOP_RUN_COUNT = 6;
/** Polling is expected to repeat, so five polls count as one run. */
const POLL_WEIGHT = 0.2;

/** Text that differs between runs of one call although nothing changed. Repetition is bounded, so matching is linear. */
const VOLATILE_TEXT = new RegExp(
  [
    /(?<![a-z\d])[ra]\d{1,9}(?![a-z\d])/, // Result handles and sub-agent ids
    /\bpid[ =:]{1,2}\d{1,9}|\(node:\d{1,9}\)/,
    /\d{4}[-/]\d\d[-/]\d\d(?:T\d\d[_-]\d\d[_-]\d\d(?:[_.-]\d{1,9})?)?/, // Dates, and timestamps in file names
    /(?<![\d:])\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?|\.\d{1,9})/, // Clock times
    /\b[12]\d{9}(?:\d{3}){0,3}(?:\.\d{1,9})?\b/, // Unix timestamps
    /(?<![\w.])(?:\d{1,9}(?:[.,]\d{1,9})? ?(?:[nµμum]?s|(?:milli)?sec(?:ond)?s?|m|min(?:ute)?s?|h) ?){1,3}(?![a-z])/,
    /(?:duration|elapsed|time|took)\w{0,8}["']?[ :=]{1,3}\d{1,12}(?:\.\d{1,15})?(?![\d:])(?: ?m?s\b)?/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);
/** Request ids and memory addresses. Only in a failure are they certainly not the requested output. */
const VOLATILE_ERROR_TEXT = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]{6,16}\b/gi;
/** The notice between the two ends of a preview. It captures the total line count. */
const PREVIEW_NOTICE = /^\[(?:Lines \d+-\d+ of (\d+)|Characters \d+-\d+ of \d+) are not shown.*$/m;
/** Characters compared at each end of a preview. The cut points are excluded: they move with a duration's length. */
const PREVIEW_END_CHARS = 300;

export interface CompletedCall {
  call: ToolCall;
  result: SessionEvent<'tool_result'>;
}

export interface DetectedLoop {
  action: 'correct' | 'stop';
  toolNames: string[];
  /** The number of distinct calls in the cycle. */
  callCount: number;
}

/** Parses a call's `input` with its keys sorted. Invalid JSON is compared as text. */
function parseInput(input: string): Record<string, unknown> {
  try {
    return Object.fromEntries(Object.entries(JSON.parse(input) as object).sort(([a], [b]) => (a < b ? -1 : 1)));
  } catch {
    return { input };
  }
}

function normalizeResultText({ text, reduced, isError }: CompletedCall['result']): string {
  const maskVolatileText = (part: string): string =>
    (isError ? part.replace(VOLATILE_ERROR_TEXT, '#') : part).replace(VOLATILE_TEXT, '#');
  if (reduced && text.startsWith(FAILURE_PREVIEW_PREFIX)) {
    const masked = maskVolatileText(text);
    return masked.slice(0, 2 * PREVIEW_END_CHARS) + masked.slice(-PREVIEW_END_CHARS);
  }
  const notice = reduced && PREVIEW_NOTICE.exec(text);
  if (!notice) return maskVolatileText(text);
  const head = maskVolatileText(text.slice(0, notice.index)).slice(0, PREVIEW_END_CHARS);
  const tail = maskVolatileText(text.slice(notice.index + notice[0].length)).slice(-PREVIEW_END_CHARS);
  return [head, notice[1], tail].join('\n');
}

/** `file` holds the content hash, so a read or an edit of a changed file never matches an earlier one. */
function hashResult(result: CompletedCall['result']): string {
  return hashContent(JSON.stringify([normalizeResultText(result), result.file, result.images]));
}

/** A blocking wait on a running job counts for nothing, and a poll of a job or after a `sleep` for `POLL_WEIGHT`. */
function getRunWeight({ call, result }: CompletedCall): number {
  const { handle, wait, command } = parseInput(call.input);
  if (handle !== undefined && result.outcome === 'running') return Number(wait) > 0 ? 0 : POLL_WEIGHT;
  const sleeps = typeof command === 'string' && /\b(?:sleep|Start-Sleep(?: -\w+)?) +[\d.]/i.test(command);
  return sleeps && result.outcome !== 'refused' ? POLL_WEIGHT : 1;
}

/**
 * Counts the calls since the last step that had a new call or a new result. Any such step, an edit for example, resets
 * the count. The length and order of a cycle do not matter.
 */
export class LoopDetector {
  private readonly firstResults = new Map<string, CompletedCall['result']>();
  private readonly seenFingerprints = new Set<string>();
  /** The tool name of each distinct call since the last reset, by fingerprint. */
  private readonly cycle = new Map<string, string>();
  private runCount = 0;
  private hasCorrected = false;

  /** Records the calls of one reply. Returns `correct` once for each loop, and `stop` if that loop continues. */
  recordStep(completedCalls: CompletedCall[]): DetectedLoop | undefined {
    const calls = new Map(completedCalls.map((completed) => [this.computeFingerprint(completed), completed]));
    if ([...calls.keys()].some((fingerprint) => !this.seenFingerprints.has(fingerprint))) this.reset();
    for (const [fingerprint, completed] of calls) {
      this.seenFingerprints.add(fingerprint);
      this.cycle.set(fingerprint, completed.call.name);
      this.runCount += getRunWeight(completed);
    }
    const threshold = this.hasCorrected ? STOP_RUN_COUNT : CORRECTION_RUN_COUNT;
    if (!calls.size || this.runCount < threshold * this.cycle.size) return undefined;
    const action = this.hasCorrected ? 'stop' : 'correct';
    this.hasCorrected = true;
    return { action, toolNames: [...new Set(this.cycle.values())], callCount: this.cycle.size };
  }

  reset(): void {
    this.cycle.clear();
    this.runCount = 0;
    this.hasCorrected = false;
  }

  /** Equal for equal calls with equal results. Most calls never repeat, so their results are never normalised. */
  private computeFingerprint({ call, result }: CompletedCall): string {
    const callHash = hashContent(JSON.stringify([call.name, parseInput(call.input)]));
    const firstResult = this.firstResults.get(callHash);
    if (!firstResult) this.firstResults.set(callHash, result);
    const resultHash = firstResult && hashResult(result);
    return !firstResult || resultHash === hashResult(firstResult) ? callHash : callHash + resultHash;
  }
}
