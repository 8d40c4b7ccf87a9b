import type { ToolContext, UserAnswer, UserQuestion } from '../types';
import { getCallTimeoutSeconds } from './limits';

export type RequestContext = Pick<ToolContext, 'signal'> & Partial<Pick<ToolContext, 'askQuestion' | 'reportProgress'>>;

/** A request in flight. Its timeout restarts with each progress notification, and is suspended during a question. */
export class ActiveRequest {
  hasTimedOut = false;
  /** Derived for each request, because the SDK does not remove its abort listener. */
  readonly signal: AbortSignal;
  private readonly timeout = new AbortController();
  private readonly completion = new AbortController();
  private timer?: NodeJS.Timeout;
  private questionCount = 0;

  constructor(private readonly context: RequestContext) {
    this.signal = AbortSignal.any([context.signal, this.timeout.signal]);
    this.restartTimer();
  }

  reportProgress(text: string): void {
    this.restartTimer();
    this.context.reportProgress?.(text);
  }

  /** The question is withdrawn when `cancellation` aborts or the request ends. */
  async askQuestion(question: UserQuestion, cancellation: AbortSignal): Promise<UserAnswer> {
    this.questionCount++;
    this.restartTimer();
    try {
      const withdrawal = AbortSignal.any([cancellation, this.completion.signal]);
      return (await this.context.askQuestion?.(question, withdrawal)) ?? { type: 'skipped' };
    } finally {
      this.questionCount--;
      this.restartTimer();
    }
  }

  finish(): void {
    this.completion.abort();
    clearTimeout(this.timer);
  }

  private restartTimer(): void {
    clearTimeout(this.timer);
    if (this.questionCount || this.completion.signal.aborted) return;
    this.timer = setTimeout(() => {
      this.hasTimedOut = true;
      this.timeout.abort();
    }, getCallTimeoutSeconds() * 1000);
  }
}
