import { raceWithAbort } from '../../base/abort';
import { getErrorMessage, UserError } from '../../base/errors';
import { truncateToLine } from '../../base/text';
import type { Endpoint } from '../endpoint';
import { ProviderError } from '../errors';
import { getKeyAdvice } from '../failures';
import type { ServerConfig } from '../presets';
import { ServerProvider } from '../server-provider';
import type { ModelInfo, ProviderHost } from '../types';
import type { CloudSession, OpenCloudSession } from './types';

const PLATFORMS: Record<string, () => Promise<{ openSession: OpenCloudSession }>> = {
  bedrock: () => import('./bedrock'),
  vertex: () => import('./vertex'),
  foundry: () => import('./foundry'),
};

/** Exceeds the five minutes at which Google's client would refresh a token by itself, unseen by the redactor. */
const REFRESH_MARGIN_MS = 6 * 60_000;
/** Azure's error lists the failure of each of its credential sources. */
const MAX_QUOTED_CHARS = 300;

/** Claude on a cloud platform. Only `stream` and `warm` load the platform's SDK and resolve credentials. */
export class CloudProvider extends ServerProvider {
  private cached?: { configKey: string; session: Promise<CloudSession>; expiresAt: number };

  constructor(
    name: string,
    host: ProviderHost,
    resolveKey: (config: ServerConfig) => Promise<string | undefined>,
    private readonly onSecret: (secret: string) => void,
  ) {
    super(name, host, resolveKey);
  }

  /** The platforms have no model list at the Messages endpoint. */
  override listModels(): Promise<ModelInfo[]> {
    return this.listPickerModels();
  }

  protected override async authenticate<Result>(
    endpoint: Endpoint,
    signal: AbortSignal | undefined,
    run: () => Promise<Result>,
  ): Promise<Result> {
    const pendingSession = this.getSession(endpoint);
    try {
      endpoint.cloudSession = await (signal ? raceWithAbort(pendingSession, signal) : pendingSession);
      return await run();
    } catch (error) {
      // The next request rereads the credentials, which the user may have renewed meanwhile.
      const { status } = error as { status?: number };
      if (!endpoint.cloudSession || status === 401 || status === 403) this.cached = undefined;
      throw error;
    }
  }

  private getSession({ config, key }: Endpoint): Promise<CloudSession> {
    const configKey = JSON.stringify([config, key]);
    if (this.cached?.configKey === configKey && Date.now() < this.cached.expiresAt) return this.cached.session;
    const session = PLATFORMS[config.name]!()
      .then(({ openSession }) => openSession(config, key))
      .then(
        (opened) => {
          opened.secrets.forEach(this.onSecret);
          cached.expiresAt = (opened.expiresAt ?? Infinity) - REFRESH_MARGIN_MS;
          return opened;
        },
        (cause: unknown) => {
          if (cause instanceof UserError) throw cause;
          const reason = truncateToLine(getErrorMessage(cause), MAX_QUOTED_CHARS).replace(/\.$/, '');
          const message = `There are no valid credentials for ${config.label} (${reason}). ${getKeyAdvice(config)}`;
          throw new ProviderError('key', message, {}, { cause });
        },
      );
    const cached = { configKey, session, expiresAt: Infinity };
    this.cached = cached;
    return session;
  }
}
