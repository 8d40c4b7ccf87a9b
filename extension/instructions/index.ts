import { isAbsolute } from 'node:path';
import { tryStat } from '../base/file-system';
import type { Instruction, PromptSection } from '../session/content';
import { type InventoryEntry } from '../workspace/config-file';
import type { Workspace } from '../workspace/types';
import { buildAgentSections, type AgentDefinition } from './agents';
import { loadFileCommands } from './commands';
import {
  listAncestorDirectories,
  loadNestedInstructions,
  loadRootInstructions,
  reloadNestedInstructions,
} from './files';
import { type ReadDenialCheck, InstructionFileReader } from './reader';
import { findRules, loadMatchingRules, reloadRules } from './rules';
import { buildSkillSections } from './skills';

export { loadPromptCommands } from './commands';

/**
 * Loads the user-defined sections of the system prompt: instruction files and unconditional rules, the skill list, and
 * the agent list. For a `subAgent`, its own prompt replaces the agent list.
 */
export async function loadInstructions(
  workspace: Workspace,
  isReadDenied?: ReadDenialCheck,
  subAgent?: { definition?: AgentDefinition },
): Promise<{ sections: PromptSection[]; warnings: string[]; inventory: InventoryEntry[] }> {
  const reader = new InstructionFileReader(workspace, isReadDenied);
  const rules = (await findRules(reader)).filter(({ activation }) => activation === 'always');
  const sections = loadRootInstructions(reader, rules).map(({ key, text }): PromptSection => ({
    label: key,
    kind: 'instructions',
    text,
  }));
  sections.push(...(await buildSkillSections(reader)));
  const definition = subAgent?.definition;
  if (definition?.prompt) sections.push({ label: definition.path, kind: 'built-in', text: definition.prompt });
  if (!subAgent) sections.push(...(await buildAgentSections(reader)));
  // Commands add nothing to the prompt; they are loaded for their warnings and inventory entries.
  await loadFileCommands(reader);
  return { sections, warnings: [...new Set(reader.warnings)], inventory: [...reader.inventory.values()] };
}

/** Returns a reader that also has the directories from the workspace folder down to each of `paths` as roots. */
function createPathReader(
  workspace: Workspace,
  paths: string[],
  isReadDenied?: ReadDenialCheck,
): InstructionFileReader {
  const reader = new InstructionFileReader(workspace, isReadDenied);
  const directories = paths.flatMap((path) => listAncestorDirectories(workspace, path));
  reader.addNestedRoots(directories.filter((directory) => tryStat(directory)?.isDirectory()));
  return reader;
}

/** Returns the nested instruction files and the rules for the `paths` that a call accessed or tried to access. */
export async function loadPathInstructions(
  workspace: Workspace,
  paths: string[],
  isLoaded: (key: string) => boolean,
  isReadDenied?: ReadDenialCheck,
): Promise<Instruction[]> {
  if (!paths.length) return [];
  const loadRules = async (): Promise<Instruction[]> =>
    loadMatchingRules(createPathReader(workspace, paths, isReadDenied), paths, isLoaded);
  const loads = [...paths.map((path) => loadNestedInstructions(workspace, path, isLoaded, isReadDenied)), loadRules()];
  // An invalid path is already reported in the call's result.
  return (await Promise.all(loads.map((load) => load.catch(() => [])))).flat();
}

/** Rereads the nested instruction files and path rules in `keys`. */
export async function reloadPathInstructions(
  workspace: Workspace,
  keys: string[],
  isReadDenied?: ReadDenialCheck,
): Promise<Instruction[]> {
  return [
    ...(await reloadNestedInstructions(workspace, keys, isReadDenied)),
    ...(await reloadRules(createPathReader(workspace, keys.filter(isAbsolute), isReadDenied), keys)),
  ];
}
