// Claude Code's permission rule syntax. Parsing and matching do not depend on the list that a rule came from.
import { homedir } from 'node:os';
import { isAbsolute, relative, sep } from 'node:path';
import { UserError } from '../base/errors';
import { resolveRealPath } from '../workspace/paths';

export interface RuleScope {
  /** The settings file that declares the rule. */
  file: string;
  /** The base of a `/path` pattern. */
  rootDirectory: string;
  /** The bases of a `path` or `./path` pattern. */
  workingDirectories: string[];
}

export interface Rule {
  text: string;
  /** The tool's name in Claude Code. May contain `*`. */
  tool: string;
  /** Absent if the rule covers every use of the tool. */
  specifier?: string;
  scope: RuleScope;
}

/** The tool names under which approvals and rules see a server's resources. */
export const MCP_RESOURCE_ACTIONS = { list: 'list_resources', read: 'read_resource' };

/** Claude Code tools that have the same effect share one name here. */
const TOOL_ALIASES = new Map([
  ['PowerShell', 'Bash'],
  ['Write', 'Edit'],
  ['MultiEdit', 'Edit'],
  ['NotebookEdit', 'Edit'],
  ['LS', 'Glob'],
  ['Task', 'Agent'],
  ['ListMcpResourcesTool', `mcp__*__${MCP_RESOURCE_ACTIONS.list}`],
  ['ReadMcpResourceTool', `mcp__*__${MCP_RESOURCE_ACTIONS.read}`],
]);
const KNOWN_TOOLS = ['Bash', 'Read', 'Edit', 'Grep', 'Glob', 'WebFetch', 'WebSearch', 'Agent', 'Skill', 'TodoWrite'];

/** Parses `Tool` or `Tool(specifier)`. Throws a `UserError` that names the defect. */
export function parseRule(text: string, scope: RuleScope): Rule {
  const [, name, rawSpecifier] = /^([\w*.-]+)\s*(?:\(([^]*)\))?$/.exec(text.trim()) ?? [];
  if (!name) throw new UserError('invalid_rule', 'expected Tool or Tool(specifier)');
  const tool =
    TOOL_ALIASES.get(name) ?? KNOWN_TOOLS.find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
  const specifier = rawSpecifier?.trim().replace(/^\*$/, '') || undefined;
  if (!KNOWN_TOOLS.includes(tool) && !tool.startsWith('mcp__') && !tool.includes('*'))
    throw new UserError('invalid_rule', `Longwick has no tool that corresponds to ${name}`);
  if (tool === 'WebFetch' && specifier && !/^(?:domain:\s*[^\s/]+|url:.+)$/.test(specifier))
    throw new UserError('invalid_rule', 'expected WebFetch(domain:HOST)');
  return { text, tool, specifier, scope };
}

/** Matches all of `text` in linear passes. `*` in `pattern` matches any characters. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let offset = first.length;
  for (const part of rest) {
    const index = text.indexOf(part, offset);
    if (index < 0) return false;
    offset = index + part.length;
  }
  return text.length - last.length >= offset && text.endsWith(last);
}

export function filterRulesByTool<R extends Rule>(rules: R[], ...tools: string[]): R[] {
  return rules.filter((rule) => tools.some((tool) => matchesWildcard(rule.tool, tool)));
}

/** `command` is one simple command. A trailing ` *` or `:*` also matches the command without arguments. */
export function matchesCommand({ specifier = '*' }: Rule, command: string): boolean {
  const pattern = specifier.replace(/\s*:\*$/, ' *').replace(/\s+/g, ' ');
  // Commands are compared after quote removal, so the pattern is also tried without its quotes.
  return [pattern, pattern.replace(/["']/g, '')].some(
    (variant) =>
      matchesWildcard(variant, command) ||
      (variant.endsWith(' *') && matchesWildcard(variant.slice(0, -2), command)) ||
      // `Bash(npm run test:*)` also reads as a wildcard for `test:unit`, and `Bash(curl http://host/:*)` for a URL.
      matchesWildcard(specifier.replace(/([/=]):\*$/, '$1*'), command),
  );
}

export function matchesUrl({ specifier }: Rule, url: string): boolean {
  if (!specifier) return true;
  if (!specifier.startsWith('domain:')) return false;
  const domain = specifier.slice('domain:'.length).trim().toLowerCase().replace(/\.$/, '');
  const { hostname, port } = new URL(url);
  const name = hostname.replace(/\.$/, '');
  // `URL` converts an internationalised domain to the ASCII form that `hostname` has.
  const pattern = domain.includes(':') ? domain : (URL.parse(`http://${domain}`)?.hostname ?? domain);
  return matchesWildcard(pattern, name) || matchesWildcard(pattern, `${name}:${port}`);
}

export function matchesMcpTool(rule: Rule, server: string, tool: string): boolean {
  const normalize = (name: string): string => name.replace(/[^\w*-]/g, '_');
  return [`mcp__${server}`, `mcp__${server}__${tool}`].some((name) =>
    matchesWildcard(normalize(rule.tool), normalize(name)),
  );
}

const PARAMETER_ALIASES = new Map([
  ['run_in_background', 'background'],
  ['file_path', 'path'],
]);

/** Matches `Tool(parameter:value)` against the top-level scalar arguments in `input`. */
export function matchesParameter({ specifier = '' }: Rule, input: unknown): boolean {
  const [, name, pattern = ''] = /^(\w+)\s*:\s*([^]*)$/.exec(specifier) ?? [];
  if (!name) return false;
  return Object.entries(input ?? {}).some(
    ([key, value]) =>
      (key === name || key === PARAMETER_ALIASES.get(name)) &&
      typeof value !== 'object' &&
      matchesWildcard(pattern, String(value)),
  );
}

/** Splits a gitignore-style specifier into its base directories and a glob relative to them. */
function resolvePathPattern(specifier: string, scope: RuleScope): { bases: string[]; glob: string } {
  const pattern = specifier.replace(/\/+(?:\*\*)?$/, '') || '/';
  if (specifier.startsWith('//')) return { bases: [''], glob: pattern.slice(2) || '**' };
  if (/^~(?:\/|$)/.test(pattern)) return { bases: [homedir()], glob: pattern.slice(2) || '**' };
  if (pattern.startsWith('/')) return { bases: [scope.rootDirectory], glob: pattern.slice(1) || '**' };
  const bases = scope.workingDirectories;
  if (/^\.(?:\/|$)/.test(pattern)) return { bases, glob: pattern.slice(2) || '**' };
  // A single name matches at any depth.
  return { bases, glob: pattern.includes('/') ? pattern : `**/${pattern}` };
}

/** Returns `path` relative to `base` with forward slashes. An empty `base` is the file system's root (`c/Users/…`). */
function toRelativePath(base: string, path: string): string {
  const relativePath = base ? relative(base, path) : path.replace(/^\/|(?<=^\w):/, '');
  return isAbsolute(relativePath) ? '..' : relativePath.split(sep).join('/');
}

/** Every tool call compiles the same rules again. */
const matchersByGlob = new Map<string, (relativePath: string) => boolean>();

/** Compiles path rules into a function that returns the rules matching an absolute path or one of its ancestors. */
export async function compilePathRules<R extends Rule>(rules: R[]): Promise<(path: string) => R[]> {
  if (!rules.length) return () => [];
  const { default: picomatch } = await import('picomatch');
  const options = { dot: true, nocase: process.platform !== 'linux', noextglob: true, nonegate: true };
  const realBases = new Map<string, string>();
  const compiled = rules.map((rule) => {
    const isNegated = rule.specifier?.startsWith('!') ?? false;
    const { bases, glob } = resolvePathPattern(rule.specifier?.replace(/^!/, '') ?? '//**', rule.scope);
    // Parentheses are literal in gitignore syntax, but groups in picomatch.
    const escaped = glob.replace(/(?<!\\)[()|]/g, '\\$&');
    const isMatch = matchersByGlob.get(escaped) ?? picomatch([escaped, `${escaped}/**`], options);
    matchersByGlob.set(escaped, isMatch);
    for (const base of bases) if (!realBases.has(base)) realBases.set(base, base && resolveRealPath(base));
    const allBases = [...new Set(bases.flatMap((base) => [base, realBases.get(base) as string]))];
    return { rule, isNegated, isMatch, bases: allBases };
  });
  const distinctBases = [...new Set(compiled.flatMap(({ bases }) => bases))];
  return (path) => {
    // Computed once for each base, since it costs far more than a match and a search tests every file.
    const relativePaths = new Map(distinctBases.map((base) => [base, toRelativePath(base, path)]));
    let matches: R[] = [];
    for (const { rule, isNegated, isMatch, bases } of compiled) {
      if (!bases.some((base) => isMatch(relativePaths.get(base) as string))) continue;
      // A `!pattern` exempts the path only from earlier rules of the same scope, so a project cannot cancel a user's rule.
      if (isNegated) matches = matches.filter(({ scope }) => scope !== rule.scope);
      else matches.push(rule);
    }
    return matches;
  };
}
