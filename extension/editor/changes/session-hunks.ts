import type { Agent } from '../../agent/types';
import { logError } from '../../base/logger';
import { type FileChangeSet, listSessionChanges } from '../../workspace/changes';
import { type Hunk, rebaseHunks, type TrackedText, trackHunks } from '../../workspace/hunks';
import { KeptHunks } from './kept-hunks';

const NO_HUNKS: TrackedText = { lines: [], hunks: [] };

/** The hunks of one session that are neither kept nor undone. A file's hunks are computed on first use. */
export class SessionHunks {
  private sets = new Map<string, FileChangeSet>();
  private readonly cache = new Map<string, Promise<TrackedText>>();
  private readonly kept: KeptHunks;
  private changeCount = 0;

  constructor(readonly agent: Agent) {
    this.kept = new KeptHunks(agent.log);
  }

  /** The files with changes in effect, in the order of their first change. Some may have no hunks. */
  get paths(): string[] {
    return [...this.sets.keys()];
  }

  /** Reads the log's new `file_change` events. */
  update(): void {
    const changes = this.agent.log.getEventsByType('file_change');
    if (changes.length === this.changeCount) return;
    for (const { path } of changes.slice(this.changeCount)) this.cache.delete(path);
    this.changeCount = changes.length;
    const sets = listSessionChanges(this.agent.log).filter(({ after }) => after !== null);
    this.sets = new Map(sets.map((set) => [set.path, set]));
  }

  hasPath(path: string): boolean {
    return this.sets.has(path);
  }

  /** Returns the hunks of `path` at their positions in `text`, or in the session's last version without it. */
  async getHunks(path: string, text?: string): Promise<TrackedText> {
    const set = this.sets.get(path);
    if (!set) return NO_HUNKS;
    const { log, workspace } = this.agent;
    const tracked =
      this.cache.get(path) ??
      trackHunks(log, workspace, set, this.kept.ids).catch((error: unknown) => {
        logError('Computing the hunks of a file failed', error);
        return NO_HUNKS;
      });
    this.cache.set(path, tracked);
    return text === undefined ? tracked : rebaseHunks(await tracked, text);
  }

  keepHunks(path: string, hunks: Hunk[]): void {
    this.kept.add(hunks.map(({ id }) => id));
    this.cache.delete(path);
  }

  async undoHunk(path: string, hunkId: string): Promise<void> {
    await this.agent.undoHunk({ path, hunkId, keptIds: this.kept.ids });
  }
}
