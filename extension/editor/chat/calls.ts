import { sliceText } from '../../base/text';
import type { SessionEvent } from '../../session/events';
import type { CallStep } from './entries';

/** Exceeds the displayed length, so that a secret at the edge of the displayed part is still recognised. */
const MAX_LIVE_OUTPUT_CHARS = 8000;

/** Tracks each tool call of a branch from its reply to its result. */
export class CallTracker {
  /** Calls without a result, by call id. */
  private readonly open = new Map<string, CallStep>();
  private readonly byHandle = new Map<string, CallStep>();
  private readonly bySubAgent = new Map<string, CallStep>();

  constructor(private readonly changed: (step: CallStep) => void) {}

  add(step: CallStep): void {
    this.open.set(step.call.id, step);
  }

  findByHandle(handle: string): CallStep | undefined {
    return this.byHandle.get(handle);
  }

  findBySubAgent(subAgent: string): CallStep | undefined {
    return this.bySubAgent.get(subAgent);
  }

  appendOutput(callId: string, text: string): void {
    this.change(this.open.get(callId), (step) => {
      const output = step.output + text;
      step.output = sliceText(output, Math.max(0, output.length - MAX_LIVE_OUTPUT_CHARS));
    });
  }

  /** Excludes the wait for an approval from the elapsed time of the calls that have not produced output. */
  restartTimers(): void {
    for (const step of this.open.values())
      if (step.startedAt && !step.agent && !step.output) this.change(step, () => (step.startedAt = Date.now()));
  }

  /** Marks the calls without a result as abandoned, at the end of a turn. */
  abandonOpen(): void {
    for (const step of this.open.values()) this.change(step, () => (step.phase = 'abandoned'));
  }

  apply(event: SessionEvent): void {
    switch (event.type) {
      case 'tool_start':
        return this.change(this.open.get(event.callId), (step) => {
          step.phase = 'running';
          step.startedAt = event.at;
          this.byHandle.set(event.handle, step);
        });
      case 'tool_result':
        this.change(this.open.get(event.callId), (step) => Object.assign(step, { result: event, output: '' }));
        return void this.open.delete(event.callId);
      case 'file_change':
        // A command's step shows its output, not a diff.
        if (event.byCommand) return;
        return this.change(
          this.open.get(event.callId ?? ''),
          (step) => (step.changes = event.aborted ? undefined : [...(step.changes ?? []), event]),
        );
      case 'delegation':
        return this.change(this.open.get(event.callId), (step) => {
          step.agent = { name: event.agent, model: event.model, requests: 0, cost: 0 };
          this.bySubAgent.set(event.agent, step);
        });
      case 'usage':
        return this.change(this.bySubAgent.get(event.agent ?? ''), ({ agent }) => {
          if (agent) Object.assign(agent, { requests: agent.requests + 1, cost: agent.cost + (event.cost ?? 0) });
        });
      default:
        return;
    }
  }

  change(step: CallStep | undefined, mutate: (step: CallStep) => unknown): void {
    if (!step) return;
    mutate(step);
    this.changed(step);
  }
}
