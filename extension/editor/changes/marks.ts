// Marks the active session's hunks in text editors: decorations, code lenses and a quick diff.
import * as vscode from 'vscode';
import { logError } from '../../base/logger';
import { formatPlural } from '../../protocol/format';
import { type Hunk, revertHunks } from '../../workspace/hunks';
import { resolveRealPath } from '../documents';
import { getActionId, HAS_HUNKS_KEY } from '../manifest';
import type { Sessions } from '../sessions';
import { SessionHunks } from './session-hunks';

const BASELINE_SCHEME = 'longwick-baseline';
/** Debounce interval for typing and for the events of one step. */
const REFRESH_DELAY_MS = 100;
const MAX_HOVER_LINES = 40;

function createDecorationType(isRemoval: boolean): vscode.TextEditorDecorationType {
  const color = new vscode.ThemeColor(`editorGutter.${isRemoval ? 'deleted' : 'added'}Background`);
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: isRemoval ? undefined : new vscode.ThemeColor('diffEditor.insertedLineBackground'),
    // High-contrast themes define no background, so the border has to mark the lines alone.
    borderColor: color,
    borderStyle: 'solid',
    borderWidth: isRemoval ? '1px 0 0' : '0 0 0 2px',
    overviewRulerColor: color,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
}

/** A hunk that only removed lines is located at the line after them. */
export function getHunkRange(document: vscode.TextDocument, { start, end }: Hunk): vscode.Range {
  const clampLine = (line: number): number => Math.min(line, document.lineCount - 1);
  return document.lineAt(clampLine(start)).range.union(document.lineAt(clampLine(Math.max(start, end - 1))).range);
}

function createHover({ lines }: Hunk, languageId: string): vscode.MarkdownString | undefined {
  if (!lines.length) return undefined;
  return new vscode.MarkdownString()
    .appendText(`Longwick removed ${formatPlural(lines.length, 'line')}:`)
    .appendCodeblock(lines.slice(0, MAX_HOVER_LINES).join('').trimEnd(), languageId);
}

export class ChangeMarks {
  private current: SessionHunks;
  private timer: NodeJS.Timeout | undefined;
  /** Exists only while the session has changed files, since it adds an entry to the Source Control view. */
  private sourceControl: { control: vscode.SourceControl; group: vscode.SourceControlResourceGroup } | undefined;
  private readonly additionType = createDecorationType(false);
  private readonly removalType = createDecorationType(true);
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  private readonly baselineChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly subscriptions: vscode.Disposable;
  /** The paths in the source control's group, joined. */
  private listedPaths = '';

  constructor(private readonly sessions: Sessions) {
    this.current = new SessionHunks(sessions.active);
    const scheduleRefresh = (): void => this.scheduleRefresh();
    this.subscriptions = vscode.Disposable.from(
      this.additionType,
      this.removalType,
      this.lensesChanged,
      this.baselineChanged,
      sessions.onDidChange(scheduleRefresh),
      // Debounced, because one command can append thousands of events.
      sessions.onDidChangeFile(scheduleRefresh),
      vscode.window.onDidChangeVisibleTextEditors(scheduleRefresh),
      vscode.window.onDidChangeActiveTextEditor(scheduleRefresh),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.findPath(document.uri) && scheduleRefresh()),
      vscode.languages.registerCodeLensProvider(
        { scheme: 'file' },
        {
          onDidChangeCodeLenses: this.lensesChanged.event,
          provideCodeLenses: (document) => this.createLenses(document),
        },
      ),
      vscode.workspace.registerTextDocumentContentProvider(BASELINE_SCHEME, {
        onDidChange: this.baselineChanged.event,
        provideTextDocumentContent: (uri) => this.readBaseline(uri),
      }),
    );
    scheduleRefresh();
  }

  /** The active session's hunks, up to date with its log. */
  get hunks(): SessionHunks {
    if (this.current.agent !== this.sessions.active) this.current = new SessionHunks(this.sessions.active);
    this.current.update();
    return this.current;
  }

  /** Returns the real path of `uri` if the session changed that file. */
  findPath(uri: vscode.Uri): string | undefined {
    if (uri.scheme !== 'file') return undefined;
    const path = resolveRealPath(uri.fsPath);
    return this.hunks.hasPath(path) ? path : undefined;
  }

  async listHunks(document: vscode.TextDocument): Promise<Hunk[]> {
    const path = this.findPath(document.uri);
    return path ? (await this.hunks.getHunks(path, document.getText())).hunks : [];
  }

  scheduleRefresh(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.refresh().catch((error: unknown) => logError('Marking changes failed', error));
    }, REFRESH_DELAY_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.sourceControl?.control.dispose();
    this.subscriptions.dispose();
  }

  private async refresh(): Promise<void> {
    this.lensesChanged.fire();
    this.refreshSourceControl();
    for (const { uri } of vscode.workspace.textDocuments)
      if (uri.scheme === BASELINE_SCHEME) this.baselineChanged.fire(uri);
    let activeHunkCount = 0;
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const hunks = await this.listHunks(document);
      if (editor === vscode.window.activeTextEditor) activeHunkCount = hunks.length;
      const createOptions = (isRemoval: boolean): vscode.DecorationOptions[] =>
        hunks
          .filter(({ start, end }) => (start === end) === isRemoval)
          .map((hunk) => ({
            range: getHunkRange(document, hunk),
            hoverMessage: createHover(hunk, document.languageId),
          }));
      editor.setDecorations(this.additionType, createOptions(false));
      editor.setDecorations(this.removalType, createOptions(true));
    }
    await vscode.commands.executeCommand('setContext', HAS_HUNKS_KEY, activeHunkCount > 0);
  }

  private refreshSourceControl(): void {
    const { paths } = this.hunks;
    if (paths.join('\0') === this.listedPaths) return;
    this.listedPaths = paths.join('\0');
    if (!paths.length) return void (this.sourceControl = void this.sourceControl?.control.dispose());
    if (!this.sourceControl) {
      const control = vscode.scm.createSourceControl('longwick', 'Longwick');
      control.inputBox.visible = false;
      // The view's badge is for uncommitted files, which git already counts.
      control.count = 0;
      this.sourceControl = { control, group: control.createResourceGroup('changes', 'Changed in This Session') };
    }
    this.sourceControl.group.resourceStates = paths
      .map((path) => vscode.Uri.file(path))
      .map((uri) => ({ resourceUri: uri, command: { title: 'Open', command: 'vscode.open', arguments: [uri] } }));
    // Assigning a provider makes the editor ask again for the files that are already open.
    this.sourceControl.control.quickDiffProvider = {
      provideOriginalResource: (uri) => (this.findPath(uri) ? uri.with({ scheme: BASELINE_SCHEME }) : undefined),
    };
  }

  private async readBaseline(uri: vscode.Uri): Promise<string> {
    const fileUri = uri.with({ scheme: 'file' });
    const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === fileUri.toString());
    const [path, text] = [this.findPath(fileUri), document?.getText() ?? ''];
    const tracked = path && (await this.hunks.getHunks(path, text));
    return tracked && tracked.hunks.length ? revertHunks(tracked) : text;
  }

  private async createLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const hunks = await this.listHunks(document);
    return hunks.flatMap((hunk, index) => {
      const range = getHunkRange(document, hunk);
      const target = [document.uri, hunk.id];
      const summary = `Longwick ${index + 1} of ${hunks.length}: +${hunk.end - hunk.start} −${hunk.lines.length}`;
      return [
        { title: '$(check) Keep', command: getActionId('keepChange'), arguments: target },
        { title: '$(discard) Undo', command: getActionId('undoChange'), arguments: target },
        { title: summary, tooltip: 'Go to the next change', command: getActionId('nextChange'), arguments: target },
      ].map((command) => new vscode.CodeLens(range, command));
    });
  }
}
