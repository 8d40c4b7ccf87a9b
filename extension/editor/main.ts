import * as vscode from 'vscode';
import { setLogSink } from '../base/logger';
import { registerChat } from './chat/view';
import type { EditorCore } from './core';
import { showError } from './notify';
import { registerPalette } from './palette';
import type { Sessions } from './sessions';
import { registerTerminalRecorder } from './terminal-output';

let core: Promise<EditorCore> | undefined;

/** Only registers handlers. The core loads on first use, or right after activation for the status bar item. */
export function activate(context: vscode.ExtensionContext): void {
  const logChannel = vscode.window.createOutputChannel('Longwick', { log: true });
  setLogSink((level, entry) => logChannel[level](entry));
  const loadSessions = async (): Promise<Sessions> => {
    core ??= import('./core').then(({ startCore }) => startCore(context));
    return (await core).sessions;
  };
  const loadTimer = setTimeout(() => loadSessions().catch(showError));
  context.subscriptions.push(
    { dispose: () => clearTimeout(loadTimer) },
    { dispose: () => setLogSink(undefined) },
    logChannel,
    registerPalette(context, loadSessions, registerChat(context, loadSessions), logChannel),
    vscode.window.registerWebviewPanelSerializer('longwick.usage', {
      deserializeWebviewPanel: async (panel) => (await import('./dashboard')).attachDashboard(context, panel),
    }),
    registerTerminalRecorder(),
  );
}

export async function deactivate(): Promise<void> {
  await (await core)?.close();
}
