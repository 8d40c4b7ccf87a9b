import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import * as z from 'zod';
import { getErrorMessage, UserError } from '../../base/errors';
import { getConfigPath } from '../../base/directories';
import { listRuleScopes } from '../../permissions/rule-files';
import { type InventoryEntry, type Origin, readConfigFile } from '../../workspace/config-file';
import type { Workspace } from '../../workspace/types';

// Accepts numbers and booleans as strings, such as a port in `args`.
const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const stringMapSchema = z.record(z.string(), text.nullable());

const localSchema = z.object({
  type: z.literal('stdio').optional(),
  command: z.string({ error: 'expected a "command" to run, or a "url"' }).min(1),
  args: z.array(text).default([]),
  env: stringMapSchema.default({}),
  envFile: z.string().optional(),
  cwd: z.string().optional(),
});

const remoteSchema = z.object({
  type: z.enum(['http', 'streamable-http', 'streamableHttp', 'sse']).optional(),
  url: z.string().min(1),
  headers: stringMapSchema.default({}),
  oauth: z.object({ clientId: z.string().optional(), callbackPort: z.int().min(1).max(65_535).optional() }).optional(),
});

const cursorRemoteSchema = remoteSchema.extend({
  auth: z
    .object({ CLIENT_ID: text.optional(), CLIENT_SECRET: text.optional(), scopes: z.array(text).optional() })
    .optional(),
});

const inputSchema = z.object({
  id: z.string(),
  description: z.string().optional(),
  default: text.optional(),
  password: z.boolean().optional(),
});

const servers = z.record(z.string(), z.unknown()).optional();
const fileSchema = z.object({ mcpServers: servers, servers, inputs: z.array(inputSchema).default([]) });

export type LocalLaunch = z.infer<typeof localSchema>;
export type RemoteLaunch = z.infer<typeof cursorRemoteSchema>;
export type ServerInput = z.infer<typeof inputSchema>;

/** A server's entry in its configuration file, before `${…}` expansion. */
export interface ServerDefinition {
  name: string;
  file: string;
  origin: Origin;
  /** False only in Longwick's own user file: no other file was written to start servers in Longwick. */
  needsApproval: boolean;
  /** The base directory of `${workspaceFolder}` and of relative paths. */
  folder: string;
  launch: LocalLaunch | RemoteLaunch;
  /** The file's `inputs` that `launch` references. */
  inputs: ServerInput[];
}

function formatIssues({ issues }: z.ZodError): string {
  return issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')).join('; ');
}

async function parseFile(file: string, source: string): Promise<z.infer<typeof fileSchema>> {
  const value = (await import('../../settings/jsonc')).parseJsonc(file, source) as object;
  const parsed = fileSchema.safeParse(value);
  if (!parsed.success) throw new UserError('invalid_config', `${file} was not loaded: ${formatIssues(parsed.error)}.`);
  if (
    !parsed.data.mcpServers &&
    !parsed.data.servers &&
    Object.keys(value).some((key) => !/^(inputs|\$schema)$/.test(key))
  )
    throw new UserError(
      'invalid_config',
      `${file} was not loaded: its servers belong under "mcpServers" or "servers".`,
    );
  return parsed.data;
}

/** The configuration files, in order of precedence. */
function listSources({
  folders,
}: Workspace): (Pick<ServerDefinition, 'file' | 'folder' | 'origin' | 'needsApproval'> & { isCursorFile?: boolean })[] {
  const userFile = getConfigPath('mcp.json');
  const project = { origin: 'project', needsApproval: true } as const;
  const user = { origin: 'user', folder: folders[0] ?? dirname(userFile) } as const;
  const sources = [
    ...folders.flatMap((folder) =>
      ['.mcp.json', '.vscode/mcp.json'].map((name) => ({ ...project, folder, file: join(folder, name) })),
    ),
    { ...user, file: userFile, needsApproval: false },
    ...folders.map((folder) => ({ ...project, folder, file: join(folder, '.cursor/mcp.json'), isCursorFile: true })),
    { ...user, file: join(homedir(), '.cursor/mcp.json'), needsApproval: true, isCursorFile: true },
  ];
  // The home directory may be a workspace folder.
  return sources.filter(({ file }, index) => sources.findIndex((source) => source.file === file) === index);
}

/** The names of `.mcp.json` servers that Claude Code's settings files reject. */
function listRejectedServers(directory: string): unknown[] {
  return listRuleScopes({ folders: [directory] }).flatMap(({ file }) => {
    try {
      return parse(new TextDecoder().decode(readFileSync(file)))?.disabledMcpjsonServers ?? [];
    } catch {
      // Loading the permission rules reports an unreadable file.
      return [];
    }
  });
}

export const listMcpFiles = async (workspace: Workspace): Promise<InventoryEntry[]> =>
  (await readDefinitions(workspace)).inventory;

/** Every enabled server, sorted by name. For a duplicate name, the first file takes precedence. */
export async function readDefinitions(
  workspace: Workspace,
): Promise<{ definitions: ServerDefinition[]; problems: string[]; inventory: InventoryEntry[] }> {
  const definitions = new Map<string, ServerDefinition>();
  const problems: string[] = [];
  const inventory: InventoryEntry[] = [];
  for (const { isCursorFile, ...configSource } of listSources(workspace)) {
    const path = configSource.file;
    const outcomes: Omit<InventoryEntry, 'path'>[] = [];
    try {
      const source = readConfigFile(workspace, configSource.file, configSource.origin)?.text;
      if (source === undefined) continue;
      const { mcpServers, servers, inputs } = await parseFile(path, source.trim() ? source : '{}');
      const rejectedNames = basename(path) === '.mcp.json' ? listRejectedServers(configSource.folder) : [];
      for (const [name, entry] of Object.entries({ ...servers, ...mcpServers })) {
        const { url, disabled } = Object(entry) as Record<string, unknown>;
        const shadowingFile = definitions.get(name)?.file;
        if (disabled === true || rejectedNames.includes(name) || shadowingFile) {
          outcomes.push(
            shadowingFile
              ? { status: 'shadowed', detail: `${name} (shadowed by ${shadowingFile})` }
              : { status: 'loaded', detail: `${name} (disabled)` },
          );
          continue;
        }
        const schema = url === undefined ? localSchema : isCursorFile ? cursorRemoteSchema : remoteSchema;
        const { data: launch, error } = schema.safeParse(entry);
        if (!launch) {
          problems.push(`The MCP server "${name}" in ${configSource.file} was skipped: ${formatIssues(error)}.`);
          outcomes.push({ status: 'unsupported', detail: `${name} (skipped: ${formatIssues(error)})` });
          continue;
        }
        const usedInputs = inputs.filter(({ id }) => JSON.stringify(launch).includes(`\${input:${id}}`));
        definitions.set(name, { ...configSource, name, launch, inputs: usedInputs });
        outcomes.push({ status: 'loaded', detail: name });
      }
      const { status = 'loaded' } = outcomes.find((outcome) => outcome.status === 'loaded') ?? outcomes[0] ?? {};
      inventory.push({
        path,
        status,
        detail: `MCP servers: ${outcomes.map(({ detail }) => detail).join(', ') || 'none'}`,
      });
    } catch (error) {
      problems.push(getErrorMessage(error));
      inventory.push({
        path,
        status: 'unsupported',
        detail: getErrorMessage(error).replace(`${path} was not loaded: `, ''),
      });
    }
  }
  return { definitions: [...definitions.values()].sort((a, b) => (a.name < b.name ? -1 : 1)), problems, inventory };
}

/**
 * The text that the user approves. It includes every field of the definition, so any change requires a new approval.
 */
export function describeLaunch({ launch, inputs, file }: ServerDefinition): string {
  const quoteArgument = (word: string): string => (/^[\w@%+=:,./${}~?&-]+$/.test(word) ? word : JSON.stringify(word));
  const { command, args = [], url, ...rest } = launch as Partial<LocalLaunch> & Pick<Partial<RemoteLaunch>, 'url'>;
  const details = Object.entries({ ...rest, inputs })
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
    .filter((line) => !/^\w+: (?:\{\}|\[\])$/.test(line));
  return [[command ?? url ?? '', ...args].map(quoteArgument).join(' '), ...details, `from ${file}`].join('\n');
}
