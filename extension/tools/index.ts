import type { Workspace } from '../workspace/types';
import { askUser } from './ask-user';
import { delegate } from './delegate';
import { editFile } from './files/edit-file';
import { grep } from './files/grep';
import { listFiles } from './files/list-files';
import { applyPatch } from './files/patch/apply-patch';
import { readFile } from './files/read-file';
import { writeFile } from './files/write-file';
import { readToolResult } from './history/read-tool-result';
import { searchHistory } from './history/search-history';
import { shell } from './shell/shell';
import { shellJob } from './shell/shell-job';
import type { DescribedTool, Tool, ToolSelectionContext } from './types';
import { useSkill } from './use-skill';
import { webFetch } from './web/fetch';
import { writePlan } from './write-plan';

/** The order is part of the cached request prefix. */
export const builtInTools: DescribedTool[] = [
  readFile,
  writeFile,
  editFile,
  applyPatch,
  shell,
  shellJob,
  grep,
  listFiles,
  readToolResult,
  searchHistory,
  webFetch,
  useSkill,
  writePlan,
  askUser,
  delegate,
];

/** Returns a turn's candidate tools. `mainAgentOnly` tools come last, so a sub-agent's list is a prefix of its parent's. */
export async function loadTools(workspace: Workspace, pendingMcpTools: Promise<Tool[]>): Promise<Tool[]> {
  const [mcpTools, ...configured] = await Promise.all([
    pendingMcpTools,
    ...builtInTools.map(async (tool) => tool.isConfigured?.(workspace) ?? true),
  ]);
  const tools = [...builtInTools.filter((_, index) => configured[index]), ...mcpTools];
  return [...tools.filter((tool) => !tool.mainAgentOnly), ...tools.filter((tool) => tool.mainAgentOnly)];
}

/** Returns the `candidates` that one step declares and may call. */
export function selectTools(candidates: Tool[], context: ToolSelectionContext): Tool[] {
  return candidates.filter((tool) => tool.isEnabled?.(context) ?? true);
}
