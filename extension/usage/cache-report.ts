import { formatHitRate, formatSavings, formatTokenUsage } from '../protocol/format-totals';
import { formatCost, formatTokens, formatPlural } from '../protocol/format';
import type { Report, ReportBlock } from '../protocol/report';
import { addToGroup, addTotals, ZERO_TOTALS, type Totals } from '../protocol/totals';
import { readUsageHistory } from './history';

const TITLE = 'Prompt cache across saved sessions';
const MAX_LISTED_SESSIONS = 10;

export function buildCacheReport(): Report {
  const sessions = [...readUsageHistory()];
  const byModel = new Map<string, Totals>();
  for (const { model, totals } of sessions.flatMap((session) => session.slots)) addToGroup(byModel, model, totals);
  const total = [...byModel.values()].reduce(addTotals, ZERO_TOTALS);
  const sessionsWithMisses = sessions.filter((session) => session.misses).sort((a, b) => b.missCost - a.missCost);
  const misses = sessionsWithMisses.reduce((sum, session) => sum + session.misses, 0);
  const missCost = sessionsWithMisses.reduce((sum, session) => sum + session.missCost, 0);
  const damaged = sessions.filter((session) => session.damaged).length;

  const blocks: ReportBlock[] = [];
  if (total.requests) {
    blocks.push(
      {
        type: 'rows',
        rows: [
          { label: 'Sessions', value: String(sessions.length), detail: formatTokenUsage(total) },
          { label: 'Hit rate', value: formatHitRate(total) },
          { label: 'Cache reads', value: formatTokens(total.cacheRead) },
          { label: 'Cache writes', value: formatTokens(total.cacheWrite) },
          { label: 'Saved by caching', value: formatSavings(total) },
          {
            label: 'Cache notices',
            value: String(misses),
            detail: missCost ? `${formatCost(missCost)} more than hits` : undefined,
          },
        ],
      },
      {
        type: 'rows',
        heading: 'Hit rate by model',
        rows: [...byModel]
          .sort(([, a], [, b]) => b.input - a.input)
          .map(([model, totals]) => ({ label: model, value: formatHitRate(totals), detail: formatTokenUsage(totals) })),
      },
    );
  } else blocks.push({ type: 'text', text: 'No saved session has made a request yet.' });
  if (sessionsWithMisses.length) {
    blocks.push({
      type: 'rows',
      heading: 'Sessions whose misses cost most',
      rows: sessionsWithMisses.slice(0, MAX_LISTED_SESSIONS).map((session) => ({
        label: session.id,
        value: formatCost(session.missCost),
        detail: formatPlural(session.misses, 'notice'),
      })),
    });
  }
  if (damaged)
    blocks.push({ type: 'text', muted: true, text: `${formatPlural(damaged, 'session')} could not be read in full.` });
  return { title: TITLE, blocks };
}
