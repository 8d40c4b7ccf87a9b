import { randomUUID } from 'node:crypto';
import type {
  OAuthClientInformationMixed,
  OAuthClientMetadata,
  OAuthClientProvider,
  OAuthDiscoveryState,
  OAuthTokens,
} from '@modelcontextprotocol/client';
import { UserError } from '../../base/errors';
import { logger } from '../../base/logger';
import { parseHttpUrl } from '../../base/urls';
import { withRedirectListener } from '../../providers/loopback';
import type { Browser } from '../../providers/types';
import type { SecretStore } from '../../settings/schema';

/** Allows for entering a password and a second factor. */
const SIGN_IN_TIMEOUT_MS = 180_000;
const CALLBACK_PATH = '/callback';

export interface OAuthOptions {
  clientId?: string;
  clientSecret?: string;
  callbackPort?: number;
  scope?: string;
}

interface StoredCredentials {
  client?: OAuthClientInformationMixed;
  tokens?: OAuthTokens;
}

/** One server's OAuth client registration and tokens, in the secret store under its URL. */
export class OAuthCredentials implements OAuthClientProvider {
  /** Replaced at sign-in. The initial value only selects the SDK's authorization code flow. */
  redirectUrl = `http://127.0.0.1${CALLBACK_PATH}`;
  /** Without it, the SDK prints to the console. */
  readonly sdkLogger = { warn: (message: unknown): void => logger.info('MCP sign-in', { message: String(message) }) };
  /** The URL from the SDK's latest `redirectToAuthorization` call. */
  private authorizationUrl?: URL;
  private discovery?: OAuthDiscoveryState;
  private verifier = '';
  private nonce = '';
  private readonly key: string;

  constructor(
    private readonly secrets: SecretStore,
    url: URL,
    private readonly options: OAuthOptions = {},
  ) {
    this.key = `mcp-oauth:${url.origin}${url.pathname}`;
  }

  get clientMetadata(): OAuthClientMetadata {
    return {
      client_name: 'Longwick',
      redirect_uris: [this.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
      // An OpenID Connect server rejects a loopback redirect URL for the default type, `web`.
      application_type: 'native',
      scope: this.options.scope,
    };
  }

  state(): string {
    return (this.nonce = randomUUID());
  }

  async clientInformation(): Promise<OAuthClientInformationMixed | undefined> {
    const { clientId, clientSecret } = this.options;
    const { client = clientId ? { client_id: clientId } : undefined } = await this.loadCredentials();
    return client && client.client_id === clientId ? { ...client, client_secret: clientSecret } : client;
  }

  saveClientInformation(client: OAuthClientInformationMixed): Promise<void> {
    return this.saveCredentials({ client });
  }

  /** The SDK checks that the authorization code is redeemed at the issuer that the sign-in started with. */
  saveDiscoveryState(discovery: OAuthDiscoveryState): void {
    this.discovery = discovery;
  }

  discoveryState(): OAuthDiscoveryState | undefined {
    return this.discovery;
  }

  async tokens(): Promise<OAuthTokens | undefined> {
    return (await this.loadCredentials()).tokens;
  }

  saveTokens(tokens: OAuthTokens): Promise<void> {
    return this.saveCredentials({ tokens });
  }

  async invalidateCredentials(scope: string): Promise<void> {
    if (scope === 'all') await this.secrets.set(this.key, undefined);
    if (scope === 'client') await this.saveCredentials({ client: undefined });
    if (scope === 'all' || scope === 'discovery') this.discovery = undefined;
    if (scope === 'tokens') await this.saveCredentials({ tokens: undefined });
  }

  redirectToAuthorization(url: URL): void {
    this.authorizationUrl = url;
  }

  saveCodeVerifier(verifier: string): void {
    this.verifier = verifier;
  }

  codeVerifier(): string {
    return this.verifier;
  }

  /**
   * Opens the browser and returns the query of the loopback redirect, with `code` and `iss`. `triggerAuthorization` sends a
   * request that gets a 401, from which the SDK discovers the authorization URL.
   */
  signIn(triggerAuthorization: () => Promise<void>, browser: Browser, signal: AbortSignal): Promise<URLSearchParams> {
    const { callbackPort } = this.options;
    return withRedirectListener({ browser, port: callbackPort }, async (port, visit) => {
      // A manually registered client with a fixed `callbackPort` has `localhost` in its redirect URL.
      this.redirectUrl = `http://${callbackPort ? 'localhost' : '127.0.0.1'}:${port}${CALLBACK_PATH}`;
      // An earlier client registration has a different port in its redirect URL.
      await this.invalidateCredentials('all');
      await triggerAuthorization();
      const page = parseHttpUrl(this.authorizationUrl?.href ?? '');
      if (!page) throw new UserError('sign_in_failed', 'it requires a sign-in, but gave no http(s) authorization URL.');

      // The SDK prefers the server's advertised scopes to the configured ones.
      if (this.options.scope) page.searchParams.set('scope', this.options.scope);
      const timeout = AbortSignal.timeout(SIGN_IN_TIMEOUT_MS);
      const query = await visit(page.href, this.nonce, AbortSignal.any([signal, timeout])).catch((error) => {
        throw timeout.aborted
          ? new UserError('sign_in_timeout', `the sign-in took over ${SIGN_IN_TIMEOUT_MS / 60_000} minutes.`, {
              cause: error,
            })
          : error;
      });
      if (!query.get('code'))
        throw new UserError(
          'sign_in_failed',
          `the sign-in was refused (${query.get('error_description') ?? query.get('error')}).`,
        );
      return query;
    });
  }

  private async loadCredentials(): Promise<StoredCredentials> {
    return JSON.parse((await this.secrets.get(this.key)) ?? '{}') as StoredCredentials;
  }

  private async saveCredentials(change: StoredCredentials): Promise<void> {
    await this.secrets.set(this.key, JSON.stringify({ ...(await this.loadCredentials()), ...change }));
  }
}
