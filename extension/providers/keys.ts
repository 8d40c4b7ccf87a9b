// Identifies provider keys and the environment variables that contain them.
import { PRESETS, type ServerConfig } from './presets';

export const PRESET_KEY_VARIABLES = [...PRESETS.values()].flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);

const CREDENTIAL_NAME = /(?:^|[-_])(?:(?:api)?key|token|secret|auth|authorization)$/i;

/** Returns the literal credentials in a provider's `baseUrl`, `headers` and `query`. */
export function findInlineKeys({ baseUrl, headers, query }: ServerConfig): string[] {
  const url = URL.parse(baseUrl);
  const named = [...(url?.searchParams ?? []), ...Object.entries({ ...headers, ...query })]
    .filter(([name, value]) => CREDENTIAL_NAME.test(name) && !value.includes('${apiKey}'))
    .map(([, value]) => value.replace(/^(Bearer|Basic) /i, ''));
  return url?.password ? [...named, url.password] : named;
}
