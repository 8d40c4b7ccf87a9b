// "Sign in with ChatGPT": the OAuth authorization code flow with PKCE and a loopback redirect.
import { randomUUID } from 'node:crypto';
import * as oauth from 'oauth4webapi';
import { getErrorMessage, UserError } from '../../base/errors';
import { ProviderError } from '../errors';
import { httpFetch, isLoopback } from '../http';
import { withRedirectListener } from '../loopback';
import type { ProviderHost } from '../types';

/** Allows for entering a password and a second factor. */
const SIGN_IN_TIMEOUT_MS = 10 * 60_000;
const TOKEN_TIMEOUT_MS = 30_000;
/** For discovery and revocation together; the user waits for both. */
const REVOCATION_TIMEOUT_MS = 10_000;
/** Token lifetime assumed when the response has no `expires_in`. */
const DEFAULT_TOKEN_LIFETIME_SECONDS = 3600;

const ISSUER = 'https://auth.openai.com';
const RESOURCE = 'https://api.openai.com/v1';
const REGISTERING_CLIENT = 'dynamic_agent_client';
const PLAN_SCOPE = 'chatgpt.tokens.use.direct';
const CALLBACK_PATH = '/auth/callback';
const HOST_ID_SECRET = 'chatgpt.hostId';

export interface ChatGptSession {
  /** The OAuth client id issued to this installation at sign-in. */
  clientId: string;
  accessToken: string;
  refreshToken: string;
  expiresAt: number;
  email?: string;
}

function getAuthServer({ chatgptIssuer: issuer = ISSUER }: ProviderHost): oauth.AuthorizationServer {
  return { issuer, token_endpoint: `${issuer}/api/accounts/oauth/token` };
}

function createTokenOptions({ issuer }: oauth.AuthorizationServer): oauth.TokenEndpointRequestOptions {
  return {
    additionalParameters: { resource: RESOURCE },
    signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS),
    [oauth.customFetch]: httpFetch,
    [oauth.allowInsecureRequests]: isLoopback(new URL(issuer)),
  };
}

const computeExpiryTime = ({ expires_in = DEFAULT_TOKEN_LIFETIME_SECONDS }: oauth.TokenEndpointResponse): number =>
  Date.now() + expires_in * 1000;

function getFailureReason(error: unknown): string {
  const fromServer = error instanceof oauth.ResponseBodyError || error instanceof oauth.AuthorizationResponseError;
  return fromServer ? (error.error_description ?? error.error) : getErrorMessage(error);
}

async function getOrCreateHostId({ secrets }: ProviderHost): Promise<string> {
  const id = (await secrets.get(HOST_ID_SECRET)) ?? `urn:uuid:${randomUUID()}`;
  await secrets.set(HOST_ID_SECRET, id);
  return id;
}

export async function runSignInFlow(host: ProviderHost, signal: AbortSignal): Promise<ChatGptSession> {
  const server = getAuthServer(host);
  const [state, nonce, verifier] = [
    oauth.generateRandomState(),
    oauth.generateRandomNonce(),
    oauth.generateRandomCodeVerifier(),
  ];
  const timeout = AbortSignal.timeout(SIGN_IN_TIMEOUT_MS);
  try {
    const query = {
      client_id: REGISTERING_CLIENT,
      agent_name_hint: 'Longwick',
      ext_agent_host_id: await getOrCreateHostId(host),
      response_type: 'code',
      resource: RESOURCE,
      scope: `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`,
      state,
      nonce,
      code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    };
    const { answer: callbackParameters, redirectUri } = await withRedirectListener(
      { browser: host },
      async (port, visit) => {
        const redirectUri = `http://127.0.0.1:${port}${CALLBACK_PATH}`;
        const authorizationUrl = `${server.issuer}/api/accounts/authorize?${new URLSearchParams({ ...query, redirect_uri: redirectUri })}`;
        return { answer: await visit(authorizationUrl, state, AbortSignal.any([signal, timeout])), redirectUri };
      },
    );

    // The service registers a client during the sign-in, and its id comes back with the code.
    const client = { client_id: callbackParameters.get('client_id') ?? REGISTERING_CLIENT };
    const code = oauth.validateAuthResponse(server, client, callbackParameters, state);
    const response = await oauth.authorizationCodeGrantRequest(
      server,
      client,
      oauth.None(),
      code,
      redirectUri,
      verifier,
      createTokenOptions(server),
    );
    const tokens = await oauth.processAuthorizationCodeResponse(server, client, response, { expectedNonce: nonce });
    if (!tokens.refresh_token || tokens.scope?.split(' ').includes(PLAN_SCOPE) === false) {
      throw new Error('the account did not allow Longwick to use its plan, which takes Plus or Pro');
    }
    const email = oauth.getValidatedIdTokenClaims(tokens)?.email as string | undefined;
    return {
      clientId: client.client_id,
      accessToken: tokens.access_token,
      refreshToken: tokens.refresh_token,
      expiresAt: computeExpiryTime(tokens),
      email,
    };
  } catch (error) {
    signal.throwIfAborted();
    const reason = timeout.aborted ? 'no browser redirect arrived before the timeout' : getFailureReason(error);
    throw new UserError(
      'sign_in_failed',
      `Signing in to ChatGPT failed (${reason}). Try again, or use an OpenAI API key.`,
      { cause: error },
    );
  }
}

/**
 * Refreshes `session`. It takes no abort signal: once the request is sent, only its response has a valid refresh token.
 */
export async function refreshSession(host: ProviderHost, session: ChatGptSession): Promise<ChatGptSession> {
  const server = getAuthServer(host);
  const client = { client_id: session.clientId };
  let status = 0;
  try {
    const response = await oauth.refreshTokenGrantRequest(
      server,
      client,
      oauth.None(),
      session.refreshToken,
      createTokenOptions(server),
    );
    status = response.status;
    const tokens = await oauth.processRefreshTokenResponse(server, client, response);
    return {
      ...session,
      accessToken: tokens.access_token,
      refreshToken: tokens.refresh_token ?? session.refreshToken,
      expiresAt: computeExpiryTime(tokens),
    };
  } catch (error) {
    const reason = getFailureReason(error).replaceAll(session.refreshToken, '[token]');
    throw status === 400 || status === 401
      ? new ProviderError('key', `The ChatGPT sign-in has ended (${reason}). Sign in again with /login.`)
      : new ProviderError(
          'unreachable',
          `Cannot renew the ChatGPT sign-in (${reason}). Check the network and any proxy.`,
        );
  }
}

/** Revokes the refresh token of `session` (RFC 7009), if the issuer's metadata has a `revocation_endpoint`. */
export async function revokeSession(host: ProviderHost, session: ChatGptSession): Promise<void> {
  const server = getAuthServer(host);
  const options = {
    ...createTokenOptions(server),
    [oauth.customFetch]: httpFetch,
    additionalParameters: { token_type_hint: 'refresh_token' },
    signal: AbortSignal.timeout(REVOCATION_TIMEOUT_MS),
  };
  try {
    const issuer = new URL(server.issuer);
    const discovery = await oauth.discoveryRequest(issuer, options);
    if (discovery.status === 404) return await discovery.body?.cancel();
    const metadata = await oauth.processDiscoveryResponse(issuer, discovery);
    if (!metadata.revocation_endpoint) return;
    const client = { client_id: session.clientId };
    const response = await oauth.revocationRequest(metadata, client, oauth.None(), session.refreshToken, options);
    await oauth.processRevocationResponse(response);
  } catch (error) {
    const reason = getFailureReason(error).replaceAll(session.refreshToken, '[token]');
    throw new UserError(
      'revocation_failed',
      `You are signed out on this machine, but revoking the ChatGPT token failed (${reason}). Disconnect Longwick in ChatGPT's settings.`,
      { cause: error },
    );
  }
}
