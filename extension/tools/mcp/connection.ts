import {
  type Client,
  type ElicitRequestParams,
  type ElicitResult,
  type GetPromptResult,
  type Prompt,
  ProtocolError,
  type ReadResourceResult,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  type Tool,
} from '@modelcontextprotocol/client';
import { getErrorMessage, UserError } from '../../base/errors';
import { logger } from '../../base/logger';
import type { Redactor } from '../../base/redaction';
import { sliceText, truncateToLine } from '../../base/text';
import type { ServerDefinition } from './config';
import { ActiveRequest, type RequestContext } from './active-request';
import { answerElicitation } from './elicitation';
import { connectToServer, type ConnectedClient, getHttpStatus, logServerOutput } from './connect';
import { getCallTimeoutSeconds, getStartTimeoutSeconds, MAX_INSTRUCTION_CHARS } from './limits';
import { listPrompts, listResources, listTools, type ServerResource, type ServerTool } from './lists';
import { toolResultSchema, type ServerToolResult } from './result';
import type { McpHost } from './host';
import { deleteStoredInputs, resolveTarget } from './variables';
import { raceWithAbort } from '../../base/abort';

/** Truncates error text, which may be a whole HTML page. */
const MAX_REASON_CHARS = 800;
/** Disables the SDK's timeout in favour of `ActiveRequest`'s. */
const MAX_TIMER_MS = 2 ** 31 - 1;

function getFailureReason(error: unknown): string {
  // A failed `fetch` has its reason in `cause`. A `UserError` has it in its own message.
  const cause = error instanceof UserError ? undefined : (error as Error).cause;
  const httpStatus = getHttpStatus(error) ?? 0;
  const status = httpStatus >= 400 ? `HTTP ${httpStatus}. ` : '';
  const reason = truncateToLine(
    `${status}${(cause && getErrorMessage(cause)) || getErrorMessage(error)}`,
    MAX_REASON_CHARS,
  );
  return /[.!?…]$/.test(reason) ? reason : `${reason}.`;
}

/**
 * The connection to one server. Its lists persist after a crash, which keeps the prompt prefix stable; the next call
 * restarts it.
 */
export class McpConnection {
  tools: ServerTool[] = [];
  prompts: Prompt[] = [];
  hasResources = false;
  /** Truncated to `MAX_INSTRUCTION_CHARS`. */
  instructions = '';
  protocolVersion?: string;
  private resources?: ServerResource[];
  private readonly activeRequests = new Set<ActiveRequest>();
  /** Forms are shown one at a time, so that their fields do not interleave. */
  private lastElicitation: Promise<unknown> = Promise.resolve();
  private areListsCurrent = false;
  private link?: Promise<ConnectedClient>;
  private readonly closing = new AbortController();

  constructor(
    private readonly definition: ServerDefinition,
    private readonly host: McpHost,
    private readonly redactor: Redactor,
  ) {}

  get name(): string {
    return this.definition.name;
  }

  /** Whether the server is a child process, which can change the workspace's files. */
  get isLocal(): boolean {
    return 'command' in this.definition.launch;
  }

  /** Fetches the tool and prompt lists, on first use and after a `list_changed` notification. */
  async refreshLists(): Promise<void> {
    if (this.areListsCurrent) return;
    try {
      const { client } = await this.ensureConnected();
      this.areListsCurrent = true;
      const { tools, prompts, resources } = client.getServerCapabilities() ?? {};
      const instructions = client.getInstructions()?.trim() ?? '';
      this.instructions =
        instructions.length > MAX_INSTRUCTION_CHARS
          ? `${sliceText(instructions, 0, MAX_INSTRUCTION_CHARS)}…`
          : instructions;
      this.hasResources = Boolean(resources);
      this.protocolVersion = client.getNegotiatedProtocolVersion();
      const source = { server: this.name, client, options: { timeout: getStartTimeoutSeconds() * 1000 } };
      if (tools) this.tools = await listTools(source);
      if (prompts) this.prompts = await listPrompts(source);
      logger.info('MCP server listed', { server: this.name, tools: this.tools.length, prompts: this.prompts.length });
    } catch (error) {
      throw new UserError('mcp_start_failed', getFailureReason(error), { cause: error });
    }
  }

  callTool(
    { name, inputSchema }: ServerTool,
    input: Record<string, unknown>,
    context: RequestContext,
  ): Promise<ServerToolResult> {
    const params = { name, arguments: input };
    return this.sendRequest<ServerToolResult>(context, (client, options) =>
      // From revision 2026-07-28, `callTool` copies the arguments marked `x-mcp-header` to HTTP headers.
      client.getProtocolEra() === 'modern'
        ? client.callTool(params, { ...options, toolDefinition: { name, inputSchema } as Tool })
        : client.request({ method: 'tools/call', params }, toolResultSchema, options),
    );
  }

  /** The list from the latest `listResources`, unless the server has changed it since. */
  get cachedResources(): ServerResource[] | undefined {
    return this.resources;
  }

  async listResources(context: RequestContext): Promise<ServerResource[]> {
    return (this.resources = await this.sendRequest(context, (client, options) =>
      listResources({ server: this.name, client, options }),
    ));
  }

  readResource(uri: string, context: RequestContext): Promise<ReadResourceResult> {
    return this.sendRequest(context, (client, options) =>
      client.readResource({ uri }, { ...options, cacheMode: 'bypass' }),
    );
  }

  getPrompt(name: string, values: Record<string, string>): Promise<GetPromptResult> {
    return this.sendRequest({ signal: this.closing.signal }, (client, options) =>
      client.getPrompt({ name, arguments: values }, options),
    );
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.link?.then(
      ({ client }) => client.close(),
      () => {},
    );
  }

  private async sendRequest<Result>(
    context: RequestContext,
    send: (client: Client, options: RequestOptions) => Promise<Result>,
  ): Promise<Result> {
    const { signal } = context;
    const createServerError = (reason: string, cause: unknown): UserError =>
      new UserError('mcp_request_failed', `The MCP server "${this.name}" failed: ${reason}`, { cause });
    const sendAttempt = async (mayRetry: boolean): Promise<Result> => {
      const { client, getCloseReason } = await raceWithAbort(this.ensureConnected(), signal).catch((error) => {
        signal.throwIfAborted();
        throw createServerError(getFailureReason(error), error);
      });
      const request = new ActiveRequest(context);
      this.activeRequests.add(request);
      try {
        return await send(client, {
          signal: request.signal,
          timeout: MAX_TIMER_MS,
          onprogress: ({ message, progress, total }) =>
            request.reportProgress(`${message ?? [progress, total].filter((n) => n !== undefined).join(' of ')}\n`),
        });
      } catch (error) {
        signal.throwIfAborted();
        if (request.hasTimedOut)
          throw createServerError(
            `it gave no answer for ${getCallTimeoutSeconds()} seconds. The call may still have taken effect.`,
            error,
          );
        if (error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed && !client.transport)
          throw createServerError(getCloseReason(), error);
        if (error instanceof ProtocolError || this.isLocal) throw createServerError(getFailureReason(error), error);
        // After any transport error, the client is closed so that the next request reconnects.
        const expired = [401, 404].includes(getHttpStatus(error) ?? 0);
        await client.close();
        // An expired token or session means that the request did not run, so a retry is safe.
        if (expired && mayRetry) return sendAttempt(false);
        throw createServerError(getFailureReason(error), error);
      } finally {
        request.finish();
        this.activeRequests.delete(request);
      }
    };
    return sendAttempt(true);
  }

  /** An elicitation does not identify the request that caused it, so it is attributed to the latest one in flight. */
  private elicitInput(params: ElicitRequestParams, cancellation: AbortSignal): Promise<ElicitResult> {
    const request = [...this.activeRequests].at(-1);
    if (!request) return Promise.resolve({ action: 'decline' });
    const result = this.lastElicitation
      .then(() =>
        answerElicitation(this.name, params, (question) => request.askQuestion(question, cancellation), this.host),
      )
      .catch((error: unknown): ElicitResult => {
        logger.info('MCP elicitation cancelled', { server: this.name, reason: getErrorMessage(error) });
        return { action: 'cancel' };
      });
    this.lastElicitation = result;
    return result;
  }

  private ensureConnected(): Promise<ConnectedClient> {
    return (this.link ??= this.startServer().catch((error) => {
      this.link = undefined;
      throw error;
    }));
  }

  private async startServer(): Promise<ConnectedClient> {
    const { signal } = this.closing;
    if (signal.aborted)
      throw new UserError(
        'mcp_unavailable',
        'it was shut down. Unless it is disabled, it restarts with the next message.',
      );
    try {
      const target = await raceWithAbort(resolveTarget(this.host, this.definition, this.redactor), signal);
      const onListChanged = (): void => {
        this.areListsCurrent = false;
        this.resources = undefined;
      };
      const link = await connectToServer(target, {
        server: this.name,
        host: this.host,
        signal,
        onListChanged,
        elicitInput: (params, cancellation) => this.elicitInput(params, cancellation),
      });
      link.client.onclose = () => (this.link = undefined);
      // The SDK subscribes only to announced changes, and some older servers notify without announcing them.
      for (const list of ['tools', 'prompts', 'resources'] as const)
        link.client.setNotificationHandler(`notifications/${list}/list_changed`, onListChanged);
      link.client.setNotificationHandler('notifications/message', ({ params: { data = '' } }) =>
        logServerOutput(this.name, typeof data === 'string' ? data : JSON.stringify(data)),
      );
      return link;
    } catch (error) {
      if (!signal.aborted) await deleteStoredInputs(this.host, this.definition);
      throw error;
    }
  }
}
