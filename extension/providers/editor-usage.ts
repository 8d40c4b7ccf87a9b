// Billing of the editor's language models.
import * as z from 'zod';
import type { Usage } from '../session/content';
import { getCatalogMetadata } from './catalog';
import { splitUsage } from './openai/usage';
import type { ModelInfo } from './types';

/** The MIME type of the data part in which Copilot reports a request's usage. */
export const USAGE_MIME_TYPE = 'usage';
/** Copilot's unit is a billionth of an AI credit, and a credit is a cent. */
const NANO_CREDITS_PER_USD = 1e11;

const count = z.number().nonnegative();
const usagePartSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  prompt_tokens_details: z
    .object({
      cached_tokens: count.nullish(),
      cache_creation_input_tokens: count.nullish(),
      anthropic_cache_creation: z.object({ ephemeral_1h_input_tokens: count.nullish() }).nullish(),
    })
    .nullish(),
  copilot_usage: z.object({ total_nano_aiu: count.nullish() }).nullish(),
});

/** Returns `undefined` if `data` is not a valid usage part, since any extension can send one. */
export function parseUsagePart(data: Uint8Array): Usage | undefined {
  try {
    const part = usagePartSchema.parse(JSON.parse(new TextDecoder().decode(data)));
    const nanoCredits = part.copilot_usage?.total_nano_aiu;
    const details = part.prompt_tokens_details;
    return {
      ...splitUsage(part.prompt_tokens, part.completion_tokens, {
        cached_tokens: details?.cached_tokens ?? undefined,
        cache_write_tokens: details?.cache_creation_input_tokens ?? undefined,
        cache_write_tokens_details: {
          ttl_12h_tokens: details?.anthropic_cache_creation?.ephemeral_1h_input_tokens ?? 0,
        },
      }),
      reportedCost: typeof nanoCredits === 'number' ? nanoCredits / NANO_CREDITS_PER_USD : undefined,
    };
  } catch {
    return undefined;
  }
}

/** The editor's API has no cache breakpoints, so the cache is treated as automatic, with the shorter lifetime. */
export function getEditorModelBilling(id: string, family: string): Pick<ModelInfo, 'prices' | 'cache'> {
  const { prices, cache } = getCatalogMetadata(id) ?? getCatalogMetadata(family) ?? {};
  return {
    prices,
    cache: cache && { seconds: cache.seconds, minTokens: cache.minTokens },
  };
}
