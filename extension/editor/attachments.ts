import { readdir, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../base/errors';
import { formatCount } from '../protocol/format';
import { MAX_ATTACHMENT_CHARS } from '../protocol/prompt-limits';
import type { Attachment } from '../session/content';
import { toWorkspacePath } from '../base/workspace-path';
import { readImage } from '../tools/files/image';
import { resolveAndClassifyPath } from '../workspace/paths';
import { readText } from '../workspace/text-file';
import type { Workspace } from '../workspace/types';
import type { TextAttachment } from './chat/types';
import { describeProblem, isUnvisited } from './diagnostics';
import type { MentionTarget } from '../base/mention-syntax';
import { describeRestriction, loadReadRestrictions } from '../permissions/restrictions';

/** Longer listings cost more tokens than they are worth; the model can list or search for the rest. */
const MAX_DIRECTORY_ENTRIES = 300;
const MAX_PROBLEMS = 100;

function createTextAttachment(label: string, text: string): TextAttachment {
  if (text.length > MAX_ATTACHMENT_CHARS) {
    throw new UserError(
      'attachment_too_large',
      `${label} has ${formatCount(text.length)} characters, and an attachment holds ${formatCount(MAX_ATTACHMENT_CHARS)}. Add a part, as in @file:1-200, or name the file without @ and Longwick will search it.`,
    );
  }
  return { type: 'text', label, text: text || '(empty)' };
}

function formatList(items: string[], limit: number): string {
  return [...items.slice(0, limit), ...(items.length > limit ? [`… and ${items.length - limit} more`] : [])].join('\n');
}

function formatRangeLabel(name: string, first: number, last: number): string {
  return `${name}:${first}${last > first ? `-${last}` : ''}`;
}

function formatSelectionLabel(workspace: Workspace, document: vscode.TextDocument, range: vscode.Range): string {
  // A selection of whole lines ends at the start of the next.
  const last = range.end.line + (range.end.character === 0 && !range.isSingleLine ? 0 : 1);
  return formatRangeLabel(toWorkspacePath(workspace, document.fileName), range.start.line + 1, last);
}

function createLineRangeAttachment(name: string, text: string, [first, last]: [number, number]): Attachment {
  const lines = text.split(/(?<=\n)/);
  if (first < 1 || last < first || first > lines.length)
    throw new UserError(
      'invalid_range',
      `${name} has lines 1 to ${lines.length}, so ${first}-${last} is not a range in it.`,
    );
  return createTextAttachment(
    formatRangeLabel(name, first, Math.min(last, lines.length)),
    lines.slice(first - 1, last).join(''),
  );
}

/** Attaching a file is the user's approval, so only `deny` rules apply. */
async function assertAttachable(workspace: Workspace, path: string): Promise<void> {
  const rule = (await loadReadRestrictions(workspace))(path, resolveAndClassifyPath(workspace, path).path);
  if (rule?.effect === 'deny')
    throw new UserError(
      'permission_denied',
      `${toWorkspacePath(workspace, path)} was not attached: ${describeRestriction(rule)} denies reading it.`,
    );
}

/** Attaches a file's text or image, or the entry names of a directory. */
export async function createFileAttachment(
  workspace: Workspace,
  path: string,
  lines?: MentionTarget['lines'],
): Promise<Attachment> {
  const name = toWorkspacePath(workspace, path);
  const { inside, path: target } = resolveAndClassifyPath(workspace, path);
  // The user picked a path inside the workspace, and may not know that it is a symlink to an outside file.
  if (!inside && workspace.folders.some((folder) => path.startsWith(folder + sep)))
    throw new UserError(
      'outside_workspace',
      `${name} is a link to ${target}, outside the workspace. To attach that, mention its own path.`,
    );

  await assertAttachable(workspace, path);

  const stats = await stat(path);
  if (stats.isDirectory()) {
    const findRule = await loadReadRestrictions(workspace);
    const entries = await readdir(path, { withFileTypes: true });
    const names = entries
      .filter((entry) => findRule(join(path, entry.name), join(target, entry.name))?.effect !== 'deny')
      .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''));
    return createTextAttachment(`${name}/`, formatList(names.sort(), MAX_DIRECTORY_ENTRIES));
  }
  const image = (await readImage(target))?.images?.[0];
  if (image) return { type: 'image', label: name, image };
  const text = await readText(workspace, target);
  return lines ? createLineRangeAttachment(name, text, lines) : createTextAttachment(name, text);
}

/** Returns one attachment per selection in the active editor, or the cursor's line if nothing is selected. */
export async function createSelectionAttachments(workspace: Workspace): Promise<Attachment[]> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new UserError('no_active_editor', 'No file is open. Select some text in an editor first.');
  const { document } = editor;
  await assertAttachable(workspace, document.fileName);
  const selected = editor.selections.filter(({ isEmpty }) => !isEmpty);
  return (selected.length > 0 ? selected : [document.lineAt(editor.selection.active).range]).map((range) =>
    createTextAttachment(formatSelectionLabel(workspace, document, range), document.getText(range)),
  );
}

/** A closed multi-file diff leaves its editors in `visibleTextEditors`. Like all editors in a diff, they have no column. */
function mayShowDiff(): boolean {
  return vscode.window.tabGroups.all.some(
    ({ activeTab: tab }) =>
      tab && !(tab.input instanceof vscode.TabInputText || tab.input instanceof vscode.TabInputWebview),
  );
}

/**
 * Describes the cursor or selection, so that "this file" and "these lines" can be resolved. Contains no file content.
 */
export function getEditorContext(workspace: Workspace): TextAttachment | undefined {
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (each) =>
      each?.document.uri.scheme === 'file' &&
      vscode.workspace.getWorkspaceFolder(each.document.uri) &&
      (each.viewColumn !== undefined || mayShowDiff()) &&
      !isUnvisited(each),
  );
  if (!editor) return undefined;
  const { document, selection } = editor;
  return createTextAttachment(
    `${selection.isEmpty ? 'Cursor at' : 'Selected'} ${formatSelectionLabel(workspace, document, selection)}`,
    'This is where the user is in the editor. It may be unrelated to the message.',
  );
}

/** Lists the editor's errors, then its warnings. */
export function createProblemsAttachment(workspace: Workspace): Attachment {
  const reports = vscode.languages.getDiagnostics();
  const formatBySeverity = (requestedSeverity: vscode.DiagnosticSeverity, word: string): string[] =>
    reports.flatMap(([uri, problems]) =>
      problems
        .filter(({ severity }) => severity === requestedSeverity)
        .map((problem) => `${word} ${toWorkspacePath(workspace, uri.fsPath)}:${describeProblem(problem)}`),
    );
  const problems = [
    ...formatBySeverity(vscode.DiagnosticSeverity.Error, 'error'),
    ...formatBySeverity(vscode.DiagnosticSeverity.Warning, 'warning'),
  ];
  return createTextAttachment(
    'Problems',
    formatList(problems, MAX_PROBLEMS) || 'The editor reports no errors or warnings.',
  );
}
