import { setImmediate } from 'node:timers/promises';
import type { LineCounts } from '../../protocol/rows';
import type { ReadonlySessionLog } from '../../session/readonly-log';
import type { FileChangeSet } from '../../workspace/changes';
import { readOwnVersions } from '../../workspace/file-versions';
import { listHunkUndos } from '../../workspace/hunks';
import { findLineEdits, splitLines } from '../../workspace/line-diff';
import { toDisplayText } from '../../workspace/snapshots';
import { getBomEncoding } from '../../workspace/encodings';

const DIFF_TIMEOUT_MS = 100;

const caches = new WeakMap<ReadonlySessionLog, Map<string, LineCounts | null>>();

/** Returns `null` for a file that is binary, has no saved copy, or takes too long to compare. */
async function countFileLines(log: ReadonlySessionLog, set: FileChangeSet): Promise<LineCounts | null> {
  // Yields first, so that a card with many files does not block the extension host.
  await setImmediate();
  const versions = await readOwnVersions(log, set).catch(() => undefined);
  const contents = [versions?.before, versions?.after].map((state) => state?.content ?? Buffer.alloc(0));
  if (!versions || contents.some((content) => content.includes(0) && !getBomEncoding(content))) return null;
  const [beforeLines = [], afterLines = []] = contents.map((content) => splitLines(toDisplayText(content)));
  const edits = await findLineEdits(beforeLines, afterLines, DIFF_TIMEOUT_MS);
  if (!edits) return null;
  const removed = edits.reduce((sum, { start, end }) => sum + end - start, 0);
  return { added: afterLines.length - beforeLines.length + removed, removed };
}

/** Results are cached, because a card asks again each time it scrolls into view. */
export async function countChangedLines(
  log: ReadonlySessionLog,
  sets: FileChangeSet[],
): Promise<(LineCounts | null)[]> {
  const cache = caches.get(log) ?? new Map<string, LineCounts | null>();
  caches.set(log, cache);
  const counts: (LineCounts | null)[] = [];
  for (const set of sets) {
    const key = `${set.undone} ${set.events.join()} ${listHunkUndos(log, set.path)
      .map(({ id }) => id)
      .join()}`;
    if (!cache.has(key)) cache.set(key, await countFileLines(log, set));
    counts.push(cache.get(key) ?? null);
  }
  return counts;
}
