import { UserError } from '../base/errors';
import { Redactor } from '../base/redaction';
import { type EventBody, type EventType, FORMAT_VERSION, type SessionEvent } from './events';
import type { LogFile } from './log-file';
import { redactEvent } from './redact-event';

/** These events record costs or side effects that have already occurred, so they are buffered when a write fails. */
const BUFFERED_EVENT_TYPES: ReadonlySet<EventType> = new Set(['usage', 'reply', 'tool_result']);

/** A session's events as a tree. The newest event is the head, and the path to it is the current branch. */
export class SessionLog {
  /** Applied to every appended event and to snapshots. The agent that runs the session replaces it with its own. */
  redactor = new Redactor();
  /** Every event on every branch, oldest first. */
  readonly events: SessionEvent[] = [];
  /** From the root to the head. It is a new array after a `branch` event, and grows in place otherwise. */
  branch: SessionEvent[] = [];
  private readonly byId = new Map<number, SessionEvent>();
  private readonly byType = new Map<EventType, SessionEvent[]>();
  private readonly listeners = new Set<(event: SessionEvent) => void>();
  /** Buffered events whose write failed. They are written before any later event. */
  private readonly unsavedEvents: SessionEvent[] = [];
  private hasWriteConflict = false;
  private lockDepth = 0;
  private unlock: (() => void) | undefined;

  /**
   * @param id A sub-agent's is `SESSION/AGENT`.
   * @param file Absent for a session that is not saved. Nothing reaches the disk before the first event.
   * @param outputId Names the directory of stored tool output. It differs from `id` in a run that is not saved.
   */
  constructor(
    readonly id: string,
    private readonly initialFolders: string[],
    public file?: LogFile,
    readonly outputId = id,
  ) {}

  /** The workspace folders that the session started in. */
  get folders(): string[] {
    const first = this.events[0];
    return first?.type === 'session' ? first.folders : this.initialFolders;
  }

  get(id: number): SessionEvent | undefined {
    return this.byId.get(id);
  }

  /** Returns the events of `type` on every branch, oldest first. */
  getEventsByType<Type extends EventType>(type: Type): readonly SessionEvent<Type>[] {
    return (this.byType.get(type) ?? []) as SessionEvent<Type>[];
  }

  getPathTo(id: number): SessionEvent[] {
    const path: SessionEvent[] = [];
    for (let event = this.get(id); event; event = this.get(event.parent ?? -1)) path.push(event);
    return path.reverse();
  }

  /** Listeners run synchronously, once `append` has saved the event and `branch` includes it. */
  subscribe(listener: (event: SessionEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Loads the events that other processes have appended. */
  loadNewEvents(): void {
    const events = this.file?.readNewEvents() ?? [];
    this.hasWriteConflict ||= events.length > 0 && this.unsavedEvents.length > 0;
    if (this.hasWriteConflict)
      throw new UserError(
        'write_conflict',
        `Write conflict in session ${this.id}: another process appended events while ${this.unsavedEvents.length} local event(s) were unsaved. Reload the window.`,
      );
    for (const event of events) {
      const head = this.events.at(-1);
      if (head && event.id <= head.id) continue;
      // An event whose parent was on a damaged line is attached to the last valid event.
      if (!this.byId.has(event.parent ?? -1)) event.parent = head?.id ?? null;
      this.indexEvent(event);
    }
  }

  /** Acquires the reentrant write lock, loads new events, and returns the release function. */
  acquireLock(): () => void {
    const release = (): void => {
      if (--this.lockDepth === 0) this.unlock?.();
    };
    if (this.lockDepth > 0) {
      this.lockDepth++;
      return release;
    }
    this.unlock = this.file?.acquireLock();
    this.lockDepth++;
    try {
      this.loadNewEvents();
    } catch (error) {
      release();
      throw error;
    }
    return release;
  }

  /** Writes `unsavedEvents`, or throws a `SaveError`. The caller must hold the lock. */
  flush(): void {
    for (const event of [...this.unsavedEvents]) {
      this.file?.writeEvent(event);
      this.unsavedEvents.shift();
    }
  }

  /**
   * Writes the event, then notifies the listeners. If the write fails, it throws a `UserError` and changes nothing,
   * except that an event in `BUFFERED_EVENT_TYPES` is kept in memory and the next event of another type throws.
   */
  append<Type extends EventType>(body: EventBody<Type> & { type: Type }, parent?: number): SessionEvent<Type> {
    const release = this.acquireLock();
    try {
      if (!this.events.length)
        this.writeEvent({ type: 'session', version: FORMAT_VERSION, folders: this.initialFolders });
      return this.writeEvent(redactEvent(body as EventBody, this.redactor), parent) as SessionEvent<Type>;
    } finally {
      release();
    }
  }

  private writeEvent(body: EventBody, parent?: number): SessionEvent {
    const head = this.events.at(-1);
    const event = { id: (head?.id ?? -1) + 1, parent: parent ?? head?.id ?? null, at: Date.now(), ...body };
    try {
      this.flush();
      this.file?.writeEvent(event);
    } catch (error) {
      if (!BUFFERED_EVENT_TYPES.has(event.type)) throw error;
      this.unsavedEvents.push(event);
    }
    this.indexEvent(event);
    return event;
  }

  private indexEvent(event: SessionEvent): void {
    const extendsHead = event.parent === (this.events.at(-1)?.id ?? null);
    this.events.push(event);
    this.byId.set(event.id, event);
    if (!this.byType.get(event.type)?.push(event)) this.byType.set(event.type, [event]);
    if (extendsHead && event.type !== 'branch') this.branch.push(event);
    else this.branch = this.getPathTo(event.id);
    for (const listener of this.listeners) listener(event);
  }
}
