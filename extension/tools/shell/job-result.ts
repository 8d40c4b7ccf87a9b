import { countLines, ensureTrailingNewline } from '../../base/lines';
import { getOutputSizes } from '../../spill/sizes';
import type { ToolContext, ToolOutput } from '../types';
import type { Job } from '../../workspace/processes/jobs';
import { normalizeTerminalOutput } from '../../workspace/processes/terminal-output';
import { buildJobPreview, readWholeDiff } from './job-preview';
import { TAIL_BYTES } from '../../workspace/processes/output-log';

const PROGRESS_INTERVAL_MS = 100;
const PROGRESS_BYTES = 4000;
/** Maximum time that a call blocks the turn. The command then continues as a job. */
const MAX_WAIT_SECONDS = 3600;

/** Streams the output of `job` until `done` returns true or `seconds` elapse. An abort stops the job. */
export async function waitForJob(job: Job, seconds: number, done: () => boolean, context: ToolContext): Promise<void> {
  const { signal } = context;
  let shownChars = job.reportedChars;
  let nextProgress: NodeJS.Timeout | undefined;
  const showProgress = (): void => {
    nextProgress = undefined;
    const fresh = job.output.getTail(PROGRESS_BYTES, shownChars);
    const skipped = fresh.length < job.output.chars - shownChars;
    shownChars = job.output.chars;
    context.reportProgress((skipped ? '\n…' : '') + normalizeTerminalOutput(fresh));
  };
  await new Promise<void>((resolve) => {
    const stopWaiting = (): void => {
      clearTimeout(timeLimit);
      clearTimeout(nextProgress);
      job.listeners.delete(check);
      signal.removeEventListener('abort', stopWaiting);
      resolve();
    };
    const check = (): void => {
      if (done() || signal.aborted) stopWaiting();
      else if (job.output.chars > shownChars) nextProgress ??= setTimeout(showProgress, PROGRESS_INTERVAL_MS);
    };
    const timeLimit = setTimeout(stopWaiting, Math.min(seconds, MAX_WAIT_SECONDS) * 1000);
    job.listeners.add(check);
    signal.addEventListener('abort', stopWaiting);
    check();
  });
  if (signal.aborted) await job.stop();
}

function formatJobState({ finished, ending }: Job): string {
  if (!ending) return 'running';
  return finished ? ending : `${ending} but its children are running`;
}

/** Builds a result from the unreported output of `job`, adding a status line only where it is needed. */
export function buildJobResult(job: Job, context: ToolContext): ToolOutput {
  const { output, handle } = job;
  const { jobs, redactor } = context.workspace;
  const sizes = getOutputSizes(context);
  const isFirst = handle === context.handle;
  const state = formatJobState(job);
  const log = output.failure ? `the log could not be saved (${output.failure})` : `log ${output.path}`;
  const status = `[${job.finished ? state : `job ${handle}: ${state}`}, pid ${job.pid}, ${log}]`;

  const tail = output.getTail(Math.min(TAIL_BYTES, sizes.readBack), job.reportedChars);
  const diff =
    isFirst && output.chars >= Math.min(sizes.threshold, tail.length + 1) ? readWholeDiff(job, context) : undefined;
  const isTruncated = !diff && tail.length < output.chars - job.reportedChars;
  const whole = output.excerpt;
  job.reportedChars = output.chars;
  jobs.markReported(job);

  let text = diff ?? normalizeTerminalOutput(tail);
  if (isTruncated) {
    const retrievalHint = output.failure ? '' : ` read_tool_result has it all, handle ${handle}.`;
    text = `[Only the end is shown, from line ${whole.lines - countLines(tail) + 1} of ${whole.lines}.${retrievalHint}]\n${text}`;
  }
  const blockNote = job.sandbox?.takeBlockNote(
    text,
    job.finished && state !== 'exit 0' && !state.startsWith('stopped'),
  );
  const addLine = (line: string): string => (text = ensureTrailingNewline(text) + line);
  if (isTruncated || (isFirst && !job.finished)) addLine(status);
  else if (!isFirst || state !== 'exit 0' || !text.trim()) addLine(`[${state}]`);
  if (blockNote) addLine(blockNote);
  if (isFirst && !job.finished)
    addLine(`[It goes on in the background: use shell_job with handle ${handle}. You are told when it ends.]`);

  // Removing escape sequences can join the parts of a key. `text` is redacted with every result; `whole` is not.
  const normalizeExcerpt = (excerpt: string): string => redactor.redactText(normalizeTerminalOutput(excerpt));
  // Short output of a finished command is complete in the log, so its handle need not depend on a file that may be
  // pruned.
  const inFile = isFirst && !output.failure && (isTruncated || !job.finished || text.length >= sizes.threshold);
  const fullStatus = blockNote ? `${status}\n${blockNote}` : status;
  return {
    text,
    status: fullStatus,
    ...(diff
      ? { bounded: true }
      : text.length >= sizes.threshold && { preview: buildJobPreview(job, fullStatus, context) }),
    outcome: job.finished ? job.ending : 'running',
    isError: job.finished && state !== 'exit 0' && (isFirst || !['stopped', 'stopped by the user'].includes(state)),
    ...(inFile && {
      stored: output.name,
      whole: { ...whole, start: normalizeExcerpt(whole.start), end: normalizeExcerpt(whole.end) },
    }),
  };
}
