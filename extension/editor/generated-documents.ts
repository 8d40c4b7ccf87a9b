// Opens the text that a command generates in an editor.
import * as vscode from 'vscode';
import type { GeneratedDocument } from '../commands/types';
import { getCodeColumn } from './text-editors';

const READ_ONLY_SCHEME = 'longwick-output';

export class GeneratedDocuments {
  /** The latest text of each read-only document, by its URI's path. */
  private readonly texts = new Map<string, string>();
  private readonly textChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(READ_ONLY_SCHEME, {
    onDidChange: this.textChanged.event,
    provideTextDocumentContent: ({ path }) => this.texts.get(path) ?? '[Run the command again to see its output.]\n',
  });

  async open(document: GeneratedDocument): Promise<void> {
    const opened = await this.createDocument(document);
    await vscode.window.showTextDocument(opened, { viewColumn: getCodeColumn() });
  }

  dispose(): void {
    this.provider.dispose();
    this.textChanged.dispose();
  }

  private createDocument({ language, text, readOnlyName }: GeneratedDocument): Thenable<vscode.TextDocument> {
    if (!readOnlyName) return vscode.workspace.openTextDocument({ language, content: text });
    const uri = vscode.Uri.from({ scheme: READ_ONLY_SCHEME, path: `/${readOnlyName}` });
    this.texts.set(uri.path, text);
    this.textChanged.fire(uri);
    return vscode.workspace.openTextDocument(uri);
  }
}
