// Lists the configuration files that were found, so that none is ignored without notice.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { tryStat } from '../base/file-system';
import { loadInstructions } from '../instructions';
import { getRootPath, InstructionFileReader } from '../instructions/reader';
import { loadReadDenialCheck } from '../permissions/restrictions';
import { listRuleScopes } from '../permissions/rule-files';
import { formatPlural } from '../protocol/format';
import { listSessionFiles } from '../session/store';
import { type InventoryEntry } from '../workspace/config-file';
import type { Workspace } from '../workspace/types';
import { describeDefinitions, listDefinitions } from './hooks/inventory';
import type { AgentContext } from './agent-context';

const IGNORE_FILES = ['.aiexclude', '.aiignore', '.clineignore', '.cursorignore', '.geminiignore', '.rooignore'];
/** Files and directories of other agents. One that no source reports is listed as unsupported. */
const KNOWN_PATHS = [
  ...IGNORE_FILES,
  ...['AGENT.md', 'GEMINI.md', '.gemini/GEMINI.md', '.gemini/settings.json', '.gemini/commands'],
  ...['.windsurfrules', '.windsurf/rules', '.roo/rules', '.kiro/steering'],
  ...['.codex/AGENTS.md', '.codex/config.toml', '.codex/hooks.json', '.codex/prompts', '.codex/skills'],
  ...['.claude.json', '.claude/output-styles'],
  ...['.cursor/agents', '.cursor/commands', '.cursor/hooks.json', '.cursor/mcp.json', '.cursor/skills'],
  ...['.mcp.json', '.vscode/mcp.json', '.github/chatmodes', '.github/prompts'],
];
/** The keys of `.claude/settings.json` that take effect. */
const SUPPORTED_SETTINGS = [
  '$schema',
  'permissions.deny',
  'permissions.ask',
  'permissions.allow',
  'hooks',
  'disableAllHooks',
  'disabledMcpjsonServers',
];

function listSettingsFiles(workspace: Workspace): InventoryEntry[] {
  const definitions = listDefinitions(workspace);
  const settingsPaths = listRuleScopes(workspace).map(({ file }) => file);
  const hookFiles = definitions
    .filter(({ permission }) => !settingsPaths.includes(permission.file))
    .map((definition): InventoryEntry => ({
      path: definition.permission.file,
      status: definition.count ? 'loaded' : 'unsupported',
      detail: describeDefinitions([definition]).join('; ') || 'it declares no hooks.',
    }));
  const settingsFiles = settingsPaths.map((path): InventoryEntry => {
    try {
      const { permissions, ...others } = parse(new TextDecoder().decode(readFileSync(path))) ?? {};
      const keys = [...Object.keys(permissions ?? {}).map((key) => `permissions.${key}`), ...Object.keys(others)];
      const ignored = keys.filter((key) => !SUPPORTED_SETTINGS.includes(key));
      const detail = [
        'deny and ask rules',
        ...describeDefinitions(definitions.filter(({ permission }) => permission.file === path)),
        ...(ignored.length ? [`ignored fields: ${ignored.join(', ')}`] : []),
      ].join('; ');
      return { path, status: 'loaded', detail };
    } catch {
      return { path, status: 'unsupported', detail: 'it cannot be read.' };
    }
  });
  return [...settingsFiles, ...hookFiles];
}

/** One function for each feature that reads configuration files, besides instructions. */
const INVENTORY_SOURCES: ((workspace: Workspace) => InventoryEntry[] | Promise<InventoryEntry[]>)[] = [
  listSettingsFiles,
  async (workspace) => (await import('../tools/mcp/config')).listMcpFiles(workspace),
];

function listKnownFiles(workspace: Workspace): string[] {
  const reader = new InstructionFileReader(workspace);
  return reader.roots
    .flatMap((root) => KNOWN_PATHS.map((path) => getRootPath(root, path)))
    .flatMap((path) => (tryStat(path)?.isFile() ? [path] : reader.listEntries(path).map((name) => join(path, name))));
}

function describeUnsupportedFile(path: string): string {
  if (IGNORE_FILES.includes(basename(path)))
    return 'it hides no file from Longwick. Add Read rules to permissions.deny in .claude/settings.json.';
  if (basename(path) === '.claude.json') return 'Longwick does not start the MCP servers in it.';
  if (basename(path).endsWith('mcp.json')) return 'it is read only if its project is a workspace folder.';
  return 'Longwick does not read this file.';
}

/** Reads the files as they are on disk now. `instructionEntries` avoids reading the instructions a second time. */
export async function loadInventory(
  workspace: Workspace,
  instructionEntries?: InventoryEntry[],
): Promise<InventoryEntry[]> {
  const entries = [
    instructionEntries ?? (await loadInstructions(workspace, await loadReadDenialCheck(workspace))).inventory,
    ...(await Promise.all(INVENTORY_SOURCES.map((listEntries) => listEntries(workspace)))),
  ].flat();
  const reportedPaths = new Set(entries.map(({ path }) => path));
  for (const path of new Set(listKnownFiles(workspace)))
    if (!reportedPaths.has(path)) entries.push({ path, status: 'unsupported', detail: describeUnsupportedFile(path) });
  return entries;
}

/** In a project's first session, summarises the inventory in one line, unless it has only `AGENTS.md` files. */
export async function announceInventory(
  { workspace, log, emit }: AgentContext,
  instructionEntries: InventoryEntry[],
): Promise<void> {
  const entries = await loadInventory(workspace, instructionEntries);
  if (entries.every(({ path, status }) => status === 'loaded' && path.endsWith('AGENTS.md'))) return;
  if (listSessionFiles(workspace.folders).some(({ id }) => id !== log.id)) return;
  const counts = ['loaded', 'shadowed', 'unsupported'].flatMap((status) => {
    const count = entries.filter((entry) => entry.status === status).length;
    return count ? [`${count} ${status}`] : [];
  });
  const found = formatPlural(entries.length, 'configuration file');
  emit({
    type: 'notice',
    text: `Found ${found}: ${counts.join(', ')}. /status lists them, and any in subdirectories.`,
  });
}
