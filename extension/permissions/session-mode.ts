import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE_OPTIONS } from '../base/directories';
import { tryStat } from '../base/file-system';
import { logError } from '../base/logger';
import type { SessionLog } from '../session/log';
import { getSessionDirectory } from '../session/store';
import { APPROVAL_MODES } from '../settings/approval-modes';
import type { Settings, SettingsStore } from '../settings/schema';

export type ApprovalMode = Settings['approvals'];

/**
 * A session's approval mode. It follows the `approvals` setting until the first message. A reopened session gets the
 * stricter of its saved mode and the setting. The mode is saved beside the log, because it applies to every branch and
 * must be changeable while another window holds the log's lock.
 */
export class SessionMode {
  private mode?: ApprovalMode;
  private savedMode?: ApprovalMode;
  /** Takes precedence until the next `set`, and is never saved. */
  override?: ApprovalMode;

  constructor(
    private readonly settings: SettingsStore,
    private readonly log?: SessionLog,
  ) {
    if (!log) return;
    if (log.events.length) {
      const path = this.getFilePath(log);
      const text = tryStat(path) && readFileSync(path, 'utf8');
      // A damaged file counts as the strictest mode.
      const saved = text === undefined ? undefined : (APPROVAL_MODES.find((mode) => mode === text) ?? 'ask');
      if (saved || log.getEventsByType('user').length)
        this.mode = APPROVAL_MODES.find((mode) => mode === saved || mode === this.getDefaultMode());
      this.savedMode = saved && this.mode;
    }
    log.subscribe(({ type }) => {
      if (type === 'user') this.mode ??= this.getDefaultMode();
      try {
        this.save();
      } catch (error) {
        logError('Saving the approval mode failed', error);
      }
    });
  }

  get(): ApprovalMode {
    return this.override ?? this.mode ?? this.getDefaultMode();
  }

  set(mode: ApprovalMode): void {
    this.override = undefined;
    this.mode = mode;
    this.save();
  }

  private getDefaultMode(): ApprovalMode {
    try {
      return this.settings.get().approvals;
    } catch {
      // The turn reports invalid settings.
      return 'ask';
    }
  }

  private getFilePath(log: SessionLog): string {
    return join(getSessionDirectory(log.id), 'approval-mode');
  }

  private save(): void {
    if (!this.mode || this.mode === this.savedMode || !this.log?.file || !this.log.events.length) return;
    writeFileSync(this.getFilePath(this.log), this.mode, PRIVATE_FILE_OPTIONS);
    this.savedMode = this.mode;
  }
}
