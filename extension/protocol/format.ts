/** `950`, `98.5k`, `272k`, `1.1m`. */
export function formatTokens(tokens: number): string {
  const roundForDisplay = (value: number): number => Number(value.toFixed(value < 100 ? 1 : 0));
  if (tokens < 1000) return String(Math.round(tokens));
  return tokens < 999_500 ? `${roundForDisplay(tokens / 1000)}k` : `${roundForDisplay(tokens / 1_000_000)}m`;
}

export function formatCost(dollars: number): string {
  return `$${dollars.toFixed(dollars < 1 ? 4 : 2)}`;
}

/** `12,345`. Avoids `Intl`, which takes longer to load than a whole agent step. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function formatPlural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export interface ContextUsage {
  /** Input tokens of the next request. The compaction trigger uses the same value. */
  tokens: number;
  /** True if the provider has reported no usage since the context was last rewritten. */
  estimated: boolean;
  limit: number;
  windowKnown: boolean;
  cost: number;
}

const MIN_DISPLAYED_COST_USD = 0.001;

export function formatContextSize({ tokens, estimated, limit, windowKnown }: ContextUsage): string {
  return `${estimated ? '~' : ''}${formatTokens(tokens)}/${formatTokens(limit)}${windowKnown ? '' : ' (window unknown)'}`;
}

/** `98.5k/272k · ~$1.84` */
export function formatContextUsage(contextUsage: ContextUsage): string {
  return (
    formatContextSize(contextUsage) +
    (contextUsage.cost >= MIN_DISPLAYED_COST_USD ? ` · ~${formatCost(contextUsage.cost)}` : '')
  );
}

/** `14:05` for today, otherwise with the date, in the local time zone. */
export function formatResetTime(time: number): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, {
    ...(!isToday && { month: 'short', day: 'numeric' }),
    hour: 'numeric',
    minute: '2-digit',
  });
}

/** `2027-01-07`. Intl would do this in one call, but loading it costs the command line a tenth of its start-up. */
export function formatLocalDate(date: Date): string {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
