// Tells the model when a file in its context no longer has the text that it saw, whoever changed it. A step costs one
// `stat` per such file; a file is read only if its metadata changed.
import { statSync } from 'node:fs';
import { hashContent } from '../base/hash';
import { toWorkspacePath } from '../base/workspace-path';
import type { Conversation } from '../context/conversation';
import { getItemFileViews } from '../context/items';
import { normalizeText, readCurrentText } from '../workspace/text-file';
import type { Workspace } from '../workspace/types';
import type { AgentContext } from './agent-context';

const MAX_LISTED_FILES = 20;

/** `signature` is a file's metadata, or the text of its unsaved document. */
type HashCache = Map<string, { signature: string; hash: string }>;

const hashCaches = new WeakMap<Conversation, HashCache>();

/**
 * Maps each path to the hash of the text that the model knows, or to `null` if an edit or a partial read followed an
 * unreported change. Omits the paths that a later note already reported.
 */
function listSeenHashes({ items }: Conversation): Map<string, string | null> {
  const seenHashes = new Map<string, string | null>();
  for (const item of items) {
    for (const { path, hash, editOf, lines } of getItemFileViews(item)) {
      const isPartialRead = lines && (lines[0] > 1 || lines[1] < lines[2]);
      const baseHash = isPartialRead ? hash : hash && editOf;
      const hasMissedChange = baseHash && seenHashes.has(path) && seenHashes.get(path) !== baseHash;
      seenHashes.set(path, hasMissedChange ? null : hash);
    }
    if (item.event.type === 'note') for (const path of item.event.paths ?? []) seenHashes.delete(path);
  }
  return seenHashes;
}

/** Returns an empty string if the file is missing or no longer readable as text. */
async function computeCurrentHash(
  workspace: Workspace,
  path: string,
  cache: HashCache,
  isUnsaved: boolean,
): Promise<string> {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    const unsavedText = isUnsaved ? workspace.documents?.getUnsavedText(path) : undefined;
    const signature = unsavedText ?? [stats?.ino, stats?.size, stats?.mtimeNs, stats?.ctimeNs].join();
    const cached = cache.get(path);
    if (cached?.signature === signature) return cached.hash;
    const text = await readCurrentText(workspace, path);
    const hash = text ? hashContent(normalizeText(text.raw)) : '';
    cache.set(path, { signature, hash });
    return hash;
  } catch {
    return '';
  }
}

/** Reports a file once, until the model reads or edits it again. The note has no file content, so it needs no permission. */
export async function appendChangedFilesNote({ conversation, log, workspace }: AgentContext): Promise<void> {
  const cache: HashCache = hashCaches.get(conversation) ?? new Map();
  hashCaches.set(conversation, cache);
  const unsavedPaths = new Set(workspace.documents?.listUnsavedPaths());
  const paths: string[] = [];
  const names: string[] = [];
  for (const [path, seenHash] of listSeenHashes(conversation)) {
    const hash = await computeCurrentHash(workspace, path, cache, unsavedPaths.has(path));
    if (hash === seenHash) continue;
    paths.push(path);
    names.push(JSON.stringify(toWorkspacePath(log, path)) + (hash ? '' : ' (deleted or unreadable)'));
  }
  if (!paths.length) return;
  const remainder = paths.length > MAX_LISTED_FILES ? ` and ${paths.length - MAX_LISTED_FILES} more` : '';
  const text = `[These files differ from the text that you last saw: ${names.slice(0, MAX_LISTED_FILES).join(', ')}${remainder}. Keep what a command, a hook or the user changed.]`;
  log.append({ type: 'note', key: 'changed-files', text, paths });
}
