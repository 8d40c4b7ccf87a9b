// Selects the lines of a failed command's output that the model needs. The patterns are general, not per tool.
import { sliceText } from '../base/text';

export const FAILURE_PREVIEW_PREFIX = '[Failures and the end, by line number,';

const MAX_LINE_CHARS = 240;
/** Shares of the budget. Context lines take the remainder. */
const SUMMARY_SHARE = 0.25;
const FAILURE_SHARE = 0.45;
const MAX_SUMMARY_LINES = 12;
const MAX_LINES_AFTER = 25;
const MAX_LINES_BEFORE = 3;
/** More failure lines than this cannot fit in a preview. */
const MAX_FAILURE_LINES = 500;

const FAILURE_PATTERNS = [
  /^\s*(?:not ok\b|[✖✗✘×●]\s|E {2,}\S|Traceback \(|\d+\) \S)/,
  /\b(?:FAIL(?:ED|URES?)?|ERROR|FATAL|panicked at|Segmentation fault|undefined reference)\b|\bERR!/,
  /(?:^\s*|[:)\d]\s+|- )(?:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?(?::|\s\s)/,
  /(?:Error|Exception)(?: \[\w+\])?:/,
];
/** Passing tests, whose names may mention errors, and stack frames outside the project. */
const NOISE_PATTERN =
  /^\s*(?:[✓✔√]|ok\b|PASS\b|# Subtest:|duration_ms:|(?:---|\.\.\.)?$)|\bPASSED\b|\.\.\. ok$|\(node:|\bat (?:async )?node:|\bat .*node_modules/;
const FAILURE_COUNT_PATTERN =
  /\b[1-9]\d{0,6} (?:failed|failing|errors?)\b|\bfail(?:ed|ures)?[:= ] ?[1-9]|\berror(?:\[\w+\]| [A-Z]+\d+):|^FAIL/im;
const COUNT_LINE_PATTERN = /\b[1-9]\d{0,6} (?:failed|failing)\b|\bfail(?:ed|ures)?:? [1-9]/i;

/** Returns the index of the unindented line, such as a file name, above the indented line at `index`. */
function findHeading(lines: string[], index: number): number {
  while (index > 0 && /^\s/.test(lines[index]!)) index--;
  return index;
}

export function isFailureLine(line: string): boolean {
  const start = sliceText(line, 0, MAX_LINE_CHARS);
  return FAILURE_PATTERNS.some((pattern) => pattern.test(start)) && !NOISE_PATTERN.test(start);
}

/** Whether the end of an output reports failures. Used when a pipe or list replaces the exit status. */
export function reportsFailure(tail: string): boolean {
  return FAILURE_COUNT_PATTERN.test(tail);
}

/**
 * Returns the failures in `lines` with context, then the last lines of `ending`, numbered and within `maxChars`.
 * `ending` is the end of the same output, whose last line is number `lineCount`. Returns undefined without a failure.
 */
export function buildFailurePreview(
  output: { lines: string[]; ending: string[]; lineCount: number },
  maxChars: number,
): string | undefined {
  const { lines, ending, lineCount } = output;
  const rows = new Map<number, string>();
  let usedChars = 0;
  const shortenLine = (line: string): string =>
    line.length > MAX_LINE_CHARS ? `${sliceText(line, 0, MAX_LINE_CHARS)}…` : line;
  const isNoise = (line: string): boolean => NOISE_PATTERN.test(shortenLine(line));
  /** Returns false if the line would exceed `limit`. */
  const addLine = (index: number, line: string | undefined, limit: number): boolean => {
    if (line === undefined || rows.has(index) || isNoise(line)) return true;
    const row = `${index + 1}:${shortenLine(line)}`;
    if (usedChars + row.length + 1 > limit) return false;
    usedChars += row.length + 1;
    rows.set(index, row);
    return true;
  };

  const failures: number[] = [];
  for (let index = 0; index < lines.length && failures.length < MAX_FAILURE_LINES; index++)
    if (isFailureLine(lines[index]!)) failures.push(index);
  if (!failures.length) return undefined;

  for (let offset = 1; offset <= ending.length && rows.size < MAX_SUMMARY_LINES; offset++)
    if (!addLine(lineCount - offset, ending.at(-offset), maxChars * SUMMARY_SHARE)) break;
  // Some reporters print their counts before the details of the failures.
  const countIndex = ending.findLastIndex((line) => COUNT_LINE_PATTERN.test(shortenLine(line)));
  for (const offset of countIndex < 0 ? [] : [0, -1, -2, -3])
    addLine(lineCount - ending.length + countIndex + offset, ending[countIndex + offset], maxChars / 2);
  // A repeated line, such as a logged error, is shown once, so that it cannot displace other failures.
  const seenLines = new Set<string>();
  const failureLimit = usedChars + maxChars * FAILURE_SHARE;
  const shown = failures.filter(
    (index) => seenLines.size < seenLines.add(lines[index]!).size && addLine(index, lines[index], failureLimit),
  );
  for (const heading of shown.map((index) => findHeading(lines, index))) addLine(heading, lines[heading], maxChars);
  for (let distance = 1; distance <= MAX_LINES_AFTER; distance++) {
    for (const index of shown) {
      addLine(index + distance, lines[index + distance], maxChars);
      if (distance <= MAX_LINES_BEFORE) addLine(index - distance, lines[index - distance], maxChars);
    }
  }
  return [...rows]
    .sort(([a], [b]) => a - b)
    .map(([, row]) => row)
    .join('\n');
}
