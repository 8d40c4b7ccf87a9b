import type { CompactionEvent } from '../session/events';

/** The clause that explains each trigger, in the panel and on the command line. */
export const COMPACTION_REASONS: Record<CompactionEvent['trigger'], string> = {
  manual: 'as you asked',
  threshold: 'because the context was nearly full',
  overflow: 'because the provider found the context too long',
  rejected: 'because the provider rejected the request',
  price: 'because that is now cheaper',
  expired: 'because the cache had expired',
  new_prefix: 'because a change of model, effort, instructions or tools had reset the cache',
  edited: 'because a change to the history had reset the cache',
};

/** True for a compaction that `foldEarly: false` would have prevented. */
export function isCostSavingCompaction({ trigger }: CompactionEvent): boolean {
  return ['price', 'expired', 'new_prefix', 'edited'].includes(trigger);
}
