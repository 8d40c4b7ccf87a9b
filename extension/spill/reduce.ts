import { sliceText } from '../base/text';
import type { Settings } from '../settings/schema';
import { countLines, countNewlines, ensureTrailingNewline } from '../base/lines';
import { getOutputSizes } from './sizes';
import { storeResult } from './store';

/** The head, tail and size of an output, which suffice for a preview. */
export interface OutputExcerpt {
  start: string;
  end: string;
  chars: number;
  lines: number;
}

export interface ReducedResult {
  text: string;
  reduced?: 'spilled' | 'truncated';
  stored?: string;
}

type Strategy = Settings['toolOutput.strategy'];
const HEAD_SHARE: Record<Strategy, number> = { head_tail: 0.5, head: 1, tail: 0 };

function sanitizeText(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

function createExcerpt(text: string): OutputExcerpt {
  return { start: text, end: text, chars: text.length, lines: countLines(text) };
}

function getHeadAndTail(
  excerpt: Pick<OutputExcerpt, 'start' | 'end'>,
  keepChars: number,
  strategy: Strategy,
): [head: string, tail: string] {
  const headChars = Math.ceil(keepChars * HEAD_SHARE[strategy]);
  const tailStart = Math.max(0, excerpt.end.length - (keepChars - headChars));
  return [sliceText(excerpt.start, 0, headChars), sliceText(excerpt.end, tailStart)];
}

function joinHeadAndTail([head, tail]: [string, string], notice: string, status: string | undefined): string {
  const text = `${ensureTrailingNewline(head)}[${notice}]${tail && `\n${tail}`}`;
  return sanitizeText(!status || text.includes(status) ? text : `${ensureTrailingNewline(text)}${status}`);
}

/** Describes the omitted range in the units of `read_tool_result`: lines, or characters within a single line. */
function describeOmittedRange(excerpt: OutputExcerpt, [head, tail]: [string, string]): string {
  const first = countNewlines(head) + 1;
  const last = Math.min(excerpt.lines, excerpt.lines - countLines(tail) + 1);
  return first < last
    ? `Lines ${first}-${last} of ${excerpt.lines} are not shown (${excerpt.chars - head.length - tail.length} characters)`
    : `Characters ${head.length + 1}-${excerpt.chars - tail.length} of ${excerpt.chars} are not shown`;
}

/** Spills or truncates `output` for the log. `whole` describes the stored output when `text` is only its tail. */
export function reduceResult(
  output: {
    text: string;
    status?: string;
    stored?: string;
    bounded?: boolean;
    preview?: string;
    whole?: OutputExcerpt;
  },
  context: { sessionId: string; handle: string; settings: Settings; limit: number },
): ReducedResult {
  const { sessionId, handle, settings } = context;
  const mode = settings['toolOutput.mode'];
  const sizes = getOutputSizes(context);
  const text = sanitizeText(output.text);
  const unchanged = { text, ...(output.stored && { stored: output.stored }) };
  if (mode === 'off' || output.bounded || text.length < sizes.threshold) return unchanged;
  const shownChars = Math.min(text.length, output.whole?.chars ?? Infinity);
  if (shownChars <= (mode === 'spill' ? sizes.preview : sizes.truncated)) return unchanged;

  const stored = output.stored ?? (mode === 'spill' ? storeResult(sessionId, handle, text, settings) : undefined);
  const spilled = mode === 'spill' && stored !== undefined;
  if (!spilled && shownChars <= sizes.truncated) return unchanged;

  if (spilled && output.preview) return { text: sanitizeText(output.preview), reduced: 'spilled', stored };

  const whole = output.whole ?? createExcerpt(text);
  const ends = spilled
    ? getHeadAndTail(whole, sizes.preview, 'head_tail')
    : getHeadAndTail(whole, sizes.truncated, settings['toolOutput.strategy']);
  const retrievalHint = stored
    ? `Read or search them with read_tool_result, handle ${handle}`
    : `They ${mode === 'spill' ? 'could not be' : 'were not'} stored: to see them, run the tool again for a smaller part`;
  return {
    text: joinHeadAndTail(ends, `${describeOmittedRange(whole, ends)}. ${retrievalHint}.`, output.status),
    reduced: spilled ? 'spilled' : 'truncated',
    ...(stored && { stored }),
  };
}

/** Returns the head and tail of `result` with its handle, or the original text if that is shorter. */
export function trimText(result: { text: string; status?: string; handle: string }, keepChars: number): string {
  const { text, status, handle } = result;
  const ends = getHeadAndTail({ start: text, end: text }, keepChars, 'head_tail');
  const trimmed = joinHeadAndTail(
    ends,
    `The middle was removed to save room. read_tool_result has it, handle ${handle}.`,
    status,
  );
  return trimmed.length < text.length ? trimmed : text;
}
