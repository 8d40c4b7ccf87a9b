import { createHash } from 'node:crypto';
import { UserError } from '../../base/errors';
import { sliceText } from '../../base/text';
import { runBetweenCheckpoints } from '../../workspace/checkpoints/run-between';
import { assertNoPlaceholder } from '../key-placeholder';
import type { Tool } from '../types';
import { decodeArguments } from './arguments';
import type { McpConnection } from './connection';
import { MAX_DESCRIPTION_CHARS, MAX_NAME_CHARS, SCHEMA_BUDGET_CHARS } from './limits';
import type { ServerTool } from './lists';
import { createLookupTools } from './look-up';
import { readToolResult, type ServerToolResult } from './result';
import { isJsonObject, isPortableSchema, normalizeInputSchema } from './schema';

type Server = Pick<McpConnection, 'name' | 'tools' | 'isLocal' | 'callTool'>;

/** A tool name that every provider accepts. A sanitized name gets a hash suffix, which keeps it unique. */
export function buildToolName(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  const isPlain = /^[\w-]+$/.test(name) && name.length <= MAX_NAME_CHARS && !/__|_$/.test(server);
  if (isPlain) return name;
  const hash = createHash('sha256')
    .update(JSON.stringify([server, tool]))
    .digest('hex')
    .slice(0, 8);
  return `${name.replace(/[^\w-]/g, '_').slice(0, MAX_NAME_CHARS - hash.length - 1)}_${hash}`;
}

function createMcpTool(server: Server, tool: ServerTool): Tool {
  const name = buildToolName(server.name, tool.name);
  const readOnly = tool.annotations?.readOnlyHint === true;
  const parameters = normalizeInputSchema(tool.inputSchema);
  const description = sliceText(tool.description ?? tool.title ?? tool.name, 0, MAX_DESCRIPTION_CHARS);
  return {
    name,
    concurrent: readOnly,
    getSchema: () => ({ name, description, parameters }),
    async run(rawInput, context) {
      const input = decodeArguments(rawInput ?? {}, parameters);
      if (!isJsonObject(input))
        throw new UserError(
          'invalid_arguments',
          `Bad arguments for ${name}; nothing was run. They must be a JSON object.`,
        );
      if (!readOnly) assertNoPlaceholder(JSON.stringify(input), 'Nothing was run');
      await context.requestPermission({
        kind: 'mcp_tool',
        server: server.name,
        tool: tool.name,
        input: JSON.stringify(input, null, 2),
        readOnly,
      });
      const callTool = (): Promise<ServerToolResult> => server.callTool(tool, input, context);
      const result = await (readOnly || !server.isLocal
        ? callTool()
        : runBetweenCheckpoints(
            context.workspace.checkpoints,
            { callId: context.changes.callId, text: JSON.stringify(input) },
            context.signal,
            callTool,
          ));
      const { text, images } = await readToolResult(result);
      return {
        text: text || 'The tool returned nothing.',
        ...(images.length > 0 && { images }),
        ...(result.isError && { isError: true }),
      };
    },
  };
}

/**
 * The tools to declare. Servers are declared smallest first within `SCHEMA_BUDGET_CHARS`; their non-portable tools and
 * all other servers' tools are looked up on demand.
 */
export function selectDeclaredTools(servers: Server[]): Tool[] {
  const groups = servers.map((server) => {
    const tools = server.tools.map((tool) => createMcpTool(server, tool));
    return { server: server.name, tools, chars: JSON.stringify(tools.map((tool) => tool.getSchema())).length };
  });
  const declared = new Set<Tool>();
  let totalChars = 0;
  for (const { tools, chars } of groups.toSorted((a, b) => a.chars - b.chars)) {
    totalChars += chars;
    if (totalChars <= SCHEMA_BUDGET_CHARS)
      for (const tool of tools) if (isPortableSchema(tool.getSchema().parameters)) declared.add(tool);
  }
  const all = groups.flatMap(({ tools }) => tools);
  const deferred = all.filter((tool) => !declared.has(tool));
  const deferredServers = groups
    .filter(({ tools }) => tools.some((tool) => !declared.has(tool)))
    .map(({ server }) => server);
  return [
    ...all.filter((tool) => declared.has(tool)),
    ...(deferred.length > 0 ? createLookupTools(deferred, deferredServers) : []),
  ];
}
