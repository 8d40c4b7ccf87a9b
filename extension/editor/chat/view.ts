import * as vscode from 'vscode';
import { formatPlural } from '../../protocol/format';
import type { Attachment } from '../../session/content';
import type { Sessions } from '../sessions';
import { renderWebviewHtml } from '../webview-page';
import type { Chat } from './chat';
import type { ViewLocation } from './types';

const VIEW_ID = 'longwick.chat';
const TAB_VIEW_TYPE = 'longwick.chatTab';

export interface ChatControls {
  /** Runs a slash command, with its result in the panel. */
  run(line: string): Promise<void>;
  focus(): Promise<void>;
  openProviderForm(): Promise<void>;
  attach(attachment: Attachment): Promise<void>;
  openInEditor(): void;
}

/** Registers the chat's side-bar view and editor tab. The chat's implementation is loaded on first use. */
export function registerChat(context: vscode.ExtensionContext, loadSessions: () => Promise<Sessions>): ChatControls {
  let started: Promise<Chat> | undefined;
  let tab: vscode.WebviewPanel | undefined;
  let side: vscode.WebviewView | undefined;
  const chat = (): Promise<Chat> =>
    (started ??= import('./editor-services').then(async ({ startChat }) => startChat(context, await loadSessions())));

  async function initializeWebview(
    container: vscode.WebviewView | vscode.WebviewPanel,
    location: ViewLocation,
  ): Promise<void> {
    const { webview } = container;
    const connection = (await chat()).connect(location, (message) => void webview.postMessage(message));
    webview.onDidReceiveMessage(connection.receive);
    container.onDidDispose(connection.close);
    webview.options = {
      enableScripts: true,
      localResourceRoots: [vscode.Uri.joinPath(context.extensionUri, 'dist', 'webview')],
    };
    webview.html = renderWebviewHtml(webview, context.extensionUri, 'chat');
  }

  async function initializeView(view: vscode.WebviewView): Promise<void> {
    const sessions = await loadSessions();
    const showBadge = (): void => {
      const value = sessions.waiting.length;
      view.badge = { value, tooltip: value ? `${formatPlural(value, 'session')} waiting for you` : '' };
    };
    const subscription = sessions.onDidChange(showBadge);
    side = view;
    view.onDidDispose(() => {
      subscription.dispose();
      side = undefined;
    });
    showBadge();
    return initializeWebview(view, 'side');
  }

  function initializeTab(panel: vscode.WebviewPanel): Promise<void> {
    tab = panel;
    panel.iconPath = new vscode.ThemeIcon('comment-discussion');
    panel.onDidDispose(() => (tab = undefined));
    return initializeWebview(panel, 'tab');
  }

  async function revealChat(attachments: Attachment[] = []): Promise<Chat> {
    const location = tab && (tab.visible || !side?.visible) ? 'tab' : 'side';
    if (location === 'tab') tab?.reveal();
    else await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    const shown = await chat();
    shown.focus(location, attachments);
    return shown;
  }

  // Retaining a hidden webview keeps its scroll position and avoids a reload.
  const webviewOptions = { retainContextWhenHidden: true };
  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(VIEW_ID, { resolveWebviewView: initializeView }, { webviewOptions }),
    vscode.window.registerWebviewPanelSerializer(TAB_VIEW_TYPE, { deserializeWebviewPanel: initializeTab }),
  );

  return {
    run: async (line) => (await revealChat()).run(line),
    focus: async () => void (await revealChat()),
    openProviderForm: async () => (await revealChat()).openProviderForm(),
    attach: async (attachment) => void (await revealChat([attachment])),
    openInEditor() {
      if (tab) tab.reveal();
      else
        void initializeTab(
          vscode.window.createWebviewPanel(TAB_VIEW_TYPE, 'Longwick', vscode.ViewColumn.Active, webviewOptions),
        );
    },
  };
}
