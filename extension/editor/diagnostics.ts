import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { truncateToLine } from '../base/text';
import { listOpenTabs } from './text-editors';
import { getTypeScriptErrors } from './typescript-errors';

/**
 * Language servers publish nothing for a file without changes in its diagnostics, so a clean edit may wait this long.
 */
const REPORT_WAIT_MS = 1500;
/** The first file of a language starts its server. */
const SERVER_START_WAIT_MS = 4000;
/** Servers publish diagnostics in rounds (syntax, then types), so reports are debounced. */
const DEBOUNCE_MS = 300;
const POLL_MS = 10;
/** Number of tabs opened only for validation that stay open, since the next edit is often in a recent file. */
const MAX_BACKGROUND_TABS = 5;
const MAX_MESSAGE_CHARS = 400;
/** Extensions activate for these languages, but report no errors worth waiting for. */
const PROSE_LANGUAGES = ['plaintext', 'markdown'];

const backgroundTabs: vscode.Uri[] = [];
const startedLanguages = new Set<string>();

export function describeProblem({ range, message, source }: vscode.Diagnostic): string {
  const position = `${range.start.line + 1}:${range.start.character + 1}`;
  return `${position} ${truncateToLine(message, MAX_MESSAGE_CHARS)}${source ? ` (${source})` : ''}`;
}

const isSameUri = (a: vscode.Uri, b: vscode.Uri): boolean => a.toString() === b.toString();

/**
 * Whether the editor is visible only because its file was opened for validation, and the user has not moved the cursor.
 */
export function isUnvisited({ document, selection }: vscode.TextEditor): boolean {
  return selection.end.isEqual(new vscode.Position(0, 0)) && backgroundTabs.some((uri) => isSameUri(uri, document.uri));
}

function findTab(uri: vscode.Uri): vscode.Tab | undefined {
  return listOpenTabs().find(({ input }) => input instanceof vscode.TabInputText && isSameUri(input.uri, uri));
}

/**
 * Heuristic, since VS Code has no API for this: the file has diagnostics, or an extension activates on its language.
 */
function hasServer({ uri, languageId }: vscode.TextDocument): boolean {
  if (vscode.languages.getDiagnostics(uri).length > 0) return true;
  if (PROSE_LANGUAGES.includes(languageId)) return false;
  return vscode.extensions.all.some(({ packageJSON }) =>
    (packageJSON as { activationEvents?: string[] }).activationEvents?.includes(`onLanguage:${languageId}`),
  );
}

function waitForDiagnostics(uri: vscode.Uri, waitMs: number): Promise<void> {
  return new Promise((resolve) => {
    let debounceTimer: NodeJS.Timeout | undefined;
    const deadline = setTimeout(stopWaiting, waitMs);
    const listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (!uris.some((changed) => isSameUri(changed, uri))) return;
      clearTimeout(debounceTimer);
      debounceTimer = setTimeout(stopWaiting, DEBOUNCE_MS);
    });
    function stopWaiting(): void {
      clearTimeout(deadline);
      clearTimeout(debounceTimer);
      listener.dispose();
      resolve();
    }
  });
}

/** Waits until `document.version` differs from `oldVersion`. The editor reloads a file only after its watcher fires. */
async function waitForReload(document: vscode.TextDocument, oldVersion: number | undefined): Promise<void> {
  for (let waited = 0; document.version === oldVersion && waited < REPORT_WAIT_MS; waited += POLL_MS)
    await sleep(POLL_MS);
}

/** Opens `uri` in a background tab without focus. Most language servers validate only files that have a tab. */
async function openInBackground(uri: vscode.Uri): Promise<void> {
  await vscode.commands.executeCommand('vscode.open', uri, { background: true, preserveFocus: true, preview: false });
  backgroundTabs.push(uri);
  for (const old of backgroundTabs.splice(0, backgroundTabs.length - MAX_BACKGROUND_TABS)) {
    const tab = findTab(old);
    if (tab && !tab.isActive && !tab.isDirty && !tab.isPinned) await vscode.window.tabGroups.close(tab, true);
  }
}

/** Waits for the file's diagnostics. The TypeScript server is queried directly, so a clean file needs no timeout. */
async function waitForValidation(document: vscode.TextDocument, changedFrom?: { version?: number }): Promise<void> {
  const { uri, languageId } = document;
  const hasTab = Boolean(findTab(uri));
  const waitMs = hasTab || startedLanguages.has(languageId) ? REPORT_WAIT_MS : SERVER_START_WAIT_MS;
  const report = (changedFrom || !hasTab) && waitForDiagnostics(uri, waitMs);
  startedLanguages.add(languageId);
  if (!hasTab) await openInBackground(uri);
  await waitForReload(document, changedFrom?.version);

  const expected = await getTypeScriptErrors(document);
  const shown = vscode.languages.getDiagnostics(uri).map(({ message }) => message);
  if (!expected) await report;
  else if (expected.some((message) => !shown.includes(message))) await waitForDiagnostics(uri, REPORT_WAIT_MS);
  // A linter may publish further diagnostics.
  else if (report) await waitForDiagnostics(uri, DEBOUNCE_MS);
}

/** Returns the file's errors after validation, or none if it has no language server. */
async function getReportedErrors(
  uri: vscode.Uri,
  changedFrom?: { version?: number },
): Promise<{ errors: vscode.Diagnostic[]; version?: number }> {
  if (!existsSync(uri.fsPath) || !vscode.workspace.isTrusted) return { errors: [] };
  // The editor refuses a binary or huge file, which no server checks either.
  const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
  if (!document || !hasServer(document)) return { errors: [] };

  await waitForValidation(document, changedFrom);
  const errors = vscode.languages
    .getDiagnostics(uri)
    .filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
  return { errors, version: document.version };
}

/** Records the file's current errors. The returned function lists the errors added since. */
export async function watchErrors(uri: vscode.Uri): Promise<() => Promise<string[]>> {
  const before = await getReportedErrors(uri);
  // Errors are compared by message, since an edit shifts line numbers.
  const known = before.errors.map(({ message }) => message);
  return async () => {
    const added: string[] = [];
    for (const error of (await getReportedErrors(uri, before)).errors) {
      const index = known.indexOf(error.message);
      if (index === -1) added.push(describeProblem(error));
      else known.splice(index, 1);
    }
    return added;
  };
}
