import { relative } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../base/errors';
import { tryRealPath } from '../base/file-system';
import { reportSavedFile } from '../workspace/checkpoints/running-commands';
import type { Documents } from '../workspace/types';
import { watchErrors } from './diagnostics';
import { findChangedSpan } from './changed-span';

export const resolveRealPath = (path: string): string => tryRealPath(path) ?? path;

/** Tools resolve symlinks and the editor does not. `relative` also knows that Windows ignores letter case. */
function hasPath(document: vscode.TextDocument, path: string): boolean {
  return document.uri.scheme === 'file' && relative(resolveRealPath(document.uri.fsPath), resolveRealPath(path)) === '';
}

function findUnsavedDocument(path: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.isDirty && hasPath(document, path));
}

/** Keeps a document that the user saves during a command from being credited to that command. */
export function registerSaveReporter(): vscode.Disposable {
  return vscode.workspace.onDidSaveTextDocument(({ uri }) => {
    if (uri.scheme === 'file') reportSavedFile(resolveRealPath(uri.fsPath));
  });
}

export const documents: Documents = {
  getUnsavedText: (path) => findUnsavedDocument(path)?.getText(),

  listUnsavedPaths: () =>
    vscode.workspace.textDocuments
      .filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file')
      .map(({ uri }) => resolveRealPath(uri.fsPath)),

  async replaceUnsaved(path, text) {
    const document = findUnsavedDocument(path);
    if (!document)
      throw new UserError(
        'file_changed',
        `${path} was saved or closed a moment ago. Read it again, then repeat the edit.`,
      );
    // Replacing only what differs keeps the user's cursor, folds and scroll position.
    const { start, end, replacement } = findChangedSpan(document.getText(), text);
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, new vscode.Range(document.positionAt(start), document.positionAt(end)), replacement);
    if (!(await vscode.workspace.applyEdit(edit)))
      throw new UserError(
        'file_changed',
        `The editor refused the edit, as ${path} is being typed in. Read it again, then repeat the edit.`,
      );
  },

  watchErrors: (path) =>
    watchErrors(
      vscode.workspace.textDocuments.find((document) => hasPath(document, path))?.uri ?? vscode.Uri.file(path),
    ),
};
