import type { SessionEvent } from '../session/events';
import { countPromptTokens } from '../usage/price';

/** Measured on recorded coding sessions; the common figure of 4 underestimates their tokens by 30%. */
const DEFAULT_CHARS_PER_TOKEN = 2.8;
/**
 * A ratio outside this range indicates that the server truncates or extends the prompt, and is not used for
 * calibration. A small vocabulary, or Chinese text, needs more than one token per character.
 */
const PLAUSIBLE_CHARS_PER_TOKEN = { min: 0.5, max: 6 };

/** Counts tokens from what providers reported, and estimates only what was added since. */
export class TokenEstimate {
  /** Tokens in the last usage report that the sent text does not account for. Compaction cannot free them. */
  unattributedTokens = 0;
  private readonly charsPerToken = new Map<string, number>();
  private lastMeasurement: { tokens: number; chars: number } | undefined;
  private replyTokens: number | undefined;
  private lastReport: { tokens: number; sentChars: number } | undefined;
  private model = '';

  get measured(): boolean {
    return this.lastMeasurement !== undefined;
  }

  charsToTokens(chars: number): number {
    return Math.round(chars / this.ratio);
  }

  tokensToChars(tokens: number): number {
    return Math.round(tokens * this.ratio);
  }

  /** Estimates the token count of a context whose total length is `chars`. */
  estimateTotalTokens(chars: number): number {
    return this.lastMeasurement
      ? this.lastMeasurement.tokens + this.charsToTokens(chars - this.lastMeasurement.chars)
      : this.charsToTokens(chars);
  }

  recordUsage({ model, usage, sentChars, incomplete }: SessionEvent<'usage'>, contextChars: number): void {
    const tokens = countPromptTokens(usage);
    this.replyTokens = undefined;
    if (incomplete || !tokens) return;
    const { min, max } = PLAUSIBLE_CHARS_PER_TOKEN;
    const ratio = sentChars / tokens;
    // A token count that is constant while `sentChars` changes does not measure the text.
    const isConstant = tokens === this.lastReport?.tokens && sentChars !== this.lastReport.sentChars;
    const isPlausible = !isConstant && ratio >= min && ratio <= max;
    if (isPlausible) this.charsPerToken.set(model, ratio);
    this.unattributedTokens = isPlausible ? 0 : Math.max(0, tokens - this.charsToTokens(sentChars));
    this.lastReport = { tokens, sentChars };
    this.lastMeasurement = { tokens, chars: contextChars };
    this.replyTokens = usage.output;
  }

  /** Adds the reported output tokens of the last measured request, whose reply has `chars` characters. */
  addReply(chars: number): void {
    if (this.lastMeasurement && this.replyTokens)
      this.lastMeasurement = {
        tokens: this.lastMeasurement.tokens + this.replyTokens,
        chars: this.lastMeasurement.chars + chars,
      };
    this.replyTokens = undefined;
  }

  /** Discards the last usage report after the history or the model changed. Calibrated ratios are retained. */
  invalidateMeasurement(model = this.model): void {
    this.lastMeasurement = undefined;
    this.unattributedTokens = 0;
    this.model = model;
  }

  private get ratio(): number {
    return this.charsPerToken.get(this.model) ?? DEFAULT_CHARS_PER_TOKEN;
  }
}
