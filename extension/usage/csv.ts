import { stringify } from 'csv-stringify/sync';
import type { Grouping, UsageGroup } from '../protocol/dashboard';
import { getCacheHitRate } from '../protocol/totals';

/** A row for each group, unrounded. Titles and paths that a spreadsheet would run as formulas are escaped. */
export function formatUsageCsv(grouping: Grouping, groups: UsageGroup[]): string {
  const rows = groups.map(({ key, label, detail, firstDay, lastDay, totals }) => ({
    ...(grouping === 'model-by-day' ? { day: label, model: detail } : { [grouping]: key }),
    ...(grouping === 'session' && { title: label, project: detail }),
    requests: totals.requests,
    input_tokens: totals.input,
    cached_input_tokens: totals.cacheRead,
    cache_write_tokens: totals.cacheWrite,
    output_tokens: totals.output,
    cache_hit_rate: getCacheHitRate(totals),
    estimated_cost: totals.cost,
    saved_by_cache: totals.saved,
    unpriced_requests: totals.unpriced,
    estimated_saved_by_folds: totals.savedVersusBaseline,
    ...(grouping === 'session' && { first_day: firstDay, last_day: lastDay }),
  }));
  // Excel reads UTF-8 only after a byte-order mark, and splits at semicolons or tabs in some locales.
  return stringify(rows, { header: true, bom: true, escape_formulas: true, quoted_string: true });
}
