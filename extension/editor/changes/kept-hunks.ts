// The ids of the hunks that the user has kept. They affect only the editor's marks, so they are not log events.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE_OPTIONS } from '../../base/directories';
import type { ReadonlySessionLog } from '../../session/readonly-log';

import { getSessionDirectory } from '../../session/store';

const FILE_NAME = 'kept-hunks';

export class KeptHunks {
  readonly ids: Set<string>;

  constructor(private readonly log: ReadonlySessionLog) {
    const { path } = this;
    this.ids = new Set(path && existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []);
  }

  add(ids: string[]): void {
    if (this.path) appendFileSync(this.path, ids.map((id) => `\n${id}`).join(''), PRIVATE_FILE_OPTIONS);
    for (const id of ids) this.ids.add(id);
  }

  private get path(): string | undefined {
    return this.log.file && join(getSessionDirectory(this.log.id), FILE_NAME);
  }
}
