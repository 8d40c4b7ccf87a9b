// Creates the protocol client for one transport, and performs its handshake.
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client, type ElicitRequestParams, type ElicitResult, type Transport } from '@modelcontextprotocol/client';
import { version } from '../../../package.json';
import { UserError } from '../../base/errors';
import { logger } from '../../base/logger';
import type { McpHost } from './host';
import { getStartTimeoutSeconds } from './limits';

export interface ClientContext {
  server: string;
  host: McpHost;
  /** Aborts the connection attempt. */
  signal: AbortSignal;
  withholdsRoots?: boolean;
  onListChanged(): void;
  /** `signal` aborts if the server cancels its request. */
  elicitInput(request: ElicitRequestParams, signal: AbortSignal): Promise<ElicitResult>;
}

/** `auto` probes for revision 2026-07-28 or later. `legacy` sends only the `initialize` request of earlier revisions. */
export type NegotiationMode = 'auto' | 'legacy';

function createClient(context: ClientContext, mode: NegotiationMode): Client {
  const { server, host, withholdsRoots, onListChanged, elicitInput } = context;
  const listener = { autoRefresh: false, debounceMs: 0, onChanged: onListChanged };
  const logDiagnostic = (message: unknown): void => logger.info('MCP client', { server, message: String(message) });
  const client = new Client(
    { name: 'longwick', version },
    {
      versionNegotiation: { mode },
      capabilities: { ...(!withholdsRoots && { roots: {} }), elicitation: { form: {}, url: {} } },
      listChanged: { tools: listener, prompts: listener, resources: listener },
      logger: { warn: logDiagnostic },
    },
  );
  if (!withholdsRoots)
    client.setRequestHandler('roots/list', () => ({
      roots: host.workspace.folders.map((path) => ({ uri: pathToFileURL(path).href, name: basename(path) })),
    }));
  client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) => elicitInput(params, mcpReq.signal));
  return client;
}

export async function initializeClient(
  transport: Transport,
  context: ClientContext,
  mode: NegotiationMode,
): Promise<Client> {
  const { signal } = context;
  signal.throwIfAborted();
  const client = createClient(context, mode);
  const timeoutMessage = `it did not answer within ${getStartTimeoutSeconds()} seconds. Set LONGWICK_MCP_START_SECONDS to raise the timeout.`;
  let rejectWithTimeout = (): void => {};
  let timer: NodeJS.Timeout | undefined;
  try {
    // The SDK's timeout does not cover a stream that opens and then sends no data.
    await new Promise((resolve, reject) => {
      rejectWithTimeout = () => reject(new UserError('mcp_start_timeout', timeoutMessage));
      timer = setTimeout(rejectWithTimeout, getStartTimeoutSeconds() * 1000);
      signal.addEventListener('abort', rejectWithTimeout);
      client.connect(transport, { timeout: getStartTimeoutSeconds() * 2000 }).then(resolve, reject);
    });
    return client;
  } catch (error) {
    // During the probe, the client does not own the transport yet.
    await transport.close();
    throw error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', rejectWithTimeout);
  }
}
