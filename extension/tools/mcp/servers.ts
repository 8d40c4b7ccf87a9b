import { getErrorMessage, UserError } from '../../base/errors';
import type { Redactor } from '../../base/redaction';
import { PermissionDeniedError, type Permission } from '../../permissions/types';
import type { Tool } from '../types';
import { isDefinitionAccepted } from '../../permissions/accepted-definitions';
import type { ServerDefinition } from './config';
import type { McpConnection } from './connection';
import { isServerDisabled, setServerDisabled } from './disabled-servers';
import type { McpHost } from './host';
import { SLOW_START_MS } from './limits';
import { createPromptCommand, type McpPrompt } from './prompts';
import { raceWithAbort } from '../../base/abort';

export interface McpStatus {
  name: string;
  /** `waiting`: the server needs approval or workspace trust. */
  state: 'disabled' | 'waiting' | 'declined' | 'starting' | 'ready' | 'failed';
  tools: number;
  /** The configuration file that defines it. */
  file: string;
  error?: string;
}

interface Server {
  definition: ServerDefinition;
  /** The text that the user approves. If it changes, the server is stopped and needs a new approval. */
  launch: string;
  state: McpStatus['state'];
  error?: string;
  connection?: McpConnection;
  /** The promise of the latest start or refresh. It never rejects. */
  refreshPromise?: Promise<void>;
}

/** The MCP servers of one window, shared by its sessions. */
export class McpServers {
  private servers = new Map<string, Server>();
  private readonly reported = new Set<string>();

  constructor(
    private readonly host: McpHost,
    private readonly redactor: Redactor,
  ) {}

  /**
   * Starts and stops servers to match the configuration files, and returns their tools in an order that depends only on
   * names.
   */
  async loadTools(
    ask: (permission: Permission) => Promise<void>,
    warn: (text: string) => void,
    signal: AbortSignal,
    notify: (text: string) => void = () => {},
  ): Promise<Tool[]> {
    const warnOnce = (text: string): void => {
      if (!this.reported.has(text)) warn(this.redactor.redactText(text));
      this.reported.add(text);
    };
    (await this.loadConfiguration()).forEach(warnOnce);
    const servers = [...this.servers.values()].filter(({ state }) => state !== 'disabled');
    if (servers.length === 0) return [];
    if (!this.host.workspace.trusted) {
      warnOnce('MCP servers were not started, because this workspace is not trusted.');
      return [];
    }

    for (const server of servers) {
      if (server.state === 'waiting') await this.requestApproval(server, ask);
      // Servers start concurrently, also while the next approval is pending.
      if (server.state === 'starting') server.refreshPromise ??= this.refreshServer(server);
      if (server.state === 'ready')
        server.refreshPromise = server.refreshPromise?.then(() => this.refreshServer(server));
    }
    const timer = setTimeout(() => {
      const names = servers.filter(({ state }) => state === 'starting').map(({ definition }) => `"${definition.name}"`);
      if (names.length)
        notify(`Waiting for the MCP ${names.length > 1 ? 'servers' : 'server'} ${names.join(', ')} to start.`);
    }, SLOW_START_MS);
    await raceWithAbort(Promise.all(servers.map(({ refreshPromise }) => refreshPromise)), signal).finally(() =>
      clearTimeout(timer),
    );
    for (const { definition, error } of servers)
      if (error) warnOnce(`The MCP server "${definition.name}" is not in use: ${error}`);
    return this.listDeclaredTools();
  }

  /** Reads the configuration files and stops the servers that changed. Starts none. Returns the files' errors. */
  async loadConfiguration(): Promise<string[]> {
    const { describeLaunch, readDefinitions } = await import('./config');
    const { definitions, problems } = await readDefinitions(this.host.workspace);
    await this.reconcileServers(definitions.map((definition) => ({ definition, launch: describeLaunch(definition) })));
    return problems;
  }

  async listDeclaredTools(): Promise<Tool[]> {
    const [{ selectDeclaredTools }, { createResourceTools }] = await Promise.all([
      import('./tools'),
      import('./resources'),
    ]);
    const connections = this.listConnections();
    return [
      ...selectDeclaredTools(connections),
      ...createResourceTools(connections.filter(({ hasResources }) => hasResources)),
    ];
  }

  /** Throws unless server `name` is in state `ready`. */
  getConnection(name: string): McpConnection {
    const { state, connection, error } = this.getServer(name);
    if (state === 'ready' && connection) return connection;
    throw new UserError(
      'mcp_unavailable',
      `The MCP server "${name}" is not in use: ${error ?? `its state is "${state}". See /mcp.`}`,
    );
  }

  assertConfigured(name: string): void {
    this.getServer(name);
  }

  /** Persists for every window and run that reads the same configuration file. */
  async setDisabled(name: string, isDisabled: boolean): Promise<void> {
    setServerDisabled(this.getServer(name).definition, isDisabled);
    await this.loadConfiguration();
  }

  /** Stops server `name` and clears its failure or denial, so that it starts again on next use. */
  async stopServer(name: string): Promise<void> {
    const { definition, launch, connection } = this.getServer(name);
    this.servers.set(name, { definition, launch, state: 'waiting' });
    this.reported.clear();
    await connection?.close();
  }

  /** The prompts of the servers in state `ready`. */
  listPrompts(): McpPrompt[] {
    return this.listConnections().flatMap((connection) =>
      connection.prompts.map((prompt) => createPromptCommand(connection, prompt)),
    );
  }

  getStatus(): McpStatus[] {
    return [...this.servers].map(([name, { state, connection, error, definition }]) => ({
      name,
      file: definition.file,
      state,
      tools: state === 'ready' ? (connection?.tools.length ?? 0) : 0,
      error,
    }));
  }

  /** Stops every server and clears failures and denials, so that the next turn starts them again. */
  reload(): Promise<void> {
    this.reported.clear();
    return this.close();
  }

  close(): Promise<void> {
    return this.reconcileServers([]);
  }

  private getServer(name: string): Server {
    const server = this.servers.get(name);
    if (server) return server;
    throw new UserError(
      'mcp_server_not_found',
      `There is no MCP server "${name}". Configured servers: ${[...this.servers.keys()].join(', ') || 'none'}.`,
    );
  }

  /** The connections of the servers in state `ready`. */
  listConnections(): McpConnection[] {
    return [...this.servers.values()].flatMap(({ state, connection }) => (state === 'ready' && connection) || []);
  }

  /** Replaces the server set with `configured`. Unchanged servers keep running; the others are stopped. */
  private async reconcileServers(configured: Pick<Server, 'definition' | 'launch'>[]): Promise<void> {
    const before = this.servers;
    this.servers = new Map(
      configured.map(({ definition, launch }) => {
        const known = before.get(definition.name);
        const isDisabled = isServerDisabled(definition);
        const isUnchanged = known?.launch === launch && (known.state === 'disabled') === isDisabled;
        return [
          definition.name,
          isUnchanged ? known : { definition, launch, state: isDisabled ? 'disabled' : 'waiting' },
        ];
      }),
    );
    await Promise.all(
      [...before.values()].map((server) => (this.isCurrent(server) ? undefined : server.connection?.close())),
    );
  }

  private isCurrent(server: Server): boolean {
    return this.servers.get(server.definition.name) === server;
  }

  private async requestApproval(server: Server, ask: (permission: Permission) => Promise<void>): Promise<void> {
    const permission = { kind: 'mcp_server', server: server.definition.name, launch: server.launch } as const;
    try {
      if (server.definition.needsApproval && !isDefinitionAccepted(permission)) await ask(permission);
      // Another session may have resolved the approval first.
      if (server.state === 'waiting' || server.state === 'declined')
        Object.assign(server, { state: 'starting', error: undefined });
    } catch (error) {
      if (!(error instanceof PermissionDeniedError)) throw error;
      if (server.state !== 'waiting') return;
      server.state = 'declined';
      server.error = 'it was not approved. /reload asks again; on the command line, --yes starts it.';
    }
  }

  private async refreshServer(server: Server): Promise<void> {
    try {
      const { McpConnection } = await import('./connection');
      if (!this.isCurrent(server) || server.state === 'failed') return;
      server.connection ??= new McpConnection(server.definition, this.host, this.redactor);
      await server.connection.refreshLists();
      server.state = 'ready';
    } catch (error) {
      if (!this.isCurrent(server)) return;
      server.state = 'failed';
      server.error = this.redactor.redactText(
        `${getErrorMessage(error)} It is defined in ${server.definition.file}; /reload tries again.`,
      );
      await server.connection?.close();
    }
  }
}
