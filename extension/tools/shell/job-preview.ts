// Alternatives to the two-ended preview, for output whose middle is what the model needs.
import { buildFailurePreview, FAILURE_PREVIEW_PREFIX, reportsFailure } from '../../spill/failure-preview';
import { getOutputSizes } from '../../spill/sizes';
import type { Job } from '../../workspace/processes/jobs';
import { normalizeTerminalOutput } from '../../workspace/processes/terminal-output';
import type { ToolContext } from '../types';

/** Failures are searched for in this much of the start of a log. The summary always comes from its end. */
const MAX_SCANNED_BYTES = 8_000_000;
/** A pipe or list returns the exit status of its last command only. */
const STATUS_HIDING_OPERATOR = /[|;\n]/;

/** Returns the whole output of a finished git command that printed a diff of at most a read-back's size. */
export function readWholeDiff(job: Job, context: ToolContext): string | undefined {
  const { readBack } = getOutputSizes(context);
  if (!job.finished || job.output.chars > readBack || context.settings['toolOutput.mode'] === 'truncate')
    return undefined;
  if (!/\bgit\b/.test(job.command) || !/\b(?:diff|show|log)\b/.test(job.command)) return undefined;
  const text = normalizeTerminalOutput(job.output.readStart(MAX_SCANNED_BYTES) ?? '');
  return /^diff --(?:git|cc) /m.test(text) ? text : undefined;
}

/** Returns the failures and summary of a failed `job`, followed by `status`, within `toolOutput.maxChars`. */
export function buildJobPreview(job: Job, status: string, context: ToolContext): string | undefined {
  if (!job.finished || context.settings['toolOutput.mode'] !== 'spill') return undefined;
  const hasFailed =
    job.ending !== 'exit 0' || (STATUS_HIDING_OPERATOR.test(job.command) && reportsFailure(job.getRecentOutput()));
  const start = hasFailed ? job.output.readStart(MAX_SCANNED_BYTES) : undefined;
  if (!start) return undefined;

  // Lines are normalized one by one to keep the log's numbering, and redacted before they are shortened.
  const splitLines = (text: string): string[] =>
    text
      .replace(/\n$/, '')
      .split('\n')
      .map((line) =>
        context.workspace.redactor.redactText(normalizeTerminalOutput(line.trimEnd())).replaceAll('\n', ' '),
      );
  const { end, lines: lineCount } = job.output.excerpt;
  const notice = `${FAILURE_PREVIEW_PREFIX} of ${lineCount} lines. Read or search the rest with read_tool_result, handle ${job.handle}.]`;
  const preview = buildFailurePreview(
    { lines: splitLines(start), ending: splitLines(end), lineCount },
    getOutputSizes(context).truncated - notice.length - status.length - 2,
  );
  return preview ? `${notice}\n${preview}\n${status}` : undefined;
}
