import type { PendingApproval } from '../../permissions/approvals';
import type { ProposedEdit } from '../../permissions/types';
import type { ApprovalView, ProposedFileView } from '../../protocol/to-panel';
import { toWorkspacePath } from '../../base/workspace-path';
import { buildDiffView } from './diff-view';
import { toExactText, toLabelText } from './screen-text';

const RISK_DESCRIPTIONS = {
  rule: 'A permission rule covers this file.',
  outside: 'This file is outside the workspace.',
  secret: 'This file may hold secrets.',
  protected: 'This file can make things run, or change what is allowed.',
};

const DEFINITION_NOTES = {
  hooks: 'These commands will run automatically, outside the sandbox. You are asked again if they change.',
  'allow rules': 'Calls that match will run without approval. You are asked again if the rules change.',
};

const joinNotes = (...notes: (string | undefined)[]): string | undefined =>
  notes.filter(Boolean).join(' ') || undefined;

async function describeEdits(
  edits: ProposedEdit[],
  folders: string[],
  reveal: boolean,
): Promise<Omit<ApprovalView, 'id'>> {
  const formatPath = (path: string): string => toWorkspacePath({ folders }, path);
  const deletions = new Map(edits.filter(({ after }) => after === null).map((edit) => [edit.path, edit]));
  const findMoveSource = ({ movedFrom = '', before }: ProposedEdit): ProposedEdit | undefined =>
    before === null ? deletions.get(movedFrom) : undefined;
  const moveSources = new Set(edits.map(findMoveSource));
  const files: ProposedFileView[] = [];
  for (const [index, edit] of edits.entries()) {
    if (moveSources.has(edit)) continue;
    const { path, before, after } = edit;
    const source = findMoveSource(edit);
    const verb = after === null ? 'Delete' : before === null ? 'Create' : 'Edit';
    const title = `${source ? `Move ${formatPath(source.path)} to` : verb} ${formatPath(path)}`;
    files.push({
      title: toExactText(title, reveal),
      diff: await buildDiffView(source?.before ?? before, edit.revisedText ?? after, reveal, path),
      index,
    });
  }
  const notes = edits.map(
    ({ path, concern }) =>
      concern && `${edits.length > 1 ? `${toExactText(formatPath(path), reveal)}: ` : ''}${RISK_DESCRIPTIONS[concern]}`,
  );
  const title = files.length > 1 ? `Change ${files.length} files?` : `${files[0]?.title}?`;
  return { icon: 'edit', title, files, note: joinNotes(...notes) };
}

async function describePermission(
  { permission, edits }: PendingApproval,
  folders: string[],
  reveal: boolean,
): Promise<Omit<ApprovalView, 'id'>> {
  switch (permission.kind) {
    case 'read':
      return {
        icon: 'file',
        title: 'Read this file?',
        code: permission.path,
        note: RISK_DESCRIPTIONS[permission.concern],
      };
    case 'edit':
      return describeEdits(edits ?? [permission], folders, reveal);
    case 'command': {
      const { unsandboxedReason } = permission;
      const note = permission.cwd === folders[0] ? undefined : `In ${toWorkspacePath({ folders }, permission.cwd)}`;
      const title = unsandboxedReason ? 'Run this command outside the sandbox?' : 'Run this command?';
      const reason = unsandboxedReason && `The model's reason: ${toLabelText(unsandboxedReason)}`;
      return { icon: 'terminal', title, code: permission.command, note: joinNotes(note, reason) };
    }
    case 'host':
      if (permission.command)
        return { icon: 'globe', title: `Let this command connect to ${permission.host}?`, code: permission.command };
      return { icon: 'globe', title: `Fetch from ${permission.host}?`, code: permission.url };
    case 'mcp_tool':
      return { icon: 'tools', title: `Use ${permission.tool} of ${permission.server}?`, code: permission.input };
    case 'tool':
      return { icon: 'tools', title: `Use ${permission.name}?`, code: JSON.stringify(permission.input, null, 2) };
    case 'definition': {
      const { subject, file, definition } = permission;
      const title = `Accept the ${subject} in ${toWorkspacePath({ folders }, file)}?`;
      return { icon: 'shield', title, code: definition, note: DEFINITION_NOTES[subject] };
    }
    case 'mcp_server': {
      const note = 'The file on the last line defines it. Approve only if you trust that file.';
      return { icon: 'plug', title: `Start the MCP server ${permission.server}?`, code: permission.launch, note };
    }
  }
}

/** With `reveal`, secrets are not masked. */
export async function buildApprovalView(
  pending: PendingApproval,
  folders: string[],
  task?: string,
  reveal = false,
): Promise<ApprovalView> {
  const { title, code, ...view } = await describePermission(pending, folders, reveal);
  return {
    ...view,
    note: joinNotes(
      view.note,
      pending.warning && toLabelText(pending.warning),
      ...[...new Set([pending, ...(pending.edits ?? [])].map(({ rule }) => rule))].map(
        (rule) => rule && `Approval is required by ${rule}.`,
      ),
    ),
    offersAuto: pending.offersAuto,
    id: pending.id,
    title: toExactText(pending.agent ? `Sub-agent: ${title}` : title, reveal),
    task: task && toLabelText(task),
    code: code && toExactText(code, reveal),
    always: pending.always && toExactText(pending.always, reveal),
  };
}
