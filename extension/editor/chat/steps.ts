// The collapsed row of a thinking block or a tool call.
import type { Step, StepState } from '../../protocol/rows';
import { truncateToLine } from '../../base/text';
import { toWorkspacePath } from '../../base/workspace-path';
import { type CallDescription, describeToolCall } from '../../tools/describe';
import { getResultState } from '../../tools/outcome';
import { getFailureExcerpt } from './call-output';
import type { CallStep, StepEntry } from './entries';
import { toLabelText, toTailText } from './screen-text';
import { scheduleLineCount } from './step-line-counts';
import type { Transcript } from './transcript';

export interface RowRenderContext {
  folders: string[];
  /** Whether the session is running. If not, a call without a result was interrupted by a crash. */
  busy: boolean;
}

const MAX_TASK_TITLE_CHARS = 60;
const MESSAGES = { user: 'your message', reply: 'an earlier reply', compaction: 'a summary' };

function getStepState({ result, phase }: CallStep, busy: boolean): StepState {
  if (result) return getResultState(result);
  return phase === 'abandoned' || !busy ? 'stopped' : phase;
}

/** Returns the call's subject as the model wrote it. */
export function getStepSubject(step: CallStep): string {
  return getRawSubject(describeToolCall(step.call));
}

/** Falls back to the first string argument, which for a directory may be the more specific glob. */
function getRawSubject({ subject, subjectType, input = {} }: CallDescription): string {
  if (subject !== undefined && subjectType !== 'directory' && subjectType !== 'phrase') return subject;
  return Object.values(input).find((value) => typeof value === 'string') ?? '';
}

/** Describes what `handle` refers to, since a handle is meaningless to the user. */
function describeHandle(handle: string, transcript: Transcript, context: RowRenderContext): string {
  const [, kind, number] = /^([rcm])(\d+)$/.exec(handle) ?? [];
  if (kind === 'm') {
    const entry = transcript.findEntry(Number(number));
    return MESSAGES[entry?.kind as keyof typeof MESSAGES] ?? 'an earlier message';
  }
  const source = transcript.calls.findByHandle(`r${number}`);
  const description = source && describeToolCall(source.call);
  if (!source || !description || description.subjectType === 'handle') return 'an earlier result';
  const subject = getSubject(description, transcript, context);
  if (kind === 'c') return `what was sent for ${subject || source.call.name}`;
  if (description.subjectType === 'file') return subject;
  return description.kind === 'command' ? `the output of ${subject}` : `the result of ${source.call.name} ${subject}`;
}

function getSubject(description: CallDescription, transcript: Transcript, context: RowRenderContext): string {
  const subject = getRawSubject(description);
  if (description.subjectType === 'handle') return describeHandle(subject, transcript, context);
  return description.subjectType === 'file' ? toWorkspacePath(context, subject) : subject;
}

/** Returns the first sentence of a sub-agent's `task`, shortened. */
function getTaskTitle(task: string): string {
  const [firstLine = ''] = task.replace(/^[\s#]+/, '').split('\n', 1);
  return truncateToLine(toLabelText(firstLine).replace(/(?<=[.?!]) (?=\p{Lu}).*/u, ''), MAX_TASK_TITLE_CHARS);
}

function describeCall(step: CallStep, transcript: Transcript, context: RowRenderContext): Step {
  const description = describeToolCall(step.call);
  const { kind: sort, labels, subjectType } = description;
  const { result, agent } = step;
  const state = getStepState(step, context.busy);
  // Only a command that really started has a status line.
  const happened = state === 'done' || (sort === 'command' && Boolean(result?.status));
  const line = description.line === undefined ? undefined : Math.max(1, description.line);
  const subject = getSubject(description, transcript, context);
  const isRunning = state === 'running';
  if (result) scheduleLineCount(step, transcript);
  return {
    key: step.key,
    sort,
    icon: labels.icon,
    verb: toLabelText(happened ? labels.done : labels.pending),
    subject: sort === 'agent' ? getTaskTitle(subject) : toLabelText(subject),
    paths:
      description.paths.length > 1
        ? description.paths.map((path) => toLabelText(toWorkspacePath(context, path)))
        : undefined,
    state,
    happened,
    // A stored outcome never changes, so `running` would remain after the job has ended. The dock has the live state.
    outcome: result?.outcome === 'running' ? 'in the background' : result?.outcome && toLabelText(result.outcome),
    reason: result?.userReason && toLabelText(result.userReason),
    file: subjectType === 'file' && happened ? { path: getRawSubject(description), line } : undefined,
    tail: isRunning ? toTailText(step.output) : undefined,
    failure: result && sort === 'command' && state === 'failed' ? getFailureExcerpt(result) : undefined,
    startedAt: isRunning ? step.startedAt : undefined,
    lineCounts: step.lineCounts ?? undefined,
    agent: agent && {
      model: agent.model,
      requests: agent.requests,
      cost: agent.cost,
      ...(isRunning && { currentStep: agent.currentStep, needsUser: agent.needsUser }),
    },
  };
}

export function describeStep(step: StepEntry, transcript: Transcript, context: RowRenderContext): Step {
  if (step.kind === 'call') return describeCall(step, transcript, context);
  const done = { key: step.key, subject: '', state: 'done', happened: true } as const;
  if (step.kind === 'server') return { ...done, sort: 'search', icon: 'globe', verb: toLabelText(step.label) };
  const thought = { ...done, sort: 'thought', icon: 'lightbulb' } as const;
  return step.live
    ? { ...thought, verb: 'Thinking', state: 'running', startedAt: step.startedAt, tail: toTailText(step.text) }
    : { ...thought, verb: 'Thought', subject: toLabelText(step.text).replaceAll('**', '') };
}
