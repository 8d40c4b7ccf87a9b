// Lists and reads servers' resources, for the model's tools and for mentions.
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { getErrorMessage, UserError } from '../../base/errors';
import { truncateToLine } from '../../base/text';
import { findRestriction, getReadPermission, loadReadRestrictions } from '../../permissions/restrictions';
import { MCP_RESOURCE_ACTIONS } from '../../permissions/rules';
import type { Permission } from '../../permissions/types';
import type { Image } from '../../session/content';
import { resolveAndClassifyPath } from '../../workspace/paths';
import type { Workspace } from '../../workspace/types';
import { defineTool, type Tool, type ToolContext } from '../types';
import type { McpConnection } from './connection';
import { readContent } from './content';
import { MAX_LISTED_RESOURCE_COUNT } from './limits';
import type { ServerResource } from './lists';

export type ResourceServer = Pick<McpConnection, 'name' | 'cachedResources' | 'listResources' | 'readResource'>;

const MAX_RESOURCE_DESCRIPTION_CHARS = 200;

function createPermission(server: string, tool: string, input: object): Permission {
  return { kind: 'mcp_tool', server, tool, input: JSON.stringify(input, null, 2), readOnly: true };
}

/** The `read` permission for a `file:` URI that names a secret or matches a `Read` rule. */
async function getFilePermission(workspace: Workspace, uri: string): Promise<Permission | undefined> {
  const url = URL.parse(uri);
  // On Windows, resolving a network path sends the user's credentials to its host.
  if (url?.protocol !== 'file:' || url.host || url.pathname.startsWith('//')) return undefined;
  const location = resolveAndClassifyPath(workspace, fileURLToPath(url));
  const rule = (await loadReadRestrictions(workspace))(location.path, location.linkPath ?? location.path);
  return rule || location.secret ? getReadPermission(workspace, location) : undefined;
}

/** The permissions that reading `uri` needs. */
export async function listReadPermissions(workspace: Workspace, server: string, uri: string): Promise<Permission[]> {
  const filePermission = await getFilePermission(workspace, uri);
  return [...(filePermission ? [filePermission] : []), createPermission(server, MCP_RESOURCE_ACTIONS.read, { uri })];
}

/** The first `limit` of `resources` that contain every word of `query` and that no `deny` rule covers. */
export async function searchResources(
  workspace: Workspace,
  server: string,
  resources: ServerResource[],
  query: string,
  limit: number,
): Promise<ServerResource[]> {
  const words = query.toLowerCase().split(/\s+/);
  const matches: ServerResource[] = [];
  for (const resource of resources) {
    if (matches.length === limit) break;
    const text = `${server}:${resource.uri} ${resource.name} ${resource.description ?? ''}`.toLowerCase();
    if (!words.every((word) => text.includes(word))) continue;
    // A `file:` URI that is not a valid path cannot be read either.
    const permissions = await listReadPermissions(workspace, server, resource.uri).catch(() => undefined);
    const rules = await Promise.all((permissions ?? []).map((permission) => findRestriction(workspace, permission)));
    if (permissions && !rules.some((rule) => rule?.effect === 'deny')) matches.push(resource);
  }
  return matches;
}

/** The caller checks `listReadPermissions` first. */
export async function readResource(
  server: ResourceServer,
  uri: string,
  context: ToolContext,
): Promise<{ text: string; images: Image[] }> {
  const { contents } = await server.readResource(uri, context);
  const { text, images } = await readContent(contents.map((resource) => ({ type: 'resource', resource })));
  return { text: text || 'The resource is empty.', images };
}

async function formatResourceList(server: ResourceServer, query: string, context: ToolContext): Promise<string> {
  const permission = createPermission(server.name, MCP_RESOURCE_ACTIONS.list, {});
  // Like a server's tool list, its resource list needs approval only if a rule says so.
  if (await findRestriction(context.workspace, permission)) await context.requestPermission(permission);
  const resources = await server.listResources(context);
  const matches = await searchResources(
    context.workspace,
    server.name,
    resources,
    query,
    MAX_LISTED_RESOURCE_COUNT + 1,
  );
  const lines = matches.slice(0, MAX_LISTED_RESOURCE_COUNT).map(({ uri, name, description, isTemplate }) => {
    const summary = truncateToLine([name, description].filter(Boolean).join(': '), MAX_RESOURCE_DESCRIPTION_CHARS);
    return `${uri}${isTemplate ? ' (template)' : ''} ${summary}`;
  });
  if (matches.length > lines.length) lines.push('More resources match. Narrow the query.');
  return lines.join('\n') || (query ? 'No resource matches the query.' : 'No resources.');
}

/** The schemas name no server, so they stay the same when the set of `servers` changes. */
export function createResourceTools(servers: ResourceServer[]): Tool[] {
  if (!servers.length) return [];
  const getServer = (name: string): ResourceServer => {
    const server = servers.find((candidate) => candidate.name === name);
    if (server) return server;
    throw new UserError(
      'mcp_server_not_found',
      `server must be one of: ${servers.map((candidate) => candidate.name).join(', ')}.`,
    );
  };
  return [
    defineTool({
      name: 'mcp_list_resources',
      peerNames: { claudeCode: ['ListMcpResourcesTool'], copilot: [] },
      description: 'List the resources of MCP servers, optionally filtered by keywords.',
      input: z.object({ server: z.string().optional(), query: z.string().optional() }),
      concurrent: true,
      async run({ server, query = '' }, context) {
        if (server) return { text: await formatResourceList(getServer(server), query, context) };
        const sections: string[] = [];
        for (const each of servers)
          sections.push(
            `Server ${each.name}:\n${await formatResourceList(each, query, context).catch(getErrorMessage)}`,
          );
        context.signal.throwIfAborted();
        return { text: sections.join('\n\n') };
      },
    }),
    defineTool({
      name: 'mcp_read_resource',
      peerNames: { claudeCode: ['ReadMcpResourceTool'], copilot: [] },
      description: 'Read a resource of an MCP server.',
      input: z.object({ server: z.string(), uri: z.string() }),
      concurrent: true,
      async run({ server, uri }, context) {
        const source = getServer(server);
        for (const permission of await listReadPermissions(context.workspace, server, uri))
          await context.requestPermission(permission);
        const { text, images } = await readResource(source, uri, context);
        return { text, ...(images.length > 0 && { images }) };
      },
    }),
  ];
}
