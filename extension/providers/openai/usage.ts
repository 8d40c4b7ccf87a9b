import type { Usage } from '../../session/content';

export interface CacheCounts {
  cached_tokens?: number;
  cache_write_tokens?: number;
  cache_write_tokens_details?: { ttl_12h_tokens: number };
}

/** Converts OpenAI's counts, in which `promptTokens` includes cache reads and writes, to disjoint ones. */
export function splitUsage(promptTokens: number, output: number, cache: CacheCounts | null | undefined): Usage {
  const cacheRead = cache?.cached_tokens ?? 0;
  const cacheWriteTokens = cache?.cache_write_tokens ?? 0;
  const cacheWriteLong = cache?.cache_write_tokens_details?.ttl_12h_tokens ?? 0;
  return {
    input: Math.max(0, promptTokens - cacheRead - cacheWriteTokens),
    cacheRead,
    cacheWrite: cacheWriteTokens - cacheWriteLong,
    cacheWriteLong,
    output,
    cacheReported: typeof cache?.cached_tokens === 'number',
  };
}
