import { statSync } from 'node:fs';
import { sep } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../base/errors';
import { listWorkspaceFiles } from '../tools/files/file-walk';
import type { Workspace } from '../workspace/types';
import { findExistingPath } from './paths';

const isChatTabActive = (): boolean =>
  vscode.window.tabGroups.activeTabGroup.activeTab?.input instanceof vscode.TabInputWebview;

/** Returns the column in which to open a file, avoiding the chat's column when the chat is a tab. */
export function getCodeColumn(): vscode.ViewColumn {
  return isChatTabActive()
    ? (vscode.window.visibleTextEditors[0]?.viewColumn ?? vscode.ViewColumn.Beside)
    : vscode.ViewColumn.Active;
}

/** The equivalent of `getCodeColumn` for a command that takes no column and opens in the active group. */
export async function focusCodeGroup(): Promise<void> {
  if (!isChatTabActive()) return;
  const hasOtherGroup = vscode.window.tabGroups.all.length > 1;
  await vscode.commands.executeCommand(`workbench.action.${hasOtherGroup ? 'focusNextGroup' : 'newGroupRight'}`);
}

/** Replies often name a file by a suffix of its path. */
async function findByPathSuffix(workspace: Workspace, path: string): Promise<string | undefined> {
  const suffix = sep + path.replaceAll('/', sep);
  const matches = (await listWorkspaceFiles(workspace)).filter((file) => file.endsWith(suffix));
  if (matches.length === 0) throw new UserError('no_such_file', `There is no file ${path} in this workspace.`);
  return matches.length === 1 ? matches[0] : vscode.window.showQuickPick(matches, { title: `Which ${path}?` });
}

export async function openFile(workspace: Workspace, path: string, line?: number): Promise<void> {
  const found = findExistingPath(workspace, path) ?? (await findByPathSuffix(workspace, path));
  if (!found) return;
  const uri = vscode.Uri.file(found);
  if (statSync(found).isDirectory()) return vscode.commands.executeCommand('revealInExplorer', uri);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand('vscode.open', uri, { selection, viewColumn: getCodeColumn() });
}

/** Replaces the selection, or inserts at the cursor, as one edit that the user can undo. */
export async function insertAtCursor(text: string): Promise<void> {
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (each) => each?.viewColumn !== undefined && !each.document.uri.scheme.startsWith('longwick-'),
  );
  if (!editor)
    throw new UserError('no_active_editor', 'No file is open to insert into. Open one and place the cursor first.');
  const inserted = await editor.edit((edit) => editor.selections.forEach((selection) => edit.replace(selection, text)));
  if (!inserted)
    throw new UserError(
      'read_only_document',
      `${editor.document.fileName} cannot be edited. Place the cursor in another file.`,
    );
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
}

export function listOpenTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}
