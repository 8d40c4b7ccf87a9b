import { loadAllowRuleFiles } from '../../permissions/allow-rules';
import { isDefinitionAccepted } from '../../permissions/accepted-definitions';
import type { DefinitionPermission } from '../../permissions/types';
import { formatPlural } from '../../protocol/format';
import type { Workspace } from '../../workspace/types';
import { loadHookFiles } from './config';

/** The hooks or the `allow` rules of one file. */
export interface DefinitionSummary {
  permission: DefinitionPermission;
  count: number;
  /** The count and the state, such as `2 hooks (accepted)`. */
  status: string;
  unsupported: string[];
}

export function listDefinitions(workspace: Workspace): DefinitionSummary[] {
  return [
    ...loadHookFiles(workspace).map((file) => ({ ...file, count: file.hooks.length, unit: 'hook' })),
    ...loadAllowRuleFiles(workspace).map((file) => ({ ...file, count: file.rules.length, unit: 'allow rule' })),
  ].map(({ permission, count, unit, unsupported }) => {
    const state = !workspace.trusted
      ? 'off in an untrusted workspace'
      : isDefinitionAccepted(permission)
        ? 'accepted'
        : 'not accepted';
    return { permission, count, unsupported, status: `${formatPlural(count, unit)} (${state})` };
  });
}

/** Returns the phrases that describe `definitions` in `/status`. */
export function describeDefinitions(definitions: DefinitionSummary[]): string[] {
  const unsupported = definitions.flatMap((definition) => definition.unsupported);
  return [
    ...definitions.flatMap(({ count, status }) => (count ? status : [])),
    ...(unsupported.length ? [`ignored: ${unsupported.join(', ')}`] : []),
  ];
}
