// Shows a proposed edit in the diff editor, where the user can revise, allow or refuse it.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Agent } from '../../agent/types';
import { UserError } from '../../base/errors';
import type { ProposedEdit } from '../../permissions/types';
import { BOM, stripBom } from '../../workspace/text-file';
import { PROPOSAL_SCHEME } from '../manifest';
import { showError } from '../notify';
import { getCodeColumn, listOpenTabs } from '../text-editors';

/** One side of a proposal's diff. Only the proposed text of a file that is not deleted is writable. */
interface ProposalFile {
  agent: Agent;
  approvalId: number;
  path: string;
  text: string;
  isWritable: boolean;
  modifiedAt: number;
}

function rejectOperation(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

export class ProposalEditors {
  private readonly files = new Map<string, ProposalFile>();
  private readonly subscriptions: vscode.Disposable;

  constructor() {
    const fileChanged = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
    const provider: vscode.FileSystemProvider = {
      onDidChangeFile: fileChanged.event,
      watch: () => vscode.Disposable.from(),
      stat: (uri) => {
        const { text, isWritable, modifiedAt } = this.getFile(uri);
        const permissions = isWritable ? undefined : vscode.FilePermission.Readonly;
        return { type: vscode.FileType.File, ctime: 0, mtime: modifiedAt, size: text.length, permissions };
      },
      // The byte-order mark makes the editor use UTF-8, whatever `files.encoding` says.
      readFile: (uri) => Buffer.from(BOM + stripBom(this.getFile(uri).text)),
      writeFile: (uri, content) => {
        const file = Object.assign(this.getFile(uri), {
          text: Buffer.from(content).toString(),
          modifiedAt: Date.now(),
        });
        this.reviseProposal(uri, file.text);
      },
      readDirectory: () => [],
      createDirectory: rejectOperation,
      delete: rejectOperation,
      rename: rejectOperation,
    };
    // The approval always holds the text on screen, so that Allow in the panel also writes it.
    this.subscriptions = vscode.Disposable.from(
      fileChanged,
      vscode.workspace.registerFileSystemProvider(PROPOSAL_SCHEME, provider, { isCaseSensitive: true }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document.uri.scheme === PROPOSAL_SCHEME && contentChanges.length)
          this.reviseProposal(document.uri, document.getText());
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        const file = this.files.get(uri.toString());
        if (file) this.reviseProposal(uri, file.modifiedAt ? file.text : undefined);
      }),
    );
  }

  /** The diff closes when the approval is answered, here or elsewhere. */
  async show(agent: Agent, approvalId: number, { path, before, after }: ProposedEdit): Promise<void> {
    const createUri = (side: string, text: string | null, isWritable: boolean): vscode.Uri => {
      const uri = vscode.Uri.file(path).with({ scheme: PROPOSAL_SCHEME, query: `${approvalId}-${side}` });
      if (!this.files.has(uri.toString()))
        this.files.set(uri.toString(), { agent, approvalId, path, text: text ?? '', isWritable, modifiedAt: 0 });
      return uri;
    };
    const [original, modified] = [createUri('before', before, false), createUri('after', after, after !== null)];
    const options = { viewColumn: getCodeColumn(), preview: false };
    await vscode.commands.executeCommand('vscode.diff', original, modified, `${basename(path)} (proposed)`, options);
    const closeIfAnswered = (): void => {
      if (agent.approvals.pending.some(({ id }) => id === approvalId)) return;
      unsubscribe();
      this.close(original, modified).catch(showError);
    };
    const unsubscribe = agent.subscribe(closeIfAnswered);
    closeIfAnswered();
  }

  /** `uri` is the resource of the title button that was pressed; the palette passes none. */
  async answer(uri: unknown, allow: boolean): Promise<void> {
    const target = uri instanceof vscode.Uri ? uri : vscode.window.activeTextEditor?.document.uri;
    const file = target && this.files.get(target.toString());
    if (!file) throw new UserError('proposal_not_found', 'No proposed edit is open in the active editor.');
    await file.agent.approvals.answer(file.approvalId, { allow });
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private getFile(uri: vscode.Uri): ProposalFile {
    const file = this.files.get(uri.toString());
    if (!file) throw vscode.FileSystemError.FileNotFound(uri);
    return file;
  }

  private reviseProposal(uri: vscode.Uri, text: string | undefined): void {
    const file = this.files.get(uri.toString());
    if (file?.isWritable) file.agent.approvals.reviseEdit(file.approvalId, file.path, text);
  }

  private async close(original: vscode.Uri, modified: vscode.Uri): Promise<void> {
    const isModifiedUri = (uri: vscode.Uri): boolean => uri.toString() === modified.toString();
    // Saving to memory prevents the editor's prompt about unsaved changes.
    await vscode.workspace.textDocuments.find(({ uri, isDirty }) => isDirty && isModifiedUri(uri))?.save();
    const tabs = listOpenTabs().filter(
      ({ input }) => input instanceof vscode.TabInputTextDiff && isModifiedUri(input.modified),
    );
    await vscode.window.tabGroups.close(tabs, true);
    for (const uri of [original, modified]) this.files.delete(uri.toString());
  }
}
