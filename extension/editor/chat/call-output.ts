// A call's output as the user sees it.
import { stripVTControlCharacters } from 'node:util';
import { sliceText } from '../../base/text';
import { maskSecrets } from '../../protocol/secrets';
import type { SessionEvent } from '../../session/events';
import { FAILURE_PREVIEW_PREFIX, isFailureLine } from '../../spill/failure-preview';
import { toTerminalText } from './screen-text';

const MAX_FAILURE_LINES = 6;
const MAX_FAILURE_LINE_CHARS = 160;
/** The parts of Longwick's notices that tell the model which handle to use. */
const HANDLE_HINTS = [
  / (?:Read or search (?:them|the rest) with read_tool_result|read_tool_result has it(?: all)?), handle r\d+\.(?=\])/,
  / Continue from start_line \d+, or search the whole file with read_tool_result, handle r\d+\.(?=\])/,
  /: use shell_job with handle r\d+\. You are told when it ends(?=\.\])/,
  /(?<=^\[)job r\d+: /,
  /(?<=^No job) \S+(?= is running \(jobs: )| \(jobs: [^)\n]*\)(?=\. read_tool_result has)/,
];
const HANDLE_HINT = new RegExp(HANDLE_HINTS.map(({ source }) => source).join('|'), 'gm');

const failureExcerpts = new WeakMap<SessionEvent, string>();

export function formatCallOutput(output: string, isCommand: boolean): string {
  return (isCommand ? toTerminalText(output) : stripVTControlCharacters(output)).replace(HANDLE_HINT, '');
}

function buildFailureExcerpt({ text, outcome, status }: SessionEvent<'tool_result'>): string {
  const output = text.startsWith(FAILURE_PREVIEW_PREFIX) ? text.slice(text.indexOf('\n')).replace(/^\d+:/gm, '') : text;
  const statusLines = [`[${outcome}]`, status?.split('\n')[0]];
  const lines = maskSecrets(formatCallOutput(output, true))
    .split('\n')
    .filter((line) => line.trim() && !statusLines.includes(line));
  const lastPageStart = Math.max(0, lines.length - MAX_FAILURE_LINES);
  const failureIndex = lines.findIndex(isFailureLine);
  const start = failureIndex < 0 ? lastPageStart : Math.min(failureIndex, lastPageStart);
  return lines
    .slice(start, start + MAX_FAILURE_LINES)
    .map((line) => (line.length > MAX_FAILURE_LINE_CHARS ? `${sliceText(line, 0, MAX_FAILURE_LINE_CHARS)}…` : line))
    .join('\n');
}

/** Returns a few lines from the first failure in `result`, or its last lines if no failure is recognised. */
export function getFailureExcerpt(result: SessionEvent<'tool_result'>): string {
  const excerpt = failureExcerpts.get(result) ?? buildFailureExcerpt(result);
  failureExcerpts.set(result, excerpt);
  return excerpt;
}
