import type { PlanItem } from '../session/content';
import type { SessionEvent } from '../session/events';

/** The key of the note that lists the file changes that the user undid. */
export const RESTORED_FILES_NOTE_KEY = 'restored-files';

/** The state derived from a branch's events, other than its messages. */
export class BranchState {
  selection: SessionEvent<'model'> | undefined = undefined;
  planEvent: SessionEvent<'plan'> | undefined = undefined;
  planMode = false;
  pins: SessionEvent<'pin'>[] = [];
  /** The latest note with each key. */
  notes = new Map<string, SessionEvent<'note'>>();
  dropsStaleThinking = false;
  turns = 0;
  /** The message that started the running turn; after a crash, the turn that was running. */
  openTurn: SessionEvent<'user'> | undefined = undefined;
  /** The message whose turn has not completed: it is running, or was stopped or failed and can be retried. */
  task: SessionEvent<'user'> | undefined = undefined;
  /** Files whose changes on this branch the user undid or redid. Cleared when the model is notified. */
  restoredFiles = new Map<string, 'undid' | 'redid'>();
  /** The undos of single hunks since the model was last notified, by event id. */
  undoneHunks = new Map<number, { path: string; line: number }>();
  private readonly fileChanges = new Set<number>();
  steps = 0;

  get plan(): PlanItem[] {
    return this.planEvent?.items ?? [];
  }

  /** The mean number of steps per ended turn. */
  get stepsPerTurn(): number {
    return this.steps / Math.max(1, this.turns - (this.openTurn ? 1 : 0));
  }

  protected resetState(): void {
    Object.assign(this, new BranchState());
  }

  protected applyState(event: SessionEvent): void {
    if (event.type === 'model') this.selection = event;
    else if (event.type === 'plan') this.planEvent = event;
    else if (event.type === 'plan_mode') this.planMode = event.on;
    else if (event.type === 'pin') this.pins.push(event);
    else if (event.type === 'unpin') this.pins = this.pins.filter((pin) => pin.id !== event.target);
    else if (event.type === 'note') this.applyNote(event);
    else if (event.type === 'file_change' && !event.aborted) this.applyFileChange(event);
    else if (event.type === 'drop_thinking') this.dropsStaleThinking = true;
    else if (event.type === 'reply') this.steps++;
    else if (event.type === 'user' && !event.steering) {
      this.turns++;
      this.openTurn = this.task = event;
    } else if (event.type === 'turn_end' || event.type === 'branch') {
      this.openTurn = undefined;
      if (event.type === 'turn_end' && event.ending === 'end_turn') this.task = undefined;
    }
  }

  private applyNote(event: SessionEvent<'note'>): void {
    this.notes.set(event.key, event);
    if (event.key !== RESTORED_FILES_NOTE_KEY) return;
    this.restoredFiles.clear();
    this.undoneHunks.clear();
  }

  private applyFileChange({ id, path, undoes, redo, hunk }: SessionEvent<'file_change'>): void {
    const revertedIds = hunk ? [hunk.changeId] : undoes;
    if (revertedIds && !revertedIds.some((change) => this.fileChanges.has(change))) return;
    this.fileChanges.add(id);
    if (hunk && !undoes?.length) return void this.undoneHunks.set(id, { path, line: hunk.line });
    // The model need not learn of an undo that was redone before it was notified.
    if (redo && this.undoneHunks.delete(undoes?.[0] ?? -1)) return;
    if (undoes) this.restoredFiles.set(path, redo ? 'redid' : 'undid');
  }
}
