import { homedir } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import * as vscode from 'vscode';
import { fromDashboardSchema, type FromDashboard, type SessionUsage, type ToDashboard } from '../protocol/dashboard';
import { getErrorMessage } from '../base/errors';
import { maskSecrets } from '../protocol/secrets';
import { listSessionFiles } from '../session/store';
import { renderWebviewHtml } from './webview-page';

/** Interval at which loading posts a partial result and yields to the extension host's event loop. */
const BATCH_MS = 150;
/** Other windows and the command line also write sessions, so the files are polled while the tab is visible. */
const POLL_INTERVAL_MS = 2000;

let openPanel: vscode.WebviewPanel | undefined;

/** Returns the version of the sessions that were sent, or `undefined` if a later load superseded this one. */
async function sendSessions(
  post: (message: ToDashboard) => void,
  isCurrent: () => boolean,
): Promise<string | undefined> {
  const files = listSessionFiles();
  const { readUsageHistory } = await import('../usage/history');
  let sessions: SessionUsage[] = [];
  let first = true;
  let batchDeadline = performance.now() + BATCH_MS;
  for (const { id, title, project, slots, damaged } of readUsageHistory(files)) {
    sessions.push({ id, title: maskSecrets(title), project, slots, damaged });
    if (performance.now() < batchDeadline) continue;
    post({ type: 'sessions', sessions, first, last: false });
    await setImmediate();
    if (!isCurrent()) return undefined;
    [sessions, first, batchDeadline] = [[], false, performance.now() + BATCH_MS];
  }
  post({ type: 'sessions', sessions, first, last: true });
  return getSessionsVersion(files);
}

async function saveCsv({ grouping, groups }: Extract<FromDashboard, { type: 'export' }>): Promise<void> {
  const target = await vscode.window.showSaveDialog({
    title: 'Export Usage',
    defaultUri: vscode.Uri.joinPath(vscode.Uri.file(homedir()), `longwick-usage-by-${grouping}.csv`),
    filters: { CSV: ['csv'] },
  });
  if (!target) return;
  const { formatUsageCsv } = await import('../usage/csv');
  await vscode.workspace.fs.writeFile(target, Buffer.from(formatUsageCsv(grouping, groups)));
}

/** Changes when any process appends to, creates or deletes a session. */
function getSessionsVersion(files = listSessionFiles()): string {
  return `${files.length} ${files.reduce((sum, { bytes }) => sum + bytes, 0)}`;
}

export function openDashboard(context: vscode.ExtensionContext): void {
  if (openPanel) return openPanel.reveal();
  const options = { enableFindWidget: true };
  attachDashboard(
    context,
    vscode.window.createWebviewPanel('longwick.usage', 'Longwick Usage', vscode.ViewColumn.Active, options),
  );
}

/** Shows the dashboard in `panel`, which is new or was restored after a window reload. */
export function attachDashboard(context: vscode.ExtensionContext, panel: vscode.WebviewPanel): void {
  // A hidden tab is restored only when it is revealed, so another dashboard may have been opened since.
  openPanel?.dispose();
  openPanel = panel;
  panel.webview.options = {
    enableScripts: true,
    localResourceRoots: [vscode.Uri.joinPath(context.extensionUri, 'dist', 'webview')],
  };
  panel.iconPath = new vscode.ThemeIcon('graph');
  let latestLoad = 0;
  const post = (message: ToDashboard): void => {
    if (openPanel === panel) void panel.webview.postMessage(message);
  };

  let loadedVersion: string | undefined;
  const pollTimer = setInterval(() => {
    if (panel.visible && loadedVersion && loadedVersion !== getSessionsVersion()) post({ type: 'stale' });
  }, POLL_INTERVAL_MS);
  panel.onDidDispose(() => {
    clearInterval(pollTimer);
    openPanel = undefined;
  });
  panel.webview.onDidReceiveMessage((received: unknown) => {
    const { data: message } = fromDashboardSchema.safeParse(received);
    if (message?.type === 'load') {
      const load = ++latestLoad;
      loadedVersion = undefined;
      sendSessions(post, () => openPanel === panel && load === latestLoad).then(
        (version) => (loadedVersion = version ?? loadedVersion),
        (error: unknown) =>
          post({ type: 'failed', message: `Cannot read the saved sessions: ${getErrorMessage(error)}` }),
      );
    } else if (message?.type === 'export') {
      saveCsv(message).catch((error: unknown) =>
        vscode.window.showErrorMessage(`The usage export was not saved: ${getErrorMessage(error)}`),
      );
    }
  });
  panel.webview.html = renderWebviewHtml(panel.webview, context.extensionUri, 'dashboard');
}
