import { UserError } from '../base/errors';
import type { ModelInfo } from '../providers/types';
import type { SessionLog } from '../session/log';
import type { Settings } from '../settings/schema';
import { parseAmount } from '../settings/values';
import { countChars } from './items';
import type { RequestContext } from './conversation';
import type { ContextLimits } from './types';

const UNKNOWN_WINDOW_TOKENS = 102_400;
const RESERVE = { ratio: 0.2, maxTokens: 100_000 };
/** A summary of a long session takes about 3,000 tokens; the remainder is for thinking. */
const SUMMARY_OUTPUT_TOKENS = { min: 1000, max: 12_000 };
/** The message budget in the smallest windows: enough for the user's rules and the task. */
const MIN_MESSAGE_TOKENS = 1000;
/** About the free capacity of a 16k window. A low `compactAt` does not shrink the tail more than that window does. */
const MIN_FREE_TOKENS = 10_000;

const findMinNonZero = (...values: (number | undefined)[]): number =>
  Math.min(...values.map((value) => value || Infinity));

function parseWindowOverride(settings: Settings, text: string | undefined): number {
  if (!text) return settings.contextWindow;
  const tokens = Math.round(parseAmount(text) ?? 0);
  if (!tokens)
    throw new UserError(
      'invalid_setting',
      `LONGWICK_CONTEXT_WINDOW is "${text}". Set it to a number of tokens, such as 128000, or unset it.`,
    );
  return tokens;
}

export function getObservedContextWindow(log: SessionLog, model: string): number | undefined {
  return log.getEventsByType('window').findLast((event) => event.model === model)?.tokens;
}

export function computeContextLimits(
  model: ModelInfo | undefined,
  settings: Settings,
  observedWindow?: number,
  override?: string,
): ContextLimits {
  const knownWindow = findMinNonZero(model?.window, observedWindow, parseWindowOverride(settings, override));
  const window = knownWindow === Infinity ? UNKNOWN_WINDOW_TOKENS : knownWindow;
  const limit = findMinNonZero(window, settings.autoCompactWindow);
  const outputCeiling = settings.maxOutputTokens || model?.defaultMaxOutput;
  // If `totalWindow` exceeds `window`, the output ceiling uses that extra capacity first.
  const total = window === model?.window ? (model.totalWindow ?? window) : window;
  const defaultThreshold = Math.round(
    findMinNonZero(
      limit - Math.min(limit * RESERVE.ratio, RESERVE.maxTokens),
      outputCeiling && total - Math.min(outputCeiling, window / 2),
    ),
  );
  const threshold = findMinNonZero(defaultThreshold, settings.compactAt);
  return { window, windowKnown: knownWindow !== Infinity, limit, defaultThreshold, threshold, outputCeiling };
}

export interface TokenBudgets {
  /** The tail has at least `tail` tokens, and up to `maxTail` to include ten steps. */
  tail: number;
  maxTail: number;
  /** When the records exceed this, a summary replaces them. */
  records: number;
  /** The budget for the user's messages that a summary carries verbatim. */
  messages: number;
  summaryOutput: number;
}

/**
 * In a small window the budgets scale down together, so that they fit under the threshold beside the prefix and
 * instructions.
 */
export function computeTokenBudgets({ conversation, limits, settings }: RequestContext): TokenBudgets {
  const instructions = conversation.charsToTokens(
    countChars(conversation.items.filter(({ kind }) => kind === 'instruction')),
  );
  const retainedTokens = conversation.fixedTokens + instructions;
  const freeTokens = Math.max(0, limits.defaultThreshold - retainedTokens);
  const tailCapacityTokens = Math.max(
    limits.threshold - retainedTokens - conversation.estimate.unattributedTokens,
    Math.min(freeTokens, MIN_FREE_TOKENS),
  );
  const tenth = limits.limit / 10;
  const { min, max } = SUMMARY_OUTPUT_TOKENS;
  return {
    tail: Math.min(settings.keepRecentTokens, tailCapacityTokens * 0.3),
    maxTail: Math.min(2 * settings.keepRecentTokens, tailCapacityTokens * 0.45),
    records: Math.min(60_000, limits.limit / 4),
    messages: Math.min(tenth, Math.max(freeTokens / 4, MIN_MESSAGE_TOKENS)),
    summaryOutput: Math.floor(
      findMinNonZero(Math.max(freeTokens / 5, Math.min(min, tenth)), max, limits.outputCeiling),
    ),
  };
}
