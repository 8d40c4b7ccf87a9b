import type { CacheBreakpoint, ModelRequest } from '../types';

/** OpenAI writes at most four breakpoints per request, including its implicit one at the end of the prompt. */
const MAX_EXPLICIT_BREAKPOINTS = 3;

/** The request's `cacheBreakpoints`, except one that the implicit breakpoint covers. */
export function selectExplicitBreakpoints({ cacheBreakpoints, messages }: ModelRequest): CacheBreakpoint[] {
  return cacheBreakpoints
    .filter(({ index, lifetime }) => index < messages.length - 1 || lifetime === 'long')
    .slice(0, MAX_EXPLICIT_BREAKPOINTS);
}

/** Explicit mode without breakpoints disables caching, so a one-off request pays no cache write surcharge. */
export function getCacheMode({ cacheBreakpoints }: ModelRequest): 'implicit' | 'explicit' {
  return cacheBreakpoints.length ? 'implicit' : 'explicit';
}

export function markLastPart<Part>(parts: Part[], mark: object): Part[] {
  return parts.with(-1, { ...parts.at(-1)!, ...mark });
}
