// Applies the `deny` and `ask` rules to each kind of permission.
import type { Location } from '../workspace/paths';
import type { Workspace } from '../workspace/types';
import { analyzeFileAccess } from './command-access';
import { getProgramName, scanCommandLine } from './command-scan';
import { parseGitArguments } from './git-access';
import { loadRestrictions, type Restriction } from './rule-files';
import {
  compilePathRules,
  filterRulesByTool,
  matchesCommand,
  matchesMcpTool,
  matchesParameter,
  matchesUrl,
  matchesWildcard,
} from './rules';
import { ALL_FILES_OPTIONS, walkDirectory } from './search-access';
import type { CommandPermission, Permission } from './types';

/** The name of each built-in tool in rules. */
const RULE_TOOL_NAMES = new Map(
  Object.entries({
    shell: 'Bash',
    read_file: 'Read',
    edit_file: 'Edit',
    write_file: 'Edit',
    apply_patch: 'Edit',
    web_fetch: 'WebFetch',
    grep: 'Grep',
    list_files: 'Glob',
    delegate: 'Agent',
    use_skill: 'Skill',
    write_plan: 'TodoWrite',
  }),
);
/** Claude Code's name for a sub-agent that has all tools. */
const SUB_AGENT_NAME = 'general-purpose';
/** Claude Code's name for the equivalent of the built-in `explorer`. */
const EXPLORER_NAME = 'Explore';

const selectStrictest = (matches: Restriction[]): Restriction | undefined =>
  matches.find(({ effect }) => effect === 'deny') ?? matches[0];

export const describeRestriction = ({ text, scope }: Restriction): string => `the rule ${text} in ${scope.file}`;

/** A path that may not be read may not be edited either. */
function filterEditRules(restrictions: Restriction[]): Restriction[] {
  const readDenials = filterRulesByTool(restrictions, 'Read').filter(({ effect }) => effect === 'deny');
  return [...filterRulesByTool(restrictions, 'Edit'), ...readDenials];
}

/** Returns a function that finds the strictest rule on reading any of its absolute paths. `tool` adds that tool's path rules. */
export async function loadReadRestrictions(
  workspace: Pick<Workspace, 'folders'>,
  tool?: 'Grep' | 'Glob',
): Promise<(...paths: string[]) => Restriction | undefined> {
  const rules = loadRestrictions(workspace).restrictions;
  const toolRules = rules.filter((rule) => rule.tool === tool && rule.specifier);
  const match = await compilePathRules([...filterRulesByTool(rules, 'Read'), ...toolRules]);
  return (...paths) => selectStrictest([...new Set(paths)].flatMap(match));
}

/** Returns a function that reports whether a `deny` rule covers reading any of its absolute paths. */
export async function loadReadDenialCheck(workspace: Workspace): Promise<(...paths: string[]) => boolean> {
  const findRule = await loadReadRestrictions(workspace);
  return (...paths) => findRule(...paths)?.effect === 'deny';
}

/** Returns the permission that reading `location` needs, if any. */
export async function getReadPermission(workspace: Workspace, location: Location): Promise<Permission | undefined> {
  const { path, linkPath, inside, secret } = location;
  const isRestricted = (await loadReadRestrictions(workspace))(path, linkPath ?? path);
  const concern = secret ? 'secret' : inside ? isRestricted && 'rule' : 'outside';
  return concern && { kind: 'read', path, concern, ...(linkPath && { linkPath }) };
}

/** Provider-side search cannot pause for approval, so an `ask` rule disables it too. */
export function isWebSearchRestricted(workspace: Workspace): boolean {
  return filterRulesByTool(loadRestrictions(workspace).restrictions, 'WebSearch').length > 0;
}

/** Returns the spellings of a command that rules are compared with. */
function listCommandForms([word, ...args]: string[]): string[] {
  const program = getProgramName(word);
  const git = program === 'git' ? parseGitArguments(args) : undefined;
  const forms = [[word, ...args], [program, ...args], ...(git ? [[program, git.subcommand, ...git.args]] : [])];
  return forms.map((words) => words.join(' '));
}

async function matchCommand(
  rules: Restriction[],
  permission: CommandPermission,
  workspace: Workspace,
): Promise<Restriction[]> {
  const commandRules = filterRulesByTool(rules, 'Bash');
  const readRules = filterRulesByTool(rules, 'Read');
  const editRules = filterEditRules(rules);
  if (!commandRules.length && !readRules.length && !editRules.length) return [];
  const invocations = await scanCommandLine(permission);
  const forms = [permission.command.trim(), ...invocations.flatMap(({ words }) => listCommandForms(words))];
  const matches = commandRules.filter((rule) => forms.some((form) => matchesCommand(rule, form)));
  if (selectStrictest(matches)?.effect === 'deny' || (!readRules.length && !editRules.length)) return matches;

  const access = await analyzeFileAccess(invocations, workspace);
  const [matchRead, matchEdit] = await Promise.all([compilePathRules(readRules), compilePathRules(editRules)]);
  // A command whose input files are unknown needs approval if its working directory contains a restricted file.
  for (const directory of readRules.length ? access.unresolvedDirectories : []) {
    const files = await walkDirectory(workspace, directory, ALL_FILES_OPTIONS);
    const [rule] = files?.flatMap(matchRead) ?? readRules;
    if (rule) matches.push({ ...rule, effect: 'ask' });
  }
  return matches.concat(
    access.namedPaths.concat(access.indirectPaths).flatMap(matchRead),
    access.writtenPaths.flatMap(matchEdit),
  );
}

/** Matches the rules that depend on a call's name and arguments, and that no other kind of permission covers. */
function matchToolCall(rules: Restriction[], name: string, input: unknown): Restriction[] {
  const tool = RULE_TOOL_NAMES.get(name);
  if (!tool) return [];
  const { agent, name: skillName } = (input ?? {}) as { agent?: unknown; name?: unknown };
  const agentNames = agent === 'explorer' ? [agent, EXPLORER_NAME] : [String(agent || SUB_AGENT_NAME)];
  const subjects = tool === 'Agent' ? agentNames : tool === 'Skill' ? [String(skillName)] : [];
  const hasOwnPermission = ['Bash', 'Read', 'Edit', 'WebFetch'].includes(tool);
  return filterRulesByTool(rules, tool).filter((rule) =>
    rule.specifier
      ? matchesParameter(rule, input) ||
        subjects.some((subject) => matchesWildcard(rule.specifier?.replace(/[ :][*]$/, '') ?? '', subject))
      : !hasOwnPermission,
  );
}

export async function matchPermission(
  rules: Restriction[],
  permission: Permission,
  workspace: Workspace,
): Promise<Restriction[]> {
  switch (permission.kind) {
    case 'read':
    case 'edit': {
      const pathRules = permission.kind === 'read' ? filterRulesByTool(rules, 'Read') : filterEditRules(rules);
      return [permission.path, permission.linkPath ?? permission.path].flatMap(await compilePathRules(pathRules));
    }
    case 'command':
      return matchCommand(rules, permission, workspace);
    case 'host':
      return filterRulesByTool(rules, 'WebFetch').filter((rule) => matchesUrl(rule, permission.url));
    case 'mcp_tool':
      return rules.filter(
        (rule) =>
          matchesMcpTool(rule, permission.server, permission.tool) &&
          (!rule.specifier || matchesParameter(rule, JSON.parse(permission.input))),
      );
    case 'tool':
      return matchToolCall(rules, permission.name, permission.input);
    case 'mcp_server':
    case 'definition':
      return [];
  }
}

/** Returns the strictest `deny` or `ask` rule that matches `permission`. */
export async function findRestriction(workspace: Workspace, permission: Permission): Promise<Restriction | undefined> {
  const { restrictions } = loadRestrictions(workspace);
  return restrictions.length ? selectStrictest(await matchPermission(restrictions, permission, workspace)) : undefined;
}
