import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import {
  type Client,
  ProtocolError,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { getErrorCode, UserError } from '../../base/errors';
import { tryStat } from '../../base/file-system';
import { addLogSecrets, logger } from '../../base/logger';
import { truncateToLine } from '../../base/text';
import { httpFetch } from '../../providers/http';
import { type ClientContext, initializeClient, type NegotiationMode } from './client';
import { MAX_MESSAGE_BYTES } from './limits';
import { OAuthCredentials } from './oauth';
import type { ServerTarget } from './variables';

type LocalTarget = Extract<ServerTarget, { command: string }>;
type RemoteTarget = Extract<ServerTarget, { url: URL }>;
type HttpTransport = SSEClientTransport | StreamableHTTPClientTransport;

/** Characters kept from the end of a server's standard error, which usually explains an exit. */
const MAX_STDERR_CHARS = 600;
/** HTTP statuses with which an SSE-only server responds to the first POST. */
const SSE_FALLBACK_STATUSES = [400, 404, 405];
const MESSAGE_TOO_LARGE_REASON = `it sent a message of over ${MAX_MESSAGE_BYTES / 1e6} MB. Request less data.`;
const MAX_LOG_LINE_CHARS = 10_000;
/** Variables and headers whose values a server may print and the log must not hold. Shorter values are switches. */
const CREDENTIAL_NAME = /key|token|secret|passw|authorization/i;
const MIN_CREDENTIAL_CHARS = 8;

export interface ConnectedClient {
  client: Client;
  /** The reason why the connection closed, as a clause for an error message. */
  getCloseReason(): string;
}

export function logServerOutput(server: string, line: string): void {
  logger.info('MCP server output', { server, line: line.slice(0, MAX_LOG_LINE_CHARS) });
}

function listCredentials(target: ServerTarget): string[] {
  return Object.entries(
    'url' in target ? { ...target.headers, clientSecret: target.oauth?.clientSecret ?? '' } : target.env,
  )
    .filter(([name]) => CREDENTIAL_NAME.test(name))
    .map(([, value]) => value.replace(/^Bearer /i, ''))
    .filter((value) => value.length >= MIN_CREDENTIAL_CHARS);
}

/**
 * Starts with `initialize`, and probes for a later revision only if the server rejects it. The probe needs a second
 * process, because some older servers exit or hang on an unknown request, and that would double every start-up time.
 */
async function connectLocal(
  target: LocalTarget,
  context: ClientContext,
  mode: NegotiationMode = 'legacy',
): Promise<ConnectedClient> {
  const transport = new StdioClientTransport({ ...target, stderr: 'pipe', maxBufferSize: MAX_MESSAGE_BYTES });
  let stderr = '';
  let overflowed = false;
  transport.stderr?.on('data', (chunk) => (stderr = `${stderr}${chunk}`.slice(-MAX_STDERR_CHARS * 4)));
  createInterface({ input: transport.stderr as Readable }).on('line', (line) => logServerOutput(context.server, line));
  transport.onerror = ({ message }) => (overflowed ||= message.includes('exceeded maximum size'));
  const getCloseReason = (): string => {
    // Omits the stack frames and version that Node prints after the error message.
    const lines = stderr.split('\n').filter((line) => !/^\s+at |^Node\.js v/.test(line));
    const output = truncateToLine(lines.join(' ').slice(-MAX_STDERR_CHARS), MAX_STDERR_CHARS);
    return overflowed ? MESSAGE_TOO_LARGE_REASON : `it exited${output ? `, saying: ${output}` : '.'}`;
  };
  // A server such as `filesystem` would replace the directories that the user chose in `args` with the roots.
  const withholdsRoots = target.args.some(
    (argument) => argument && tryStat(resolve(target.cwd, argument))?.isDirectory(),
  );
  try {
    return { client: await initializeClient(transport, { ...context, withholdsRoots }, mode), getCloseReason };
  } catch (error) {
    if (mode === 'legacy' && error instanceof ProtocolError) return connectLocal(target, context, 'auto');
    if (getErrorCode(error) === 'ENOENT')
      throw new UserError(
        'mcp_program_not_found',
        `the program "${target.command}" was not found. Install it, or give its full path.`,
        { cause: error },
      );
    throw /Connection closed|Not connected/.test(String(error))
      ? new UserError('mcp_connection_closed', getCloseReason(), { cause: error })
      : error;
  }
}

/** A `fetch` that fails a response over `MAX_MESSAGE_BYTES`. In an event stream the limit applies to each event. */
function createSizeLimitedFetch(onOverflow: () => void): typeof fetch {
  return async (url, init) => {
    const response = await httpFetch(url, init);
    if (!response.ok || !response.body) return response;
    const isStream = response.headers.get('content-type')?.includes('event-stream');
    let bytes = 0;
    const limit = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        const endsEvent = isStream && ['\n\n', '\n\r\n'].some((gap) => Buffer.from(chunk).includes(gap));
        bytes = endsEvent ? 0 : bytes + chunk.length;
        if (bytes <= MAX_MESSAGE_BYTES) return stream.enqueue(chunk);
        onOverflow();
        stream.error(new UserError('mcp_message_too_large', MESSAGE_TOO_LARGE_REASON));
      },
    });
    return new Response(response.body.pipeThrough(limit), response);
  };
}

export function getHttpStatus(error: unknown): number | undefined {
  if (error instanceof UnauthorizedError) return 401;
  if (error instanceof SdkHttpError) return error.status;
  return error instanceof SseError ? error.code : undefined;
}

async function connectRemote(
  target: RemoteTarget,
  context: ClientContext,
  mode: NegotiationMode,
): Promise<ConnectedClient> {
  const { host, signal } = context;
  const { url, headers, type } = target;
  const credentials = new OAuthCredentials(host.secrets, url, target.oauth);
  const hasAuthorizationHeader = new Headers(headers).has('authorization');
  let closeReason = 'the connection ended.';

  const createTransport = (withOAuth: boolean): HttpTransport => {
    const fetch = createSizeLimitedFetch(() => {
      closeReason = MESSAGE_TOO_LARGE_REASON;
      void transport.close();
    });
    const options = { fetch, requestInit: { headers }, authProvider: withOAuth ? credentials : undefined };
    const transport =
      type === 'sse' ? new SSEClientTransport(url, options) : new StreamableHTTPClientTransport(url, options);
    return transport;
  };
  const connectTransport = async (transport: HttpTransport): Promise<ConnectedClient> => ({
    client: await initializeClient(transport, context, mode),
    getCloseReason: () => closeReason,
  });

  try {
    return await connectTransport(
      createTransport(!hasAuthorizationHeader && (await credentials.tokens()) !== undefined),
    );
  } catch (error) {
    const status = getHttpStatus(error);
    if (!type && SSE_FALLBACK_STATUSES.includes(status ?? 0))
      return connectRemote({ ...target, type: 'sse' }, context, 'legacy');
    // Some older servers answer the probe with a 5xx status or an invalid body.
    if (mode === 'auto' && status !== 401 && !(error instanceof UserError))
      return connectRemote(target, context, 'legacy');
    if (status !== 401) throw error;
    if (hasAuthorizationHeader)
      throw new UserError('mcp_unauthorized', 'it refused the Authorization header (HTTP 401). Check the key in it.', {
        cause: error,
      });
  }

  const unauthorizedTransport = createTransport(true);
  const triggerAuthorization = (): Promise<void> =>
    connectTransport(unauthorizedTransport).then(
      ({ client }) => client.close(),
      (error) => (error instanceof UnauthorizedError ? undefined : Promise.reject(error)),
    );
  await unauthorizedTransport.finishAuth(await credentials.signIn(triggerAuthorization, host, signal));
  return connectTransport(createTransport(true)).catch((error: unknown) => {
    if (mode === 'legacy' || error instanceof UserError || getHttpStatus(error) === 401) throw error;
    return connectRemote(target, context, 'legacy');
  });
}

/** Starts or connects to `target`, with an OAuth sign-in if it requires one. */
export function connectToServer(target: ServerTarget, context: ClientContext): Promise<ConnectedClient> {
  addLogSecrets(listCredentials(target));
  return 'url' in target
    ? connectRemote(target, context, target.type === 'sse' ? 'legacy' : 'auto')
    : connectLocal(target, context);
}
