import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { PRIVATE_FILE_OPTIONS, PRIVATE_DIRECTORY_OPTIONS, getStatePath } from '../../base/directories';
import type { Redactor } from '../../base/redaction';
import type { Draft } from '../../protocol/draft';
import { draftSchema } from '../../protocol/from-panel';
import { DRAFT_FILE, getSessionDirectory } from '../../session/store';

/** Stores a session's unsent messages, oldest first. */
export class DraftFile {
  /** The path last read or written. It changes when the session is first saved. */
  private storedPath: string | undefined;

  constructor(
    private readonly sessionId: string,
    private readonly workspaceFolders: string[],
    private readonly redactor: Redactor,
  ) {}

  /** The file is deleted with its session. An unsaved session cannot be reopened, so its workspace's next one inherits the file. */
  get path(): string {
    const directory = getSessionDirectory(this.sessionId);
    if (existsSync(directory)) return join(directory, DRAFT_FILE);
    return getStatePath(
      'drafts',
      `${createHash('sha256').update(this.workspaceFolders.join('\0')).digest('hex')}.json`,
    );
  }

  read(): Draft[] {
    const { path } = this;
    if (!existsSync(path)) return [];
    const drafts = z.array(draftSchema).parse(JSON.parse(readFileSync(path, 'utf8')));
    this.storedPath = path;
    return drafts;
  }

  write(drafts: Draft[]): void {
    const path = drafts.length ? this.path : undefined;
    if (path) {
      mkdirSync(dirname(path), PRIVATE_DIRECTORY_OPTIONS);
      writeFileAtomic.sync(path, JSON.stringify(this.redactor.redactValue(drafts)), { ...PRIVATE_FILE_OPTIONS });
    }
    if (this.storedPath && this.storedPath !== path) rmSync(this.storedPath, { force: true });
    this.storedPath = path;
  }
}
