import { UserError } from '../base/errors';
import type { ModelRequest, Reply } from '../providers/types';
import type { RecoveryAction } from '../session/events';

/** The operations that compaction needs from the agent. */
export interface CompactionHost {
  /** Sends and bills a summary request, with retries. Throws a `ProviderError`, or the abort reason if cancelled. */
  requestSummary(request: ModelRequest): Promise<Reply>;
  /** Called once before each summary. Throws to prevent it. */
  prepareSummary?(isManual: boolean, focus?: string): Promise<void>;
  /** Appends the notes that the next request needs, so that their size is counted. */
  appendPendingNotes(): void;
  showWarning(text: string): void;
}

/** Ends the turn because the context cannot be reduced enough. `remedy` is the action offered to the user. */
export class CompactionError extends UserError {
  constructor(
    code: 'context_overflow' | 'compaction_thrashing',
    message: string,
    readonly remedy: RecoveryAction,
  ) {
    super(code, message);
  }
}
