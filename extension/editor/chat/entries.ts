// The transcript's per-row state. Entries only reference events, so that a long session opens quickly; rows.ts and
// steps.ts format and mask them on request.
import type { Step } from '../../protocol/rows';
import type { ToolCall } from '../../session/content';
import type { CompactionEvent, SessionEvent } from '../../session/events';
import type { RunUsage } from '../../usage/turn-usage';

export interface CallStep {
  kind: 'call';
  key: string;
  call: ToolCall;
  /** `abandoned`: its turn ended before it had a result. */
  phase: 'waiting' | 'running' | 'abandoned';
  /** The end of the call's live output. */
  output: string;
  result?: SessionEvent<'tool_result'>;
  changes?: SessionEvent<'file_change'>[];
  startedAt?: number;
  /** `null` while the lines of `changes` are being counted, or if they cannot be. */
  lineCounts?: Step['lineCounts'] | null;
  agent?: { name: string } & NonNullable<Step['agent']>;
}

export type StepEntry =
  | CallStep
  | { kind: 'thinking'; key: string; text: string; live: boolean; startedAt?: number }
  | { kind: 'server'; key: string; label: string };

export type Entry =
  | { kind: 'user'; event: SessionEvent<'user'> }
  /** `beforeCalls`: the model went on to call tools. */
  | { kind: 'reply'; eventId?: number; text: string; beforeCalls?: boolean }
  | { kind: 'work'; steps: StepEntry[] }
  | { kind: 'compaction'; event: CompactionEvent; undone: boolean; editedText?: string }
  | { kind: 'choice'; event: SessionEvent<'model' | 'plan_mode' | 'pin'> }
  | { kind: 'changes'; turnStart: number; turnEnd: number }
  | { kind: 'usage'; run: RunUsage }
  | { kind: 'ending'; event: SessionEvent<'turn_end'> };

/** Returns the unmasked text of a message or summary. */
export function getSourceText(entry: Entry | undefined): string | undefined {
  if (entry?.kind === 'user') return entry.event.typed ?? entry.event.text;
  if (entry?.kind === 'reply') return entry.text;
  if (entry?.kind === 'compaction' && entry.event.type === 'summary') return entry.editedText ?? entry.event.text;
  return undefined;
}
