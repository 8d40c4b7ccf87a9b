import type { SessionEvent } from './events';
import type { SessionLog } from './log';

/** A session log without the members that append, lock or write. Front ends and commands get only this view. */
export interface ReadonlySessionLog extends Readonly<
  Pick<SessionLog, 'id' | 'folders' | 'redactor' | 'get' | 'getEventsByType' | 'getPathTo' | 'subscribe'>
> {
  readonly events: readonly SessionEvent[];
  readonly branch: readonly SessionEvent[];
  /** Absent for a session that is not saved. */
  readonly file?: Readonly<Pick<NonNullable<SessionLog['file']>, 'damagedLineCount'>>;
}
