import { closeSync, existsSync, fdatasyncSync, fstatSync, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorMessage, UserError } from '../base/errors';
import { PRIVATE_FILE_OPTIONS, PRIVATE_DIRECTORY_OPTIONS } from '../base/directories';
import { logError } from '../base/logger';
import { parseEvent } from './event-schema';
import { FORMAT_VERSION, type SessionEvent } from './events';
import { acquireLock } from './lock';

export const TRANSCRIPT_FILE = 'transcript.jsonl';
const NEWLINE = 10;

export class SaveError extends UserError {
  constructor(directory: string, cause: unknown) {
    const { code } = cause as NodeJS.ErrnoException;
    const remedy =
      code === 'ENOSPC' || code === 'EDQUOT'
        ? 'The disk is full: free some space'
        : 'Make the folder writable, or point XDG_STATE_HOME at one that is';
    super(
      'save_failed',
      `Cannot save the session in ${directory} (${getErrorMessage(cause)}). ${remedy}, then try again.`,
      { cause },
    );
  }
}

/** A failure is only logged: the event is already in the file, so reporting it as unsaved would reuse its id. */
function flushToDevice(descriptor: number): void {
  try {
    fdatasyncSync(descriptor);
  } catch (error) {
    logError('Flushing the transcript failed', error);
  }
}

/** An append-only transcript file with one JSON event per line. A partly written line is left in place. */
export class LogFile {
  /**
   * The number of invalid lines that may have held an event. A partial write that was later repeated is not counted.
   */
  damagedLineCount = 0;
  private invalidLinesSinceLastEvent = 0;
  private lastId = -1;
  private offset = 0;
  private endsWithNewline = true;
  private descriptor: number | undefined;
  readonly path: string;

  constructor(readonly directory: string) {
    this.path = join(directory, TRANSCRIPT_FILE);
  }

  /** Returns the events that any process has appended since this instance last read or wrote. */
  readNewEvents(): SessionEvent[] {
    const descriptor = this.descriptor ?? openSync(this.path, 'r');
    const bytes = Buffer.allocUnsafe(Math.max(0, fstatSync(descriptor).size - this.offset));
    const length = readSync(descriptor, bytes, 0, bytes.length, this.offset);
    if (this.descriptor === undefined) closeSync(descriptor);

    const events: SessionEvent[] = [];
    let start = 0;
    while (start < length) {
      const newline = bytes.indexOf(NEWLINE, start);
      const end = newline < 0 ? length : newline;
      const event = parseEvent(bytes.toString('utf8', start, end));
      // An unterminated last line may be another process's write in progress, so the next call reads it again.
      if (!event && newline < 0) break;
      if (event?.type === 'session' && event.version > FORMAT_VERSION) {
        throw new UserError(
          'unsupported_format',
          `This session was saved by a newer Longwick (format ${event.version}). Update Longwick to open it.`,
        );
      }
      if (event) {
        if (event.id === this.lastId + 1) this.damagedLineCount -= this.invalidLinesSinceLastEvent;
        this.invalidLinesSinceLastEvent = 0;
        this.lastId = event.id;
        events.push(event);
      } else if (end > start) {
        this.damagedLineCount++;
        this.invalidLinesSinceLastEvent++;
      }
      start = Math.min(end + 1, length);
    }
    if (length) this.endsWithNewline = bytes[length - 1] === NEWLINE;
    this.offset += start;
    return events;
  }

  /** Acquires the exclusive write lock and returns the release function. */
  acquireLock(): () => void {
    this.assertNotDeleted();
    let unlock: (() => void) | undefined;
    try {
      mkdirSync(this.directory, PRIVATE_DIRECTORY_OPTIONS);
      unlock = acquireLock(join(this.directory, 'lock'));
      this.assertNotDeleted();
      const descriptor = (this.descriptor = openSync(this.path, 'a+', PRIVATE_FILE_OPTIONS.mode));
      return () => {
        this.descriptor = undefined;
        closeSync(descriptor);
        unlock?.();
      };
    } catch (error) {
      unlock?.();
      throw error instanceof UserError ? error : new SaveError(this.directory, error);
    }
  }

  private assertNotDeleted(): void {
    if (this.offset && !existsSync(this.path))
      throw new UserError(
        'session_deleted',
        'This session has been deleted. /export keeps what is on screen, and /new starts another.',
      );
  }

  writeEvent(event: SessionEvent): void {
    const descriptor = this.descriptor as number;
    try {
      const line = `${this.endsWithNewline ? '' : '\n'}${JSON.stringify(event)}\n`;
      this.endsWithNewline = false;
      writeFileSync(descriptor, line);
      this.endsWithNewline = true;
      this.invalidLinesSinceLastEvent = 0;
      this.lastId = event.id;
      // Once per turn, because a flush for each event would add the device's latency to every step.
      if (event.type === 'turn_end') flushToDevice(descriptor);
    } catch (error) {
      throw new SaveError(this.directory, error);
    } finally {
      this.offset = fstatSync(descriptor).size;
    }
  }
}
