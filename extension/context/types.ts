import type { Message } from '../providers/types';
import type { FileView } from '../session/content';
import type { EventBody, SessionEvent } from '../session/events';

/** One message of the next request. */
export interface ContextItem {
  /** The event that produced this item. */
  event: SessionEvent;
  kind: 'summary' | 'record' | 'working-set' | 'instruction' | 'note' | 'user' | 'reply' | 'result';
  message: Message;
  /** The length in characters, including an allowance for framing and images. */
  chars: number;
  /** The original message with its images, while the model is text-only. */
  messageWithImages?: Message;
  trimmed?: boolean;
  /** The lines in a working set's result. Other results have theirs in `event`. */
  file?: FileView;
  /**
   * A fold or summary created or retained this item. Such items precede all others, and later folds leave them
   * unchanged.
   */
  isCompacted?: boolean;
}

export interface ContextLimits {
  window: number;
  windowKnown: boolean;
  /** The smaller of the window and the user's cap. */
  limit: number;
  /** The token count at which automatic compaction starts if `compactAt` is unset. */
  defaultThreshold: number;
  /** The token count at which automatic compaction starts. */
  threshold: number;
  /** The output ceiling that requests carry, if any. */
  outputCeiling?: number;
}

type CompactionBody = EventBody<'trim' | 'fold' | 'summary'>;

type WithoutMetrics<Body> = Body extends unknown
  ? Omit<Body, 'trigger' | 'tokensBefore' | 'tokensAfter' | 'rewriteCost' | 'savedPerStep'>
  : never;

/** A compaction event without its trigger, token counts and costs. */
export type CompactionDraft<Body extends CompactionBody = CompactionBody> = WithoutMetrics<Body>;
