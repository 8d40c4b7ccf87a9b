import type { CompactionPreview } from '../compaction/manual-compaction';
import { formatCost, formatTokens } from '../protocol/format';

/** Such as `~41k of 64k tokens for ~$0.08`. */
export function formatCompactionPreview({ tokensBefore, freedTokens, cost }: CompactionPreview): string {
  const price = cost === undefined ? '' : cost ? ` for ~${formatCost(cost)}` : ' at no cost';
  return `~${formatTokens(freedTokens)} of ${formatTokens(tokensBefore)} tokens${price}`;
}
