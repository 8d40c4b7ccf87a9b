import { formatPlural } from '../protocol/format';
import type { Usage } from '../session/content';
import type { Endpoint } from './endpoint';
import type { ModelRequest, Reply, StreamEvent } from './types';

export type OnEvent = (event: StreamEvent) => void;

/** Client for one API. Throws its SDK's errors, which `toProviderError` converts. */
export interface Adapter {
  stream(endpoint: Endpoint, request: ModelRequest, signal: AbortSignal, onEvent: OnEvent): Promise<Reply>;
  warm?(endpoint: Endpoint, request: ModelRequest, signal: AbortSignal): Promise<Usage>;
}

export const INCOMPLETE_STREAM_MESSAGE = 'the stream ended before its final event';

export function formatCacheDiagnosis(reason: string, missedTokens: number): string {
  return `${reason} (${formatPlural(missedTokens, 'token')} missed)`;
}
