import * as vscode from 'vscode';
import type { Host } from '../agent/types';
import { UserError } from '../base/errors';
import type { SettingsStore } from '../settings/schema';
import type { McpHost } from '../tools/mcp/host';
import { findRipgrep } from '../workspace/ripgrep';
import { probeSandbox } from '../workspace/sandbox/probe';
import { documents } from './documents';
import { editorModels } from './language-models';

/** Implements `Host` for VS Code. Workspace folders, trust and focus are getters, so they are never stale. */
export function createHost(secrets: vscode.SecretStorage, settings: SettingsStore): Host & McpHost {
  let ripgrep: Promise<string> | undefined;
  return {
    settings,
    secrets: {
      get: async (name) => secrets.get(name),
      set: async (name, value) => (value === undefined ? secrets.delete(name) : secrets.store(name, value)),
    },
    workspace: {
      get folders() {
        return (vscode.workspace.workspaceFolders ?? [])
          .filter(({ uri }) => uri.scheme === 'file')
          .map(({ uri }) => uri.fsPath);
      },
      get trusted() {
        return vscode.workspace.isTrusted;
      },
      documents,
      getEncodings: (path) => ({
        editor: vscode.workspace.getConfiguration('files', vscode.Uri.file(path)).get<string>('encoding'),
        fallback: settings.get().fallbackEncoding,
      }),
      getRipgrepPath: () => (ripgrep ??= findRipgrep(vscode.env.appRoot)),
      probeSandbox,
    },
    editorModels,
    editorVersion: `${vscode.env.appName} ${vscode.version}${vscode.env.remoteName ? ' (remote)' : ''}`,
    interactive: true,
    isFocused: () => vscode.window.state.focused,
    askText: async (question) => vscode.window.showInputBox({ ...question, ignoreFocusOut: true }),
    // The OAuth redirect goes to this machine's loopback, which a browser on another machine cannot reach.
    async askForAddress(prompt, signal) {
      if (!vscode.env.remoteName && vscode.env.uiKind === vscode.UIKind.Desktop) return undefined;
      const cancellation = new vscode.CancellationTokenSource();
      signal.addEventListener('abort', () => cancellation.cancel());
      return vscode.window.showInputBox({ prompt, ignoreFocusOut: true }, cancellation.token);
    },
    async openUrl(url) {
      // A Uri re-encodes the query, which corrupts `redirect_uri`. A string is passed through unchanged.
      const opened = await vscode.env.openExternal(url as unknown as vscode.Uri);
      if (!opened)
        throw new UserError(
          'url_not_opened',
          `${new URL(url).host} was not opened. Try again, and let the editor open it.`,
        );
    },
  };
}
