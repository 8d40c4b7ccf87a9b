// Lists the configuration files below the workspace folders. It walks the workspace, so only `/status` calls it.
import { basename, dirname, join, sep } from 'node:path';
import { findNestedInstructionFiles } from '../instructions/files';
import { findRules, RULE_DIRECTORIES } from '../instructions/rules';
import { buildWalkArguments } from '../tools/files/file-walk';
import { createInstructionReader } from '../tools/instruction-reader';
import { type InventoryEntry } from '../workspace/config-file';
import { runRipgrep } from '../workspace/ripgrep';
import type { Workspace } from '../workspace/types';

const WALK_TIMEOUT_MS = 3000;
const INSTRUCTION_GLOB = '{AGENTS,AGENTS.override,CLAUDE,CLAUDE.local}.md';
/** These take effect only in a workspace folder or above it. */
const ROOT_ONLY_GLOBS = [
  '.{agents,claude,copilot,github}/skills/*/SKILL.md',
  '.{agents,claude,cursor}/commands/**',
  '.{claude,github}/agents/**',
  '.claude/settings{.json,.local.json}',
  '.cursor/{hooks,mcp}.json',
  '.github/{copilot-instructions.md,hooks/*.json}',
  '.{clinerules,cursorrules,mcp.json}',
];

/** Returns the matches below the top level of `directory`, and whether the walk reached its end. */
async function findFiles(workspace: Workspace, directory: string): Promise<{ paths: string[]; isComplete: boolean }> {
  const globs = [INSTRUCTION_GLOB, ...ROOT_ONLY_GLOBS, ...RULE_DIRECTORIES.map((name) => `${name}/**`)];
  const args = [
    ...['--files', '--null', ...globs.map((glob) => `--glob=*/**/${glob}`)],
    ...[...buildWalkArguments(directory), '--glob=!node_modules', '--glob=!**/.claude/worktrees'],
  ];
  const paths: string[] = [];
  try {
    const program = await workspace.getRipgrepPath();
    const signal = AbortSignal.timeout(WALK_TIMEOUT_MS);
    await runRipgrep({ program, args, cwd: directory, separator: '\0', signal }, (path) => {
      paths.push(join(directory, path));
    });
    return { paths, isComplete: true };
  } catch {
    return { paths, isComplete: false };
  }
}

/** Returns the directory whose rules include `path`, if `path` is a rule. */
function findRuleRoot(path: string): string | undefined {
  const index = Math.max(...RULE_DIRECTORIES.map((name) => path.lastIndexOf(join(sep, name, sep))));
  return index < 0 ? undefined : path.slice(0, index);
}

function describeFile(path: string): InventoryEntry {
  const directory = dirname(path);
  if (!/^(?:AGENTS|CLAUDE)\./.test(basename(path)) || basename(directory) === '.claude')
    return { path, status: 'unsupported', detail: 'it is read only if its project is a workspace folder.' };
  const usedPaths = findNestedInstructionFiles(directory);
  return usedPaths.includes(path)
    ? { path, status: 'loaded', detail: 'instructions, once work reaches their directory' }
    : { path, status: 'shadowed', detail: `by ${usedPaths[0]}` };
}

export async function listNestedFiles(workspace: Workspace): Promise<InventoryEntry[]> {
  const entries: InventoryEntry[] = [];
  for (const directory of workspace.folders) {
    const { paths, isComplete } = await findFiles(workspace, directory);
    const reader = await createInstructionReader(workspace);
    reader.addNestedRoots(paths.flatMap((path) => findRuleRoot(path) ?? []));
    await findRules(reader);
    entries.push(...paths.sort().map((path) => reader.inventory.get(path) ?? describeFile(path)));
    if (!isComplete)
      entries.push({ path: directory, status: 'unsupported', detail: 'not all its subdirectories were searched.' });
  }
  return entries;
}
