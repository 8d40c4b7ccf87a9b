import type { Settings } from '../settings/schema';

export const READ_BACK_LINES = 1000;
export const READ_BACK_CHARS = 50_000;

/** Context limit, in tokens, at and above which the configured sizes apply unchanged. */
const MIN_UNSCALED_LIMIT_TOKENS = 100_000;
/** Maximum characters per token of a smaller limit. At 2.8 characters per token, 0.5 fills 18% of the window. */
const CHARS_PER_TOKEN_OF_LIMIT = { readBack: 0.5, threshold: 0.25, truncated: 0.2, preview: 0.0625 };

/** All in characters. */
export type OutputSizes = Record<keyof typeof CHARS_PER_TOKEN_OF_LIMIT, number>;

export function getOutputSizes({ settings, limit }: { settings: Settings; limit: number }): OutputSizes {
  const scaleSize = (size: keyof OutputSizes, chars: number): number =>
    limit >= MIN_UNSCALED_LIMIT_TOKENS ? chars : Math.min(chars, Math.ceil(limit * CHARS_PER_TOKEN_OF_LIMIT[size]));
  return {
    readBack: scaleSize('readBack', READ_BACK_CHARS),
    threshold: scaleSize('threshold', settings['toolOutput.threshold']),
    truncated: scaleSize('truncated', settings['toolOutput.maxChars']),
    preview: scaleSize('preview', settings['toolOutput.previewChars']),
  };
}
