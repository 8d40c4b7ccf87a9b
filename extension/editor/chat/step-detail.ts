// The expanded content of a step.
import type { Diff, PlanStep, StepDetail } from '../../protocol/rows';
import type { PlanItem } from '../../session/content';
import type { SessionEvent } from '../../session/events';
import type { ReadonlySessionLog } from '../../session/readonly-log';
import { describeToolCall } from '../../tools/describe';
import { readSnapshotForDisplay } from '../../workspace/snapshots';
import { formatCallOutput } from './call-output';
import { buildDiffView } from './diff-view';
import type { CallStep, StepEntry } from './entries';
import { toBlockText, toLabelText } from './screen-text';

export function buildPlanView(items: readonly PlanItem[]): PlanStep[] {
  return items.map(({ text, status }) => ({ text: toLabelText(text), status }));
}

function formatArguments(step: CallStep, input: Record<string, unknown> = {}): string {
  if (!Object.keys(input).length) return step.call.input;
  return Object.entries(input)
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join('\n');
}

export function buildChangeDiff(
  change: SessionEvent<'file_change'>,
  log: ReadonlySessionLog,
  reveal = false,
): Promise<Diff> {
  const [before, after] = [change.before, change.after].map((hash) => hash && readSnapshotForDisplay(log, hash));
  return buildDiffView(before ?? null, after ?? null, reveal, change.path);
}

/** With `reveal`, secrets are not masked. */
export async function buildStepDetail(step: StepEntry, log: ReadonlySessionLog, reveal = false): Promise<StepDetail> {
  if (step.kind === 'thinking') return { thought: toBlockText(step.text, reveal) };
  if (step.kind === 'server') return { note: 'The provider ran this itself.' };
  const { result, changes: [change, ...otherChanges] = [] } = step;
  const { kind, plan, input, inputText: formatInput } = describeToolCall(step.call);
  if (plan && result && !result.isError) return { plan: buildPlanView(plan) };
  // A call that changed several files shows its input, which is a patch.
  if (change && !otherChanges.length) {
    // A one-line result only confirms the change; further lines report new errors.
    const output = result?.text.includes('\n') ? toBlockText(result.text, reveal) : undefined;
    return { diff: await buildChangeDiff(change, log, reveal), output };
  }
  return {
    input: toBlockText(formatInput ?? formatArguments(step, input), reveal),
    output: toBlockText(formatCallOutput(result?.text ?? step.output, kind === 'command'), reveal),
    note: result?.reduced && 'The model was given this preview, and can read back the rest.',
  };
}
