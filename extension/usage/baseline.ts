// Prices each request in a baseline: the same session without optional folds, trims and cache renewals.
import type { ModelInfo } from '../providers/types';
import type { Usage } from '../session/content';
import { type CompactionEvent, type EventBody, isCompaction, type SessionEvent } from '../session/events';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { isCacheHit } from './cache-history';
import { countPromptTokens, priceRequest } from './price';
import { listRefetches } from './refetches';

/** Records alone can be most of a request, so only a read of this ratio shows that a cache outlived its lifetime. */
const MIN_FULL_HIT_RATIO = 0.95;

export type Baseline = NonNullable<EventBody<'usage'>['baseline']>;

export interface BaselineOptions {
  model: Pick<ModelInfo, 'ref' | 'prices' | 'subscription' | 'cache'>;
  /** The size of the system prompt and tools. */
  fixedTokens: number;
  /** The size at which the baseline has to compact. */
  thresholdTokens: number;
  /**
   * Returns the baseline after it compacts at the threshold, with the `cost` of any summary. Without a result, the
   * baseline continues from the actual context.
   */
  estimateCompaction?(baseline: Omit<Baseline, 'cost'>): Baseline | undefined;
}

/** A step, with the events between it and the previous one. */
interface StepInterval {
  request: EventBody<'usage'>;
  previous: SessionEvent<'usage'>;
  events: SessionEvent[];
  /** The compactions among `events` that were not undone. */
  compactions: CompactionEvent[];
  /** A compaction from before `previous` was undone. */
  isUndone: boolean;
  wasRenewed: boolean;
}

const isStep = (event: SessionEvent): event is SessionEvent<'usage'> =>
  event.type === 'usage' && event.purpose === 'step' && !event.agent && countPromptTokens(event.usage) > 0;

function findStepInterval(
  log: ReadonlySessionLog,
  request: EventBody<'usage'>,
  parentId: number,
): StepInterval | undefined {
  const events: SessionEvent[] = [];
  let previous = log.get(parentId);
  for (; previous && !isStep(previous); previous = log.get(previous.parent ?? -1)) events.push(previous);
  if (!previous) return undefined;
  events.reverse();
  const undos = events.filter((event) => event.type === 'undo');
  return {
    request,
    previous,
    events,
    compactions: events
      .filter(isCompaction)
      .filter(({ id }) => !undos.some((undo) => undo.target <= id && id < undo.id)),
    isUndone: undos.some(({ target }) => target < previous.id),
    wasRenewed: events.some((event) => event.type === 'usage' && event.purpose === 'warm' && !event.agent),
  };
}

/** Whether the baseline makes `compaction` too, after which it has the actual context. */
function isSharedCompaction(compaction: CompactionEvent, { previous }: StepInterval, thresholdTokens: number): boolean {
  const { type, trigger, tokensBefore } = compaction;
  // A baseline that has diverged reaches the threshold at other steps.
  if (trigger === 'threshold') return !previous.baseline || tokensBefore < thresholdTokens;
  return trigger === 'overflow' || trigger === 'rejected' || (trigger === 'manual' && type === 'summary');
}

/** Returns the tokens appended since the previous step, before any compaction removed some. */
function countAddedTokens({ request, previous, compactions, isUndone }: StepInterval): number {
  if (isUndone) return 0;
  const [first, last] = [compactions[0], compactions.at(-1)];
  const actualTokens = countPromptTokens(request.usage);
  // An automatic compaction follows the prompt, and a manual one precedes it.
  const promptTokens = last?.trigger === 'manual' ? Math.max(0, actualTokens - last.tokensAfter) : 0;
  return (first?.tokensBefore ?? actualTokens) - countPromptTokens(previous.usage) + promptTokens;
}

/** Returns the tokens of the previous step's baseline, `cached`, that the provider's cache would still hold. */
function countCachedTokens(
  { request: { usage, startedAt }, previous, events, compactions, isUndone, wasRenewed }: StepInterval,
  cached: Pick<Baseline, 'tokens' | 'longTokens'>,
  { model, fixedTokens }: BaselineOptions,
): number {
  if (!usage.cacheReported || previous.model !== model.ref || events.some(({ type }) => type === 'prefix'))
    return Math.min(usage.cacheRead, fixedTokens);
  const previousTokens = countPromptTokens(previous.usage);
  const hitTokens = cached.tokens - (model.cache ? Math.min(previous.usage.input, cached.tokens) : 0);
  const isRewritten = compactions.length > 0 || isUndone;
  const idleSeconds = (startedAt - previous.startedAt) / 1000;
  // A hit or a miss that no compaction or renewal explains would have occurred in the baseline too.
  if (idleSeconds < (model.cache?.seconds ?? Infinity))
    return isRewritten || isCacheHit(usage.cacheRead, previousTokens) ? hitTokens : usage.cacheRead;
  if (!isRewritten && !wasRenewed && usage.cacheRead >= previousTokens * MIN_FULL_HIT_RATIO) return hitTokens;
  return idleSeconds < (model.cache?.longSeconds ?? 0) ? cached.longTokens : 0;
}

/** Returns `usage` as it would be for a prompt of `tokens`, of which `cachedTokens` are cached. */
function buildBaselineUsage(
  usage: Usage,
  { tokens, longTokens }: Baseline,
  cachedTokens: number,
  { cache }: BaselineOptions['model'],
): Usage {
  const cacheRead = Math.min(cachedTokens, tokens);
  const writesCache = usage.cacheWrite + usage.cacheWriteLong > 0;
  const input = writesCache ? Math.min(usage.input, tokens - cacheRead) : tokens - cacheRead;
  const writtenTokens = tokens - cacheRead - input;
  const cacheWriteLong = cache?.longSeconds ? Math.min(writtenTokens, Math.max(0, longTokens - cacheRead)) : 0;
  const cacheWrite = writtenTokens - cacheWriteLong;
  return { ...usage, contextTokens: tokens, input, cacheRead, cacheWrite, cacheWriteLong };
}

/**
 * Returns the baseline of `request`, which follows event `parentId`, or `undefined` if it equals the actual request. It
 * continues from the previous step's stored baseline, so it reads only the events since that step.
 */
export function computeBaseline(
  log: ReadonlySessionLog,
  request: EventBody<'usage'>,
  parentId: number,
  options: BaselineOptions,
): Baseline | undefined {
  const { model, fixedTokens, thresholdTokens } = options;
  const { usage, purpose, cost } = request;
  if (cost === null || !model.prices || model.subscription || purpose === 'summary') return undefined;
  if (purpose === 'warm') return { tokens: 0, longTokens: 0, cost: 0 };
  const actualTokens = countPromptTokens(usage);
  const interval = actualTokens ? findStepInterval(log, request, parentId) : undefined;
  if (!interval) return undefined;
  const { previous, events, compactions, isUndone, wasRenewed } = interval;
  const isExtension = !compactions.length && !isUndone && !wasRenewed;
  if (!previous.baseline && !compactions.length && !wasRenewed) return undefined;
  if (compactions.some((compaction) => isSharedCompaction(compaction, interval, thresholdTokens))) return undefined;

  // Only differences are taken from list prices, so that a provider's reported cost does not count as a saving.
  const getListPrice = (priced: Usage): number => priceRequest({ ...priced, reportedCost: undefined }, model).cost ?? 0;
  const cached = previous.baseline ?? { tokens: countPromptTokens(previous.usage), longTokens: fixedTokens, cost: 0 };
  const refetches = listRefetches(log, events, cached.compactedThrough);
  const results = events.filter(({ type }) => type === 'tool_result' || type === 'user');
  if (isExtension && refetches.length && refetches.length === results.length) {
    // The baseline has one step less: its previous request receives this reply.
    return { ...cached, cost: getListPrice(usage) - getListPrice({ ...usage, output: previous.usage.output }) };
  }

  const refetchedChars = refetches.reduce((sum, { text }) => sum + text.length, 0);
  const refetchedTokens = Math.round((refetchedChars * actualTokens) / request.sentChars);
  const addedTokens = countAddedTokens(interval) - refetchedTokens;
  const tokens = Math.max(isUndone ? actualTokens : fixedTokens, cached.tokens + addedTokens);
  if (tokens === actualTokens && isExtension) return undefined;
  const uncompacted = { ...cached, tokens, cost: 0 };
  const isOverThreshold = tokens >= thresholdTokens && tokens > actualTokens;
  const baseline = isOverThreshold ? options.estimateCompaction?.(uncompacted) : uncompacted;
  if (!baseline) return undefined;

  // A trim keeps an earlier summary cached, and a summary only the prefix.
  const unchangedTokens = !isOverThreshold ? Infinity : baseline.cost ? fixedTokens : cached.longTokens;
  const cachedTokens = Math.min(countCachedTokens(interval, cached, options), unchangedTokens);
  const extraCost = getListPrice(buildBaselineUsage(usage, baseline, cachedTokens, model)) - getListPrice(usage);
  const avoidedSummaryCost = compactions.some(({ type }) => type === 'summary')
    ? events.reduce(
        (sum, event) =>
          sum + ((event.type === 'usage' && event.purpose === 'summary' && !event.agent && event.cost) || 0),
        0,
      )
    : 0;
  return { ...baseline, cost: baseline.cost + cost + extraCost - avoidedSummaryCost };
}
