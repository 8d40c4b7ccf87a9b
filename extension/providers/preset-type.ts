import type { ProviderSettings } from '../settings/schema';
import type { Vendor } from './catalog';

export interface Preset {
  label: string;
  /** A `cloud` provider runs its platform's credential chain if it has no key. */
  kind: 'key' | 'local' | 'sign-in' | 'cloud';
  api: NonNullable<ProviderSettings['api']>;
  baseUrl: string;
  baseUrlEnv?: string;
  apiKeyEnv?: string;
  /** The catalog section of the vendor whose own API this is. */
  vendor?: Vendor;
  defaultModel?: string;
  smallModel?: string;
  /** Replaces `smallModel` where it depends on the id of the model in use. */
  getSmallModel?(id: string): string | undefined;
  /** The ids to offer for a platform that cannot list its models. */
  listIds?(): string[];
  /** The multiple of the catalog's prices that the platform charges. */
  getPriceFactor?(id: string, region: string | undefined): number;
  /** Derives the default base URL from the settings and the environment. It is empty if they do not determine one. */
  resolveLocation?(configured: ProviderSettings): { baseUrl: string; region?: string; project?: string };
  /** The remedy for an empty base URL. */
  locationAdvice?: string;
  /** The remedy for missing or rejected credentials. */
  credentialAdvice?: string;
  /** Variables of the credential chain. `related` ones are not secret, but are invalid without the `secret` ones. */
  credentialVariables?: { secret: string[]; related: string[] };
  lacksCacheDiagnostics?: boolean;
}
