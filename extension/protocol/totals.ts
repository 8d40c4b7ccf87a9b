import * as z from 'zod';

/** The sum of a set of billed requests. Costs are in USD, unrounded. */
export const totalsSchema = z.object({
  requests: z.number(),
  /** Cached tokens included. */
  input: z.number(),
  cacheRead: z.number(),
  /** Cache writes with either TTL. */
  cacheWrite: z.number(),
  cacheWriteLong: z.number(),
  /** Input tokens of the requests that reported cache usage. */
  cacheMeasured: z.number(),
  output: z.number(),
  webSearches: z.number(),
  cost: z.number(),
  /** USD saved by caching. Negative until read discounts exceed the write surcharge. */
  saved: z.number(),
  /** Estimated USD saved by folds, trims and cache renewals. Negative if they cost more than they saved. */
  savedVersusBaseline: z.number(),
  /** Requests to a model with no price, which add nothing to `cost`. */
  unpriced: z.number(),
  /** Requests that ended early, whose usage may be underreported. */
  incomplete: z.number(),
});

export type Totals = z.infer<typeof totalsSchema>;

const FIELDS = Object.keys(totalsSchema.shape) as (keyof Totals)[];

export const ZERO_TOTALS: Readonly<Totals> = Object.fromEntries(FIELDS.map((field) => [field, 0])) as Totals;

/** Lists each field, because the dashboard sums every stored request and a loop over `FIELDS` is much slower. */
export function addTotals(a: Totals, b: Totals): Totals {
  return {
    requests: a.requests + b.requests,
    input: a.input + b.input,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    cacheWriteLong: a.cacheWriteLong + b.cacheWriteLong,
    cacheMeasured: a.cacheMeasured + b.cacheMeasured,
    output: a.output + b.output,
    webSearches: a.webSearches + b.webSearches,
    cost: a.cost + b.cost,
    saved: a.saved + b.saved,
    savedVersusBaseline: a.savedVersusBaseline + b.savedVersusBaseline,
    unpriced: a.unpriced + b.unpriced,
    incomplete: a.incomplete + b.incomplete,
  };
}

export function subtractTotals(a: Totals, b: Totals): Totals {
  return Object.fromEntries(FIELDS.map((field) => [field, a[field] - b[field]])) as Totals;
}

export function addToGroup<Key>(groups: Map<Key, Totals>, key: Key, totals: Totals): void {
  groups.set(key, addTotals(groups.get(key) ?? ZERO_TOTALS, totals));
}

/** Returns `undefined` if no request reported cache usage, which is distinct from a rate of 0. */
export function getCacheHitRate({ cacheRead, cacheMeasured }: Totals): number | undefined {
  return cacheMeasured ? cacheRead / cacheMeasured : undefined;
}
