import type { LiveEvent } from '../../agent/types';
import type { SessionEvent } from '../../session/events';
import type { ReadonlySessionLog } from '../../session/readonly-log';
import { getTurnIndex } from '../../usage/turn-usage';
import { CallTracker } from './calls';
import type { CallStep, Entry, StepEntry } from './entries';

/** A longer run of steps starts a new row, which bounds the size of an update. */
export const STEPS_PER_ROW = 40;

type Draft = { channel: 'text' | 'thinking'; text: string }[];

interface Turn {
  open: boolean;
  /** Id of the event before the turn. */
  start: number;
  changes: number[];
  hasPlan: boolean;
}

const createTurnState = (start: number): Turn => ({ open: false, start, changes: [], hasPlan: false });

/** The rows of a log's current branch, kept up to date one event at a time. */
export class Transcript {
  entries: Entry[] = [];
  calls = this.createCallTracker();
  /** Incremented when the rows are rebuilt, as after a branch switch. */
  generation = 0;
  /** Maps a pinned message's event id to its pin's event id. */
  readonly pins = new Map<number, number>();
  /** Id of the last `turn_end`, while no message follows it; only that one offers its remedy. */
  openEnding: number | undefined;
  cacheNotice: SessionEvent<'cache_notice'> | undefined;

  private branch: readonly SessionEvent[] = [];
  private readonly steps = new Map<string, { step: StepEntry; index: number }>();
  /** Maps an event id to the row to invalidate when that event is pinned, edited or undone. */
  private readonly rowOfEvent = new Map<number, number>();
  private compactions: Extract<Entry, { kind: 'compaction' }>[] = [];
  private usageRowIndex: number | undefined;
  private turn = createTurnState(0);
  /** The streaming reply. `beforeDraft` holds the row and step counts from before it began. */
  private draft: Draft = [];
  private beforeDraft = { rows: 0, steps: 0 };
  private onChange: (index: number) => void = () => {};

  constructor(
    readonly log: ReadonlySessionLog,
    onChange: (index: number) => void,
    /** The log that stores the file snapshots: for a sub-agent, its parent's. */
    readonly snapshotLog = log,
  ) {
    this.rebuild();
    this.onChange = onChange;
    log.subscribe((event) => {
      if (log.branch === this.branch) this.apply(event);
      else this.rebuild();
    });
  }

  findStep(key: string): StepEntry | undefined {
    return this.steps.get(key)?.step;
  }

  /** Whether a turn has begun and not ended. */
  get unfinished(): boolean {
    return this.turn.open;
  }

  /** Whether the turn that is under way has written a plan. */
  get turnHasPlan(): boolean {
    return this.turn.hasPlan;
  }

  findEntry(eventId: number): Entry | undefined {
    return this.entries[this.rowOfEvent.get(eventId) ?? -1];
  }

  applyLiveEvent(event: LiveEvent): void {
    if (event.type === 'discard') this.discardDraft();
    if (event.type === 'delta' && event.channel !== 'summary') this.stream(event.channel, event.text);
    if (event.type === 'progress') this.calls.appendOutput(event.callId, event.text);
  }

  private rebuild(): void {
    this.generation++;
    this.branch = this.log.branch;
    this.entries = [];
    this.calls = this.createCallTracker();
    this.compactions = [];
    this.usageRowIndex = undefined;
    this.draft = [];
    this.turn = createTurnState(0);
    for (const map of [this.pins, this.steps, this.rowOfEvent]) map.clear();
    for (const event of this.branch) this.apply(event);
    // A notice applies to the request just sent, not to a session or branch opened later.
    this.cacheNotice = undefined;
  }

  private apply(event: SessionEvent): void {
    if (event.type === 'user' || event.type === 'reply' || event.type === 'turn_end') {
      this.invalidateRow(this.openEnding ?? -1);
      this.openEnding = event.type === 'turn_end' ? event.id : undefined;
    }
    this.calls.apply(event);
    switch (event.type) {
      case 'user':
        this.cacheNotice = undefined;
        if (!event.steering) this.closeTurn(event.id);
        this.turn.open = true;
        return this.insert({ kind: 'user', event }, event.id);
      case 'reply':
        return this.addReply(event);
      case 'file_change':
        return this.applyFileChange(event);
      case 'plan':
        return void (this.turn.hasPlan = true);
      case 'usage':
        // A summary or cache renewal between turns is added to the previous turn's row.
        if (!this.turn.open && this.usageRowIndex !== undefined) this.onChange(this.usageRowIndex);
        return;
      case 'cache_notice':
        return void (this.cacheNotice = event);
      case 'trim':
      case 'fold':
      case 'summary':
      case 'summary_edit':
      case 'undo':
        return this.applyCompaction(event);
      case 'pin':
      case 'unpin':
        return this.applyPin(event);
      case 'model':
      case 'plan_mode':
        // Before the first message, the footer already shows the model and mode.
        return this.rowOfEvent.size ? this.insert({ kind: 'choice', event }) : undefined;
      case 'turn_end':
        this.discardDraft();
        this.closeTurn(event.id);
        this.addUsageRow(event);
        if (event.ending !== 'end_turn') this.push({ kind: 'ending', event }, event.id);
        return;
      default:
        return;
    }
  }

  private addUsageRow({ id }: SessionEvent<'turn_end'>): void {
    const run = getTurnIndex(this.log).runs.get(id);
    if (!run?.totals.input) return;
    this.usageRowIndex = this.entries.length;
    this.push({ kind: 'usage', run });
  }

  private applyCompaction(event: SessionEvent<'trim' | 'fold' | 'summary' | 'summary_edit' | 'undo'>): void {
    if (event.type === 'undo') {
      for (const entry of this.compactions.filter((entry) => entry.event.id >= event.target)) {
        entry.undone = true;
        this.invalidateRow(entry.event.id);
      }
    } else if (event.type === 'summary_edit') {
      const entry = this.findEntry(event.target);
      if (entry?.kind === 'compaction') entry.editedText = event.text;
      this.invalidateRow(event.target);
    } else {
      const entry = { kind: 'compaction' as const, event, undone: false };
      this.compactions.push(entry);
      this.insert(entry, event.id);
    }
  }

  private applyFileChange(event: SessionEvent<'file_change'>): void {
    if (event.undoes) return this.invalidateChangeRows([event.id]);
    this.turn.changes.push(event.id);
    if (this.turn.open || !event.byCommand) return;
    // A background job changed the file after the turn had ended. The turn's card is extended if it is the last row.
    const last = this.entries.at(-1);
    if (last?.kind === 'changes') {
      last.turnEnd = event.id;
      this.rowOfEvent.set(event.id, this.entries.length - 1);
      this.invalidateRow(event.id);
    } else this.closeTurn(event.id);
    this.turn = createTurnState(event.id + 1);
  }

  /** A redo names an undo, which in turn names the changes that have rows. */
  private invalidateChangeRows(eventIds: number[]): void {
    for (const id of eventIds) {
      const event = this.log.get(id);
      if (event?.type === 'file_change' && event.undoes)
        this.invalidateChangeRows(event.hunk ? [event.hunk.changeId, ...event.undoes] : event.undoes);
      else this.invalidateRow(id);
    }
  }

  private applyPin(event: SessionEvent<'pin' | 'unpin'>): void {
    const pin = event.type === 'pin' ? event : this.log.get(event.target);
    if (pin?.type !== 'pin') return;
    if (pin.source === undefined) return pin === event ? this.insert({ kind: 'choice', event: pin }) : undefined;
    if (pin === event) this.pins.set(pin.source, pin.id);
    else this.pins.delete(pin.source);
    this.invalidateRow(pin.source);
  }

  private closeTurn(turnEnd: number): void {
    this.calls.abandonOpen();
    if (this.turn.changes.length) {
      for (const id of this.turn.changes) this.rowOfEvent.set(id, this.entries.length);
      this.push({ kind: 'changes', turnStart: this.turn.start, turnEnd });
    }
    this.turn = createTurnState(turnEnd);
  }

  private addReply(event: SessionEvent<'reply'>): void {
    this.discardDraft();
    const beforeCalls = event.blocks.some(({ type }) => type === 'call');
    let prose: Extract<Entry, { kind: 'reply' }> | undefined;
    for (const [position, block] of event.blocks.entries()) {
      const key = `${event.id}.${position}`;
      if (block.type === 'text') {
        // Citations split one passage into many blocks.
        if (prose && prose === this.entries.at(-1)) prose.text += block.text;
        else if (block.text.trim()) {
          // If a reply has several text rows, only the last can be pinned.
          if (prose) prose.eventId = undefined;
          this.push((prose = { kind: 'reply', eventId: event.id, text: block.text, beforeCalls }), event.id);
        }
      } else if (block.type === 'call') {
        const step: CallStep = { kind: 'call', key, call: block, phase: 'waiting', output: '' };
        this.calls.add(step);
        this.addStep(step);
      } else if (block.type === 'server') this.addStep({ kind: 'server', key, label: block.label });
      else if (block.text.trim()) this.addStep({ kind: 'thinking', key, text: block.text, live: false });
    }
  }

  private stream(channel: 'text' | 'thinking', text: string): void {
    const last = this.entries.at(-1);
    const thought = last?.kind === 'work' ? last.steps.at(-1) : undefined;
    const part = this.draft.at(-1);
    if (!part) this.beforeDraft = { rows: this.entries.length, steps: last?.kind === 'work' ? last.steps.length : 0 };
    if (part?.channel === channel) {
      part.text += text;
      if (last?.kind === 'reply') last.text = part.text;
      else if (thought?.kind === 'thinking') thought.text = part.text;
      return this.onChange(this.entries.length - 1);
    }
    if (part && thought?.kind === 'thinking') {
      thought.live = false;
      this.onChange(this.entries.length - 1);
    }
    this.draft.push({ channel, text });
    if (channel === 'text') this.push({ kind: 'reply', text });
    else this.addStep({ kind: 'thinking', key: `draft.${this.draft.length}`, text, live: true, startedAt: Date.now() });
  }

  private discardDraft(): Draft {
    const draft = this.draft.splice(0);
    if (!draft.length) return draft;
    this.entries.length = this.beforeDraft.rows;
    const last = this.entries.at(-1);
    if (last?.kind === 'work') last.steps.length = this.beforeDraft.steps;
    this.onChange(last?.kind === 'work' ? this.entries.length - 1 : this.entries.length);
    return draft;
  }

  /** Inserts a row before the streaming reply, if there is one. */
  private insert(entry: Entry, eventId?: number): void {
    const draft = this.discardDraft();
    this.push(entry, eventId);
    for (const { channel, text } of draft) this.stream(channel, text);
  }

  private push(entry: Entry, eventId?: number): void {
    const index = this.entries.push(entry) - 1;
    if (eventId !== undefined) this.rowOfEvent.set(eventId, index);
    this.onChange(index);
  }

  private addStep(step: StepEntry): void {
    const last = this.entries.at(-1);
    if (last?.kind === 'work' && last.steps.length < STEPS_PER_ROW) last.steps.push(step);
    else this.entries.push({ kind: 'work', steps: [step] });
    const index = this.entries.length - 1;
    this.steps.set(step.key, { step, index });
    this.onChange(index);
  }

  private createCallTracker(): CallTracker {
    return new CallTracker(({ key }) => {
      const location = this.steps.get(key);
      if (location) this.onChange(location.index);
    });
  }

  private invalidateRow(eventId: number): void {
    const index = this.rowOfEvent.get(eventId);
    if (index !== undefined) this.onChange(index);
  }
}
