import { formatPlural } from '../protocol/format';
import type { StepState } from '../protocol/rows';
import type { SessionEvent } from '../session/events';
import type { JobEnding } from '../workspace/processes/jobs';

type CountOutcome = string & { readonly brand: 'CountOutcome' };
type Range = `${number}-${number}`;

/**
 * How a call ended, as stored in `tool_result.outcome`. Records quote it in the user role, so the type admits only fixed
 * words and numbers, never text from a file, command or server.
 */
export type ToolOutcome =
  | 'refused'
  | 'stopped'
  | 'not run'
  | 'interrupted'
  | 'running'
  | 'empty'
  | 'image'
  | 'unchanged'
  | JobEnding
  | CountOutcome
  | `over ${CountOutcome}`
  | `HTTP ${number}`
  | `lines ${Range}`
  | `lines ${Range} of ${number}`
  | `characters ${Range}`
  | `part of line ${number}`;

type ToolResult = SessionEvent<'tool_result'>;

export function formatCountOutcome(count: number, unit: 'line' | 'file' | 'place' | 'match'): CountOutcome {
  return (
    unit === 'match' ? `${count} ${count === 1 ? 'match' : 'matches'}` : formatPlural(count, unit)
  ) as CountOutcome;
}

export function getResultState({ outcome, isError }: ToolResult): Exclude<StepState, 'waiting' | 'running'> {
  if (outcome === 'refused') return 'refused';
  if (outcome === 'stopped' || outcome === 'not run' || outcome === 'interrupted') return 'stopped';
  return isError ? 'failed' : 'done';
}
