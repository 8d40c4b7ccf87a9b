// Resolves the tool names in other agents' configuration files.
import type { AgentDefinition } from '../instructions/agents';
import { matchesWildcard } from '../permissions/rules';
import type { Tool } from './types';

/** The tools that a read-only agent may keep, by their Claude Code names. */
const READ_ONLY_NAMES = ['Read', 'Grep', 'Glob', 'WebFetch', 'WebSearch'];

/** Provider-side search is not a `Tool`, but agent definitions list it like one. */
export const WEB_SEARCH_NAMES = { name: 'web_search', peerNames: { claudeCode: ['WebSearch'], copilot: ['web'] } };

type NamedTool = Pick<Tool, 'name' | 'peerNames' | 'isEssential'>;

/** `pattern` is a tool's own name, a peer name, `mcp__SERVER[__TOOL]`, or Copilot's `SET/TOOL` or `SERVER/*`. */
function matchesToolName({ name, peerNames }: NamedTool, pattern: string): boolean {
  const normalized = pattern.replace(/\(.*/, '').toLowerCase();
  if (name.startsWith('mcp__')) {
    const mcpPattern = normalized.includes('/') ? `mcp__${normalized.replace('/', '__')}` : normalized;
    return [mcpPattern, `${mcpPattern}__*`].some((each) => matchesWildcard(each, name.toLowerCase()));
  }
  // Claude Code's `Edit` is one tool, whereas Copilot's `edit` is a set that also creates files.
  const copilotNames = /^[A-Z]/.test(pattern) ? [] : (peerNames?.copilot ?? []);
  const names = [name, ...(peerNames?.claudeCode ?? []), ...copilotNames];
  const candidates = [normalized, normalized.replace(/^(?:read|search|edit|execute|web|runcommands)\//, '')];
  return normalized === '*' || names.some((each) => candidates.includes(each.toLowerCase()));
}

export function isToolAllowed(tool: NamedTool, definition: AgentDefinition | undefined): boolean {
  if (!definition || tool.isEssential) return true;
  const isListed = (patterns: string[]): boolean => patterns.some((pattern) => matchesToolName(tool, pattern));
  const { tools = ['*'], disallowedTools, isReadOnly } = definition;
  return isListed(tools) && !isListed(disallowedTools) && (!isReadOnly || isListed(READ_ONLY_NAMES));
}

/** Returns the `tools` of a sub-agent. Its `definition` also applies to the MCP tools that are looked up on demand. */
export function selectSubAgentTools(tools: Tool[], definition: AgentDefinition | undefined): Tool[] {
  const isAllowed = (tool: Tool): boolean => !tool.mainAgentOnly && isToolAllowed(tool, definition);
  return tools.flatMap((tool) =>
    tool.limitDeferredTools ? (tool.limitDeferredTools(isAllowed) ?? []) : isAllowed(tool) ? tool : [],
  );
}
