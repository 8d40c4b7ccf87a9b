import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../base/errors';
import { acquireLock } from '../../session/lock';
import { PRIVATE_DIRECTORY_OPTIONS, getStatePath } from '../../base/directories';
import { ProviderError } from '../errors';
import type { ProviderHost } from '../types';
import type { ChatGptSession } from './oauth';

const SESSION_SECRET_NAME = 'chatgpt.session';
/** A token is refreshed this long before it expires, so that it does not expire during a request. */
const REFRESH_MARGIN_MS = 3 * 60_000;
/** Exceeds the timeout of a token request. */
const LOCK_TIMEOUT_MS = 40_000;
const LOCK_POLL_MS = 100;

const isFresh = ({ expiresAt }: ChatGptSession): boolean => expiresAt - REFRESH_MARGIN_MS > Date.now();

/**
 * Serializes token refreshes across windows and sub-agents, since reusing a refresh token can invalidate the session.
 */
async function acquireRefreshLock(): Promise<() => void> {
  mkdirSync(getStatePath(), PRIVATE_DIRECTORY_OPTIONS);
  for (let waitedMs = 0; waitedMs < LOCK_TIMEOUT_MS; waitedMs += LOCK_POLL_MS) {
    try {
      return acquireLock(getStatePath('chatgpt.lock'));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      await sleep(LOCK_POLL_MS);
    }
  }
  throw new ProviderError(
    'unreachable',
    `Another window is renewing the ChatGPT sign-in. If none is, delete ${getStatePath('chatgpt.lock')}.`,
  );
}

/** The stored ChatGPT session, shared by all windows. Each refresh rotates the refresh token. */
export class ChatGptAccount {
  constructor(
    private readonly host: ProviderHost,
    private readonly onToken: (token: string) => void,
  ) {}

  async loadSession(): Promise<ChatGptSession | undefined> {
    const stored = await this.host.secrets.get(SESSION_SECRET_NAME);
    return stored ? (JSON.parse(stored) as ChatGptSession) : undefined;
  }

  async listTokens(): Promise<string[]> {
    const session = await this.loadSession();
    return session ? [session.accessToken, session.refreshToken] : [];
  }

  async getAccessToken(): Promise<string> {
    const session = await this.requireSession();
    const { accessToken, refreshToken } = isFresh(session) ? session : await this.refreshIfExpiring();
    [accessToken, refreshToken].forEach(this.onToken);
    return accessToken;
  }

  async signIn(signal: AbortSignal): Promise<void> {
    const { runSignInFlow } = await import('./oauth');
    await this.saveSession(await runSignInFlow(this.host, signal));
  }

  /** Deletes the stored tokens, then revokes the refresh token. Throws a `UserError` if only the revocation fails. */
  async signOut(): Promise<void> {
    // A renewal in progress would store new tokens after the deletion. A lock timeout must not prevent signing out.
    const release = await acquireRefreshLock().catch(() => undefined);
    let session: ChatGptSession | undefined;
    try {
      session = await this.loadSession().catch(() => undefined);
      await this.host.secrets.set(SESSION_SECRET_NAME, undefined);
    } finally {
      release?.();
    }
    if (session) await (await import('./oauth')).revokeSession(this.host, session);
  }

  private async saveSession(session: ChatGptSession): Promise<ChatGptSession> {
    await this.host.secrets.set(SESSION_SECRET_NAME, JSON.stringify(session));
    [session.accessToken, session.refreshToken].forEach(this.onToken);
    return session;
  }

  private async requireSession(): Promise<ChatGptSession> {
    const session = await this.loadSession();
    if (session) return session;
    throw new ProviderError('key', 'You are not signed in to ChatGPT. Run /login.');
  }

  private async refreshIfExpiring(): Promise<ChatGptSession> {
    const { refreshSession } = await import('./oauth');
    const release = await acquireRefreshLock();
    try {
      // The previous lock holder may have refreshed the session.
      const session = await this.requireSession();
      return isFresh(session) ? session : await this.saveSession(await refreshSession(this.host, session));
    } finally {
      release();
    }
  }
}
