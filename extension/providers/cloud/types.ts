import type { BaseAnthropic, ClientOptions } from '@anthropic-ai/sdk/client';
import type { ServerConfig } from '../presets';

export type CloudSdkOptions = Pick<
  ClientOptions,
  'maxRetries' | 'timeout' | 'logLevel' | 'fetch' | 'middleware' | 'openTelemetry' | 'streamIdleTimeout'
> & { baseURL: string };

/** Resolved credentials for one cloud platform. */
export interface CloudSession {
  /** The credentials' values, for redaction. */
  secrets: string[];
  /** In epoch milliseconds. Absent if they are valid until the server rejects them. */
  expiresAt?: number;
  /** Headers for a request to `modelId`, other than those that the SDK derives from the credentials. */
  getHeaders?(modelId: string): Record<string, string>;
  /** Optional request fields that the platform rejects for `modelId`. */
  listUnsupportedFields?(modelId: string): string[];
  createClient(options: CloudSdkOptions): BaseAnthropic;
}

/** Uses `key` if there is one. Otherwise runs the platform's credential chain, which may query a metadata server. */
export type OpenCloudSession = (config: ServerConfig, key: string | undefined) => Promise<CloudSession>;
