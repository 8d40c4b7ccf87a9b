// Opens recorded changes in the diff editor. A URI names its version, so content is read only when it is displayed,
// and a tab can be restored after a reload.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Agent } from '../../agent/types';
import { getErrorMessage, UserError } from '../../base/errors';
import { readByteRange } from '../../base/file-system';
import { openSession } from '../../session/store';
import { type Change, createChangeSets, type FileChangeSet } from '../../workspace/changes';
import { decodeText, getBomEncoding } from '../../workspace/encodings';
import { isSymlinkMode, lstatIfExists } from '../../workspace/file-state';
import { readOwnVersions, readReviewBase } from '../../workspace/file-versions';
import { toDisplayText } from '../../workspace/snapshots';
import { stripBom } from '../../workspace/text-file';
import { focusCodeGroup, getCodeColumn } from '../text-editors';
import type { Sessions } from '../sessions';

const VERSION_SCHEME = 'longwick-version';

/** `base` is the current file without the changes. `revision` makes the editor read it again after later changes. */
interface VersionQuery {
  session: string;
  events: number[];
  side: 'base' | 'before' | 'after';
  revision?: number;
}

export function registerVersionProvider(sessions: Sessions): vscode.Disposable {
  const { workspace } = sessions.services.host;
  async function readVersion({ session, events, side }: VersionQuery): Promise<string> {
    const log =
      sessions.running.find((agent) => agent.log.id === session)?.log ?? openSession(session, { save: false });
    const set = createChangeSets(events.map((id) => log.get(id) as Change))[0] as FileChangeSet;
    const state = side === 'base' ? await readReviewBase(log, workspace, set) : (await readOwnVersions(log, set))[side];
    if (!state) return '';
    const { text } = await decodeText(state.content, workspace.getEncodings?.(set.path) ?? {});
    return text.includes('\0') ? toDisplayText(state.content) : stripBom(text);
  }
  return vscode.workspace.registerTextDocumentContentProvider(VERSION_SCHEME, {
    provideTextDocumentContent: (uri) =>
      readVersion(JSON.parse(uri.query) as VersionQuery).catch((error: unknown) => `[${getErrorMessage(error)}]\n`),
  });
}

/** The right side is the real file, unless that no longer shows the change or cannot be displayed as text. */
function createSides({ log }: Agent, set: FileChangeSet): [vscode.Uri, vscode.Uri] {
  const file = vscode.Uri.file(set.path);
  const createUri = (side: VersionQuery['side']): vscode.Uri => {
    const query: VersionQuery = { session: log.id, events: set.events, side, revision: log.events.at(-1)?.id };
    return file.with({ scheme: VERSION_SCHEME, query: JSON.stringify(query) });
  };
  const isSymlink = isSymlinkMode((log.get(set.events.at(-1) ?? -1) as Change).afterMode);
  const showsFile = !set.undone && !set.omitted && set.after !== null && !isSymlink && isTextFile(set.path);
  return showsFile ? [createUri('base'), file] : [createUri('before'), createUri('after')];
}

/** The multi-file diff silently omits a file that the editor takes for binary, which it decides from 512 bytes. */
function isTextFile(path: string): boolean {
  if (!lstatIfExists(path)?.isFile()) return false;
  const head = readByteRange(path, 0, 512);
  return !head.includes(0) || getBomEncoding(head) !== undefined;
}

/** Opens one file in the diff editor, or several in the multi-file diff editor under `title`. */
export async function showChanges(agent: Agent, sets: FileChangeSet[], title: string): Promise<void> {
  const [first] = sets;
  if (!first) throw new UserError('change_not_found', 'This session has no file changes that are still in effect.');
  if (sets.length === 1) {
    const label = `${basename(first.path)} (changed by Longwick)`;
    const options = { viewColumn: getCodeColumn() };
    return vscode.commands.executeCommand('vscode.diff', ...createSides(agent, first), label, options);
  }
  await showMultiFileDiff(agent, sets, title);
}

export async function showMultiFileDiff(agent: Agent, sets: FileChangeSet[], title: string): Promise<void> {
  await focusCodeGroup();
  const resources = sets.map((set) => [vscode.Uri.file(set.path), ...createSides(agent, set)]);
  await vscode.commands.executeCommand('vscode.changes', title, resources);
}
