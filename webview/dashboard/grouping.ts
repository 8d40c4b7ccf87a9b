import type { Grouping, SessionUsage, UsageGroup } from '../../extension/protocol/dashboard';
import { formatLocalDate } from '../../extension/protocol/format';
import { addToGroup, addTotals, ZERO_TOTALS, type Totals } from '../../extension/protocol/totals';

/** Number of groups with their own series in the chart. The remaining groups are merged into one. */
const MAX_NAMED_SERIES = 5;
/** For a longer range, the chart has one column per month. */
const MAX_DAY_COLUMNS = 120;

export type Measure = 'cost' | 'tokens';

export interface Entry {
  session: SessionUsage;
  model: string;
  /** `2027-01-05`, in local time. */
  day: string;
  totals: Totals;
}

export interface Timeline {
  series: string[];
  /** A value for each series. */
  columns: { period: string; values: number[]; total: number }[];
}

function getMeasureValue(totals: Totals, measure: Measure): number {
  return measure === 'cost' ? totals.cost : totals.input + totals.output;
}

/** Returns the first date of the last `days` days, including today, or '' if `days` is 0 (all time). */
export function getFirstDay(days: number, now: Date): string {
  return days ? formatLocalDate(new Date(now.getFullYear(), now.getMonth(), now.getDate() - days + 1)) : '';
}

export function listEntriesSince(sessions: SessionUsage[], first: string): Entry[] {
  const startTime = first ? new Date(`${first}T00:00`).getTime() : -Infinity;
  return sessions.flatMap((session) =>
    session.slots
      .filter(({ at }) => at >= startTime)
      .map(({ at, model, totals }) => ({ session, model, totals, day: formatLocalDate(new Date(at)) })),
  );
}

const isDaily = (grouping: Grouping): boolean => grouping === 'day' || grouping === 'model-by-day';

function getGroupKey({ session, model, day }: Entry, grouping: Grouping): string {
  return { model, day, 'model-by-day': `${day} ${model}`, project: session.project, session: session.id }[grouping];
}

function getGroupLabels(
  { session, day, model }: Entry,
  key: string,
  grouping: Grouping,
): Pick<UsageGroup, 'label' | 'detail'> {
  if (grouping === 'session') return { label: session.title, detail: session.project };
  if (grouping === 'model-by-day') return { label: day, detail: model };
  if (grouping === 'project') return { label: key.split(/[\\/]/).findLast(Boolean) ?? 'No folder', detail: key };
  return { label: key, detail: '' };
}

/** Sorts days newest first, and other groups by descending `measure`. */
export function groupEntries(entries: Entry[], grouping: Grouping, measure: Measure): UsageGroup[] {
  const groups = new Map<string, UsageGroup>();
  for (const entry of entries) {
    const key = getGroupKey(entry, grouping);
    const group = groups.get(key) ?? {
      key,
      ...getGroupLabels(entry, key, grouping),
      firstDay: entry.day,
      lastDay: entry.day,
      totals: ZERO_TOTALS,
    };
    if (entry.day < group.firstDay) group.firstDay = entry.day;
    if (entry.day > group.lastDay) group.lastDay = entry.day;
    group.totals = addTotals(group.totals, entry.totals);
    groups.set(key, group);
  }
  return [...groups.values()].sort(
    (a, b) =>
      (isDaily(grouping) ? b.firstDay.localeCompare(a.firstDay) : 0) ||
      getMeasureValue(b.totals, measure) - getMeasureValue(a.totals, measure),
  );
}

/** Lists every day or month from `first` to `last`, including those without usage. */
function listPeriods(first: string, last: string): string[] {
  const days: string[] = [];
  for (const date = new Date(`${first}T12:00`); formatLocalDate(date) <= last; date.setDate(date.getDate() + 1))
    days.push(formatLocalDate(date));
  return days.length > MAX_DAY_COLUMNS ? [...new Set(days.map((day) => day.slice(0, 7)))] : days;
}

/** Builds one series per group. The columns are already days, so a daily grouping stacks by model. */
export function buildTimeline(
  entries: Entry[],
  grouping: Grouping,
  measure: Measure,
  first: string,
  now: Date,
): Timeline {
  const stacking = isDaily(grouping) ? 'model' : grouping;
  const groups = groupEntries(entries, stacking, measure);
  const named = groups.slice(0, MAX_NAMED_SERIES);
  const series = [...named.map((group) => group.label), ...(groups.length > named.length ? ['Others'] : [])];
  const days = [formatLocalDate(now), ...entries.map((entry) => entry.day)].sort();
  const periods = listPeriods(first || (days[0] ?? ''), days.at(-1) ?? '');

  const cells = new Map<string, Totals>();
  for (const entry of entries) {
    const key = getGroupKey(entry, stacking);
    const rank = named.findIndex((group) => group.key === key);
    addToGroup(cells, `${entry.day.slice(0, periods[0]?.length)} ${rank < 0 ? MAX_NAMED_SERIES : rank}`, entry.totals);
  }
  const columns = periods.map((period) => {
    const values = series.map((_, rank) => getMeasureValue(cells.get(`${period} ${rank}`) ?? ZERO_TOTALS, measure));
    return { period, values, total: values.reduce((sum, value) => sum + value, 0) };
  });
  return { series, columns };
}
