import { UserError } from '../base/errors';

/**
 * Failure categories shared by all APIs. `spent`: a spending cap or quota is exhausted, so a retry cannot succeed.
 * `broken`: the stream was interrupted or empty. `rejected`: any other invalid request.
 */
export type FailureKind =
  | 'key'
  | 'model'
  | 'unreachable'
  | 'rate_limit'
  | 'overloaded'
  | 'broken'
  | 'spent'
  | 'overflow'
  | 'stale_thinking'
  | 'rejected';

const RETRYABLE_KINDS: FailureKind[] = ['unreachable', 'rate_limit', 'overloaded', 'broken'];

interface FailureDetails {
  retryAfterMs?: number;
  /** When an exhausted limit resets, in epoch milliseconds. */
  resetsAt?: number;
  /** `window` and `promptTokens` are parsed from an overflow error. */
  window?: number;
  promptTokens?: number;
  needsWorkspaceId?: boolean;
  requestId?: string;
}

export class ProviderError extends UserError {
  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly details: FailureDetails = {},
    options?: ErrorOptions,
  ) {
    super(`provider_${kind}`, message, options);
  }

  get retryable(): boolean {
    return RETRYABLE_KINDS.includes(this.kind);
  }
}
