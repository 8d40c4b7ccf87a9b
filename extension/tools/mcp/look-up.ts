import * as z from 'zod';
import { UserError } from '../../base/errors';
import { defineTool, type Tool } from '../types';
import { parseJsonString } from './arguments';
import { MAX_LOOKUP_CHARS, MAX_LOOKUP_SCHEMA_COUNT } from './limits';

/** Tools that match `query`, best first. If `query` contains exact tool names, only those tools are returned. */
async function searchTools(tools: Tool[], query: string): Promise<Tool[]> {
  const named = tools.filter(({ name }) => query.split(/[\s,]+/).includes(name));
  if (named.length > 0) return named;
  const { default: MiniSearch } = await import('minisearch');
  const index = new MiniSearch({
    fields: ['name', 'description'],
    tokenize: (text) => text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u),
  });
  index.addAll(tools.map((tool, id) => ({ id, ...tool.getSchema() })));
  return index.search(query, { boost: { name: 3 }, prefix: true, fuzzy: 0.2 }).flatMap(({ id }) => tools[id] ?? []);
}

function formatMatches(matches: Tool[]): string {
  const lines: string[] = [];
  let remainingChars = MAX_LOOKUP_CHARS;
  for (const tool of matches.slice(0, MAX_LOOKUP_SCHEMA_COUNT)) {
    const line = JSON.stringify(tool.getSchema());
    if (lines.length > 0 && line.length > remainingChars) break;
    lines.push(line);
    remainingChars -= line.length;
  }
  const more = matches.slice(lines.length, lines.length + MAX_LOOKUP_SCHEMA_COUNT * 3).map(({ name }) => name);
  return [...lines, ...(more.length > 0 ? [`Other matches: ${more.join(', ')}`] : [])].join('\n');
}

/**
 * Creates `mcp_find_tools` and `mcp_call_tool` for the deferred `tools`. Schemas arrive as tool results, so the prefix
 * is unchanged.
 */
export function createLookupTools(tools: Tool[], servers: string[]): Tool[] {
  const find = defineTool({
    name: 'mcp_find_tools',
    description: `Find tools of the MCP servers ${servers.join(', ')} by keywords or name, with their schemas. No query lists all names.`,
    input: z.object({ query: z.string().optional() }),
    concurrent: true,
    async run({ query = '' }) {
      const matches = await searchTools(tools, query);
      if (matches.length > 0) return { text: formatMatches(matches) };
      return {
        text: [query ? 'No match. The tools are:' : 'The tools are:', ...tools.map(({ name }) => name)].join('\n'),
      };
    },
  });
  const call = defineTool({
    name: 'mcp_call_tool',
    description: 'Call a tool found with mcp_find_tools.',
    input: z.object({ name: z.string(), arguments: z.preprocess(parseJsonString, z.looseObject({})).optional() }),
    concurrent: false,
    async run(input, context) {
      const tool = tools.find(({ name }) => name === input.name);
      if (!tool)
        throw new UserError(
          'unknown_tool',
          `There is no MCP tool ${input.name}. Get its exact name from mcp_find_tools.`,
        );
      return tool.run(input.arguments, context);
    },
  });
  return [find, call].map((tool, index) => ({
    ...tool,
    limitDeferredTools(isAllowed) {
      const allowed = tools.filter(isAllowed);
      return allowed.length ? createLookupTools(allowed, servers)[index] : undefined;
    },
  }));
}
