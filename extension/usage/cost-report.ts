import { truncateToLine } from '../base/text';
import { formatHitRate, formatSavings, formatSpend, formatTokenUsage } from '../protocol/format-totals';
import { formatCost, formatTokens, formatPlural } from '../protocol/format';
import type { Report, ReportBlock, ReportRow } from '../protocol/report';
import { maskSecrets } from '../protocol/secrets';
import type { Totals } from '../protocol/totals';
import type { SessionEvent } from '../session/events';
import type { ReadonlySessionLog } from '../session/readonly-log';
import type { Ledger } from './ledger';
import { formatRunActivity, getTurnIndex, sumRuns } from './turn-usage';

const MAX_LISTED_PROMPTS = 5;
const MAX_PROMPT_CHARS = 50;

const PURPOSE_LABELS: Record<SessionEvent<'usage'>['purpose'], string> = {
  step: 'Conversation',
  summary: 'Summaries',
  warm: 'Keeping the cache warm',
};

/** The session's cumulative input and output. */
export function buildTokenRows(total: Totals): ReportRow[] {
  const cached = `${formatTokens(total.cacheRead)} from the cache (${formatHitRate(total)})`;
  return [
    { label: 'Input', value: formatTokens(total.input), detail: total.cacheMeasured ? cached : undefined },
    { label: 'Output', value: formatTokens(total.output) },
  ];
}

function buildGroupRows(groups: Map<string, Totals>): ReportRow[] {
  return [...groups].map(([label, totals]) => ({
    label,
    value: formatSpend(totals),
    detail: formatTokenUsage(totals),
  }));
}

function buildCacheRows(total: Totals, log: ReadonlySessionLog): ReportRow[] {
  if (!total.cacheMeasured) return [];
  const notices = log.events.filter((event) => event.type === 'cache_notice');
  const missCost = notices.reduce((sum, notice) => sum + (notice.extraCost ?? 0), 0);
  const rows: ReportRow[] = [
    { label: 'Reads', value: formatTokens(total.cacheRead) },
    {
      label: 'Writes',
      value: formatTokens(total.cacheWrite),
      detail: total.cacheWriteLong ? `${formatTokens(total.cacheWriteLong)} long-lived` : undefined,
    },
  ];
  if (total.saved) {
    const detail = total.saved < 0 ? 'writes cost extra until they are read' : undefined;
    rows.push({ label: 'Saved by caching', value: formatSavings(total), detail });
  }
  if (notices.length) {
    const detail = missCost ? `${formatCost(missCost)} more than hits` : undefined;
    rows.push({ label: 'Misses', value: String(notices.length), detail });
  }
  return rows;
}

function buildPromptRows(log: ReadonlySessionLog): ReportRow[] {
  return [...getTurnIndex(log).turns.values()]
    .map(({ prompt, runs }) => ({ prompt, run: sumRuns(runs) }))
    .filter(({ run }) => run.totals.cost > 0)
    .sort((a, b) => b.run.totals.cost - a.run.totals.cost)
    .slice(0, MAX_LISTED_PROMPTS)
    .map(({ prompt, run }) => ({
      id: `#${prompt.id}`,
      label: truncateToLine(maskSecrets(prompt.typed ?? prompt.text), MAX_PROMPT_CHARS),
      value: formatSpend(run.totals),
      detail: formatRunActivity(run),
    }));
}

function buildBaselineRows({ cost, savedVersusBaseline }: Totals): ReportRow[] {
  if (!savedVersusBaseline) return [];
  return [
    {
      label: savedVersusBaseline > 0 ? 'Saved (estimate)' : 'Lost so far (estimate)',
      value: `~${formatCost(Math.abs(savedVersusBaseline))}`,
      detail: `~${formatCost(cost + savedVersusBaseline)} without them`,
    },
  ];
}

function listCaveats(total: Totals, byModel: Map<string, Totals>): string[] {
  const listModels = (test: (totals: Totals) => boolean): string =>
    [...byModel].flatMap(([model, totals]) => (test(totals) ? [model] : [])).join(', ');
  const unpriced = listModels((totals) => totals.unpriced > 0);
  const free = listModels((totals) => totals.input > 0 && !totals.cost && !totals.unpriced);
  return [
    unpriced &&
      `The total is incomplete: it leaves out ${formatPlural(total.unpriced, 'request')} to ${unpriced}, with no price. The rates setting prices later requests.`,
    free && `Not billed by the token: ${free}.`,
    total.incomplete
      ? `${formatPlural(total.incomplete, 'request')} ended early and may have cost more than was reported.`
      : '',
  ].filter(Boolean);
}

export function buildCostReport(ledger: Ledger, log: ReadonlySessionLog, budgetRows: ReportRow[] = []): Report {
  const { total } = ledger;
  const byModel = ledger.groupBy((billed) => billed.model);
  const byPurpose = ledger.groupBy((billed) => (billed.agent ? 'Sub-agents' : PURPOSE_LABELS[billed.purpose]));
  const sections: Record<string, ReportRow[]> = {
    Budgets: budgetRows,
    'Most expensive prompts': buildPromptRows(log),
    'Folds, trims and cache renewals': buildBaselineRows(total),
    'By model': buildGroupRows(byModel),
    'By purpose': byPurpose.size > 1 ? buildGroupRows(byPurpose) : [],
    'By sub-agent': buildGroupRows(ledger.groupBy(({ agent, model }) => agent && `${agent} (${model})`)),
    'Prompt cache': buildCacheRows(total, log),
  };
  const summary: ReportRow[] = [
    { label: 'Estimated cost', value: formatSpend(total) },
    ...buildTokenRows(total),
    { label: 'Turns', value: String(ledger.turns), detail: formatPlural(total.requests, 'request') },
    ...(total.webSearches ? [{ label: 'Web searches', value: String(total.webSearches) }] : []),
  ];
  const blocks: ReportBlock[] = [
    { type: 'rows', rows: summary },
    ...Object.entries(sections)
      .filter(([, rows]) => rows.length)
      .map(([heading, rows]): ReportBlock => ({ type: 'rows', heading, rows })),
    ...listCaveats(total, byModel).map((text): ReportBlock => ({ type: 'text', text, muted: true })),
  ];
  return { title: 'Cost', blocks };
}
