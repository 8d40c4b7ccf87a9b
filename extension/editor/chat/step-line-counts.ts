// Counts the lines of an edit when its row is first shown, so that opening a session reads no snapshot.
import { setImmediate } from 'node:timers/promises';
import { logError } from '../../base/logger';
import type { CallStep } from './entries';
import { buildChangeDiff } from './step-detail';
import type { Transcript } from './transcript';

let queue = Promise.resolve();

/** Sets `step.lineCounts` in the background and invalidates its row. One edit is counted per event loop iteration. */
export function scheduleLineCount(step: CallStep, { calls, snapshotLog }: Transcript): void {
  const { changes } = step;
  if (!changes?.length || step.lineCounts !== undefined) return;
  step.lineCounts = null;
  queue = queue
    .then(async () => {
      const counts = { added: 0, removed: 0 };
      for (const change of changes) {
        await setImmediate();
        const { added, removed } = await buildChangeDiff(change, snapshotLog);
        counts.added += added;
        counts.removed += removed;
      }
      if (counts.added + counts.removed) calls.change(step, () => (step.lineCounts = counts));
    })
    .catch((error: unknown) => logError('Counting the lines of an edit failed', error));
}

/** Resolves when every scheduled count has finished. */
export function waitForLineCounts(): Promise<void> {
  return queue;
}
