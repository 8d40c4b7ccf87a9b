// One approval for the edits of a reply. The calls still run one at a time: the first edit that needs approval previews
// the remaining ones, and the response applies to each later edit that is identical to its preview.
import { isDeepStrictEqual } from 'node:util';
import { type EditPermission, type Permission, PermissionDeniedError, type ProposedEdit } from '../permissions/types';
import type { FileView, ToolCall } from '../session/content';
import { createEditPermission } from '../tools/files/save';
import type { EditRevision, Tool, ToolContext } from '../tools/types';
import { type FileText, readCurrentText } from '../workspace/text-file';
import type { AgentContext } from './agent-context';

interface PreviewedEdit {
  callId: string;
  permission: EditPermission;
  rule?: string;
}

/** Returns one edit per file, from its first text to its last. */
function mergeByFile(edits: PreviewedEdit[]): ProposedEdit[] {
  const editsByPath = new Map<string, ProposedEdit>();
  for (const { permission, rule } of edits) {
    const first = editsByPath.get(permission.path);
    editsByPath.set(permission.path, {
      ...permission,
      ...first,
      after: permission.after,
      ...(rule && { rule }),
    });
  }
  return [...editsByPath.values()];
}

export class EditBatch {
  private readonly approvedEdits: PreviewedEdit[] = [];
  private readonly refusedCallIds = new Set<string>();
  private readonly revisions = new Map<string, EditRevision>();

  constructor(
    private readonly agentContext: AgentContext,
    private readonly tools: Tool[],
  ) {}

  /** Returns `context` with its edit permissions routed through this batch. */
  wrapContext(context: ToolContext): ToolContext {
    return {
      ...context,
      editRevisions: this.revisions,
      requestPermission: async (permission, withdrawal) => {
        if (this.refusedCallIds.has(context.callId))
          throw new PermissionDeniedError('Not done: the user refused this together with the earlier edit.');
        if (permission.kind !== 'edit' || !this.agentContext.services.host.interactive)
          return context.requestPermission(permission, withdrawal);
        return void (await this.requestEdit(permission, context));
      },
    };
  }

  private async requestEdit(permission: EditPermission, context: ToolContext): Promise<void> {
    const { approvals, parent } = this.agentContext;
    const { callId, signal } = context;
    const isThisEdit = (edit: PreviewedEdit): boolean =>
      edit.callId === callId && isDeepStrictEqual(edit.permission, permission);
    if (!(await approvals.findApprovalRequest(permission)) || this.approvedEdits.some(isThisEdit)) return;

    const previewedEdits = await this.previewOpenCalls(permission, context);
    // A hook may have changed the call's arguments, or the file may have changed since the call read it.
    const edits = previewedEdits.some(isThisEdit) ? previewedEdits : [{ callId, permission }];
    const proposals = mergeByFile(edits);
    try {
      await approvals.ask(permission, { callId, agent: parent?.agent, signal, edits: proposals });
    } catch (error) {
      if (error instanceof PermissionDeniedError && error.isUserResponse)
        for (const edit of edits) this.refusedCallIds.add(edit.callId);
      throw error;
    }
    this.approvedEdits.push(...edits);
    for (const { path, after: proposedText, revisedText } of proposals) {
      const callIds = edits.filter((edit) => edit.permission.path === path).map((edit) => edit.callId);
      if (proposedText === null || revisedText === undefined) this.revisions.delete(path);
      else this.revisions.set(path, { callIds, proposedText, revisedText });
    }
  }

  /** Plans each open edit call on the result of those before it, and returns the edits that need approval. */
  private async previewOpenCalls(requested: EditPermission, context: ToolContext): Promise<PreviewedEdit[]> {
    const { approvals, conversation, workspace } = this.agentContext;
    const plannedTexts = new Map<string, FileText | undefined>();
    const plannedViews: FileView[] = [];
    let isRunningCallPlanned = false;
    const readText = async (path: string): Promise<FileText | undefined> =>
      plannedTexts.has(path) ? plannedTexts.get(path) : readCurrentText(workspace, path);

    const previewCall = async ({ id: callId, name, input: json }: ToolCall): Promise<PreviewedEdit[]> => {
      const planEdit = this.tools.find((tool) => tool.name === name)?.planEdit;
      if (!planEdit || this.refusedCallIds.has(callId)) return [];
      // The running call already has its other permissions. A later call that lacks one asks when it runs.
      const requestPermission = async (permission: Permission): Promise<undefined> => {
        if (callId !== context.callId && (await approvals.findApprovalRequest(permission)))
          throw new PermissionDeniedError(`${name} needs a ${permission.kind} approval first.`);
      };
      const getFileViews = (path: string): FileView[] =>
        context.getFileViews(path).concat(plannedViews.filter((view) => view.path === path));
      const input: unknown = JSON.parse(json);
      await requestPermission({ kind: 'tool', name, input });
      const { changes, output } = await planEdit(
        input,
        { ...context, callId, requestPermission, getFileViews },
        readText,
      );

      const permissions = changes.map(createEditPermission);
      if (callId === context.callId)
        isRunningCallPlanned = permissions.some((permission) => isDeepStrictEqual(permission, requested));
      const edits: PreviewedEdit[] = [];
      for (const permission of permissions) {
        const request = await approvals.findApprovalRequest(permission);
        if (request) edits.push({ callId, permission, rule: request.rule });
      }
      for (const { location, current, after: raw } of changes)
        plannedTexts.set(location.path, raw === null ? undefined : { unsaved: false, ...current, raw, content: raw });
      plannedViews.push(...(output.file ? [output.file] : []), ...(output.otherFiles ?? []));
      return edits;
    };

    const edits: PreviewedEdit[] = [];
    for (const call of conversation.openCalls) {
      try {
        edits.push(...(await previewCall(call)));
      } catch (error) {
        // A later call reports its own error when it runs. A denied file of this call fails it before the user is asked.
        if (call.id === context.callId && isRunningCallPlanned) throw error;
      }
    }
    return edits;
  }
}
