// The `permissions.allow` rules of settings files. They grant nothing until the user accepts a file's exact list.
import { readFileSync } from 'node:fs';
import { getErrorMessage, UserError } from '../base/errors';
import { parseJsonc } from '../settings/jsonc';
import type { Workspace } from '../workspace/types';
import { isDefinitionAccepted } from './accepted-definitions';
import { listRuleScopes } from './rule-files';
import {
  compilePathRules,
  filterRulesByTool,
  matchesMcpTool,
  matchesUrl,
  parseRule,
  type Rule,
  type RuleScope,
} from './rules';
import type { CommandPermission, DefinitionPermission, Permission } from './types';

export interface AllowRuleFile {
  permission: DefinitionPermission;
  rules: Rule[];
  /** The rules that are ignored, each with its reason. */
  unsupported: string[];
}

function readAllowEntries(file: string): unknown[] {
  try {
    const settings = parseJsonc(file, new TextDecoder().decode(readFileSync(file))) as {
      permissions?: { allow?: unknown };
    };
    return [settings.permissions?.allow ?? []].flat();
  } catch {
    // A damaged file grants nothing. `loadRestrictions` reports the error.
    return [];
  }
}

function parseAllowRule(entry: unknown, scope: RuleScope): Rule {
  const rule = parseRule(typeof entry === 'string' ? entry : '', scope);
  if (/^(?!mcp__[^*]+__).*\*/.test(rule.tool))
    throw new UserError('invalid_rule', 'an allow rule must name its tool or MCP server');
  // Unlike in a restriction, `src/**` does not match at any depth.
  const isAnchored = ['Read', 'Edit'].includes(rule.tool) && /^(?!\.\/)[^/~!]+\/\*\*$/.test(rule.specifier ?? '');
  return isAnchored ? { ...rule, specifier: `./${rule.specifier}` } : rule;
}

export function loadAllowRuleFiles(workspace: Pick<Workspace, 'folders'>): AllowRuleFile[] {
  return listRuleScopes(workspace).flatMap((scope) => {
    const rules: Rule[] = [];
    const unsupported: string[] = [];
    for (const entry of readAllowEntries(scope.file)) {
      try {
        rules.push(parseAllowRule(entry, scope));
      } catch (error) {
        unsupported.push(`allow rule ${JSON.stringify(entry)} (${getErrorMessage(error)})`);
      }
    }
    const definition = rules.map(({ text }) => text.trim().replaceAll('\n', '\n  ')).join('\n');
    const permission = { kind: 'definition', subject: 'allow rules', file: scope.file, definition } as const;
    return rules.length || unsupported.length ? [{ permission, rules, unsupported }] : [];
  });
}

export function loadAcceptedAllowRules(workspace: Workspace): Rule[] {
  if (!workspace.trusted) return [];
  return loadAllowRuleFiles(workspace).flatMap(({ permission, rules }) =>
    isDefinitionAccepted(permission) ? rules : [],
  );
}

/** Commands are matched part by part, in `evaluateCommand`. */
export async function isAllowedByRule(
  workspace: Workspace,
  permission: Exclude<Permission, CommandPermission>,
): Promise<boolean> {
  const rules = loadAcceptedAllowRules(workspace);
  switch (permission.kind) {
    case 'read':
    case 'edit': {
      const toolRules = filterRulesByTool(rules, permission.kind === 'read' ? 'Read' : 'Edit');
      // Outside the workspace, only a rule that names a path applies.
      const match = await compilePathRules(
        toolRules.filter(({ specifier }) => specifier || permission.concern !== 'outside'),
      );
      return [permission.path, permission.linkPath ?? permission.path].every((path) => match(path).length);
    }
    case 'host':
      // A bare `WebFetch` rule does not open the network to sandboxed commands.
      return filterRulesByTool(rules, 'WebFetch').some(
        (rule) => (rule.specifier || !permission.command) && matchesUrl(rule, permission.url),
      );
    case 'mcp_tool':
      return rules.some((rule) => !rule.specifier && matchesMcpTool(rule, permission.server, permission.tool));
    case 'tool':
    case 'mcp_server':
    case 'definition':
      return false;
  }
}
