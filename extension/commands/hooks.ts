import { listDefinitions } from '../agent/hooks/inventory';
import { UserError } from '../base/errors';
import { escapeInvisibleCharacters } from '../base/text';
import { toWorkspacePath } from '../base/workspace-path';
import {
  hashDefinition,
  isDefinitionAccepted,
  revokeAcceptance,
  saveAcceptance,
} from '../permissions/accepted-definitions';
import type { DefinitionPermission } from '../permissions/types';
import type { ReportBlock } from '../protocol/report';
import type { Workspace } from '../workspace/types';
import { createUsageError } from './arguments';
import type { Command } from './types';

/** An id is a prefix of the definition's hash, so it accepts only the text that was shown with it. */
const ID_CHARS = 16;

const getDefinitionId = (permission: DefinitionPermission): string => hashDefinition(permission).slice(0, ID_CHARS);

function buildBlocks(workspace: Workspace): ReportBlock[] {
  return listDefinitions(workspace).flatMap(({ permission, count, status, unsupported }): ReportBlock[] => {
    if (!count && !unsupported.length) return [];
    const [label, verb, icon] = isDefinitionAccepted(permission)
      ? ['Revoke', 'revoke', 'close']
      : ['Accept', 'accept', 'check'];
    const action = { label, icon, command: `/hooks ${verb} ${getDefinitionId(permission)}` };
    return [
      {
        type: 'rows',
        heading: toWorkspacePath(workspace, permission.file),
        rows: [...(count ? [{ label: status }] : []), ...unsupported.map((detail) => ({ label: 'Ignored', detail }))],
      },
      ...(count
        ? ([
            { type: 'text', text: escapeInvisibleCharacters(permission.definition) },
            { type: 'actions', actions: [action] },
          ] satisfies ReportBlock[])
        : []),
    ];
  });
}

export const hooksCommand: Command = {
  name: 'hooks',
  description: 'Show, accept or revoke hooks and allow rules',
  arguments: '[accept ID|revoke ID]',
  isOverridable: true,
  async run(argument, { workspace }) {
    if (!argument) {
      const blocks = buildBlocks(workspace);
      const empty: ReportBlock = { type: 'text', text: 'No hooks or allow rules were found.', muted: true };
      return { type: 'report', report: { title: 'Hooks and allow rules', blocks: blocks.length ? blocks : [empty] } };
    }
    const [, verb, id] = /^(accept|revoke)\s+(\w+)$/.exec(argument) ?? [];
    if (!verb) throw createUsageError(hooksCommand, `"${argument}" is not understood.`);
    const permission = listDefinitions(workspace).find(
      (definition) => getDefinitionId(definition.permission) === id,
    )?.permission;
    if (!permission)
      throw new UserError(
        'hook_not_found',
        `No definition has the id ${id}. Its file may have changed; /hooks shows the current text.`,
      );
    if (verb === 'accept' && !workspace.trusted)
      throw new UserError('untrusted_workspace', 'Hooks and allow rules cannot be accepted in an untrusted workspace.');
    (verb === 'accept' ? saveAcceptance : revokeAcceptance)(permission);
    const subject = `${permission.subject} in ${toWorkspacePath(workspace, permission.file)}`;
    return {
      type: 'notice',
      text: `${verb === 'accept' ? 'Accepted' : 'Revoked'} the ${subject}. This applies from the next turn.`,
    };
  },
};
