import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { DeniedPaths } from '../workspace/sandbox/types';
import type { Workspace } from '../workspace/types';
import { loadRestrictions } from './rule-files';
import { compilePathRules, filterRulesByTool, type Rule } from './rules';

/** Returns candidates for the path that a rule without a wildcard names. The rules themselves then decide. */
function listLiteralPaths({ specifier = '*', scope }: Rule): string[] {
  const path = specifier.replace(/\/\*+$/, '');
  if (/[*?]/.test(path)) return [];
  const bases = ['/', homedir(), scope.rootDirectory, ...scope.workingDirectories];
  return bases.map((base) => resolve(base, path.replace(/^~?\/+/, '')));
}

/** Compiles the `deny` rules on paths for the sandbox, which also applies them to what a script accesses. */
export async function loadDeniedPaths(workspace: Workspace): Promise<DeniedPaths> {
  const denials = loadRestrictions(workspace).restrictions.filter(({ effect }) => effect === 'deny');
  const [readRules, editRules] = [filterRulesByTool(denials, 'Read'), filterRulesByTool(denials, 'Edit')];
  const [matchRead, matchEdit] = await Promise.all([compilePathRules(readRules), compilePathRules(editRules)]);
  return {
    cacheKey: JSON.stringify([readRules, editRules]),
    literalPaths: [...readRules, ...editRules].flatMap(listLiteralPaths),
    isReadDenied: (path) => matchRead(path).length > 0,
    isEditDenied: (path) => matchEdit(path).length > 0 || matchRead(path).length > 0,
  };
}
