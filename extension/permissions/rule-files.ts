import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { getClaudeDirectory } from '../base/directories';
import { getErrorMessage } from '../base/errors';
import { tryStat } from '../base/file-system';
import { LENIENT, parseJsonc } from '../settings/jsonc';
import { parseRule, type Rule, type RuleScope } from './rules';
import { listProjectDirectories } from '../workspace/project-directories';

/** A rule from `permissions.deny` or `permissions.ask`. */
export interface Restriction extends Rule {
  effect: 'deny' | 'ask';
}

export interface RestrictionSet {
  restrictions: Restriction[];
  warnings: string[];
}

function parseRestrictions(text: string, fileScope: RuleScope, { restrictions, warnings }: RestrictionSet): void {
  const { file } = fileScope;
  // The parser recovers from syntax errors, so a missing comma does not disable the file's rules.
  const permissions: unknown = parse(text, [], LENIENT)?.permissions ?? {};
  if (typeof permissions !== 'object' || Array.isArray(permissions))
    warnings.push(`"permissions" in ${file} is ignored: expected an object with "deny" and "ask" arrays.`);
  for (const effect of ['deny', 'ask'] as const) {
    const scope = { ...fileScope };
    for (const entry of [(permissions as Record<string, unknown>)[effect] ?? []].flat()) {
      try {
        restrictions.push({ ...parseRule(typeof entry === 'string' ? entry : '', scope), effect });
      } catch (error) {
        warnings.push(`The ${effect} rule ${JSON.stringify(entry)} in ${file} is ignored: ${getErrorMessage(error)}.`);
      }
    }
  }
  parseJsonc(file, text);
}

/** `~/.claude` stays beside `CLAUDE_CONFIG_DIR`, so that setting the variable lifts no restriction. */
export function listUserSettingsDirectories(): string[] {
  return [...new Set([join(homedir(), '.claude'), getClaudeDirectory()])];
}

/** Lists the existing settings files: the user's, then those from each repository root down to its workspace folder. */
export function listRuleScopes({ folders }: { folders: string[] }): RuleScope[] {
  const scopes: RuleScope[] = [
    ...listUserSettingsDirectories().map((directory) => ({
      file: join(directory, 'settings.json'),
      rootDirectory: directory,
      workingDirectories: folders.length ? folders : [homedir()],
    })),
    ...folders.flatMap((workingDirectory) =>
      listProjectDirectories(workingDirectory).flatMap((directory) =>
        ['settings.json', 'settings.local.json'].map((name) => ({
          file: join(directory, '.claude', name),
          rootDirectory: directory,
          workingDirectories: [...new Set([directory, workingDirectory])],
        })),
      ),
    ),
  ];
  return scopes.filter(({ file }) => tryStat(file)?.isFile());
}

/** Not cached, so that an edit applies to the next tool call. */
export function loadRestrictions(workspace: { folders: string[] }): RestrictionSet {
  const result: RestrictionSet = { restrictions: [], warnings: [] };
  for (const scope of listRuleScopes(workspace)) {
    try {
      parseRestrictions(new TextDecoder().decode(readFileSync(scope.file)), scope, result);
    } catch (error) {
      result.warnings.push(`Some permission rules may not apply: ${getErrorMessage(error)}`);
    }
  }
  return result;
}
