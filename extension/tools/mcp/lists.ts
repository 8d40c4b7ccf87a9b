// Fetches a server's tools, prompts and resources. Entries are validated one by one, so an invalid entry does not fail the list.
import { type Client, isSpecType, type Prompt, ProtocolError, type RequestOptions } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { UserError } from '../../base/errors';
import { logger } from '../../base/logger';
import { MAX_PAGE_COUNT } from './limits';

const optionalText = z.string().optional().catch(undefined);
const toolSchema = z.object({
  name: z.string().min(1),
  title: optionalText,
  description: optionalText,
  inputSchema: z.unknown().optional(),
  annotations: z.object({ readOnlyHint: z.boolean().optional() }).optional().catch(undefined),
  execution: z
    .object({ taskSupport: z.literal('required') })
    .optional()
    .catch(undefined),
});

export type ServerTool = z.infer<typeof toolSchema>;

const resourceFields = { name: z.string(), description: optionalText };
const resourceSchema = z.object({ uri: z.string().min(1), ...resourceFields });
const templateSchema = z
  .object({ uriTemplate: z.string().min(1), ...resourceFields })
  .transform(({ uriTemplate, ...fields }) => ({ ...fields, uri: uriTemplate, isTemplate: true }));

export type ServerResource = z.infer<typeof resourceSchema> & { isTemplate?: boolean };

const LIST_METHODS = {
  tools: 'tools/list',
  prompts: 'prompts/list',
  resources: 'resources/list',
  resourceTemplates: 'resources/templates/list',
} as const;

const entryList = z.array(z.unknown()).catch([]);
const pageSchema = z.object({
  tools: entryList,
  prompts: entryList,
  resources: entryList,
  resourceTemplates: entryList,
  nextCursor: optionalText,
});

interface ListSource {
  server: string;
  client: Client;
  options: RequestOptions;
}

/** The valid entries of every page, sorted by name and unique by URI or name. */
async function fetchList<Entry extends { name: string; uri?: string }>(
  { server, client, options }: ListSource,
  list: keyof typeof LIST_METHODS,
  entrySchema: z.ZodType<Entry>,
): Promise<Entry[]> {
  const entries = new Map<string, Entry>();
  let cursor: string | undefined;
  for (let pageCount = 0; pageCount < MAX_PAGE_COUNT; pageCount++) {
    const page = await client.request({ method: LIST_METHODS[list], params: { cursor } }, pageSchema, options);
    for (const candidate of page[list]) {
      const { data: entry, error } = entrySchema.safeParse(candidate);
      if (entry) entries.set(entry.uri ?? entry.name, entry);
      else logger.warn('Invalid MCP list entry skipped', { server, list, field: error?.issues[0]?.path.join('.') });
    }
    cursor = page.nextCursor;
    if (!cursor) return [...entries.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }
  throw new UserError('mcp_list_too_long', `its ${list} list did not end after ${MAX_PAGE_COUNT} pages.`);
}

/** Omits tools that run only as tasks. */
export async function listTools(source: ListSource): Promise<ServerTool[]> {
  return (await fetchList(source, 'tools', toolSchema)).filter(({ execution }) => !execution);
}

/** An error response gives an empty list: some servers announce a capability without implementing its requests. */
const fetchOptionalList: typeof fetchList = (source, list, entrySchema) =>
  fetchList(source, list, entrySchema).catch((error: unknown) => {
    if (!(error instanceof ProtocolError)) throw error;
    logger.warn('MCP list failed', { server: source.server, list, code: error.code });
    return [];
  });

export function listPrompts(source: ListSource): Promise<Prompt[]> {
  return fetchOptionalList(source, 'prompts', z.custom<Prompt>(isSpecType.Prompt));
}

export async function listResources(source: ListSource): Promise<ServerResource[]> {
  const [resources, templates] = await Promise.all([
    fetchOptionalList(source, 'resources', resourceSchema),
    fetchOptionalList(source, 'resourceTemplates', templateSchema),
  ]);
  return [...resources, ...templates];
}
