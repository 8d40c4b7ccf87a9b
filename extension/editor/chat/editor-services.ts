import * as vscode from 'vscode';
import { getEditorContext } from '../attachments';
import { loadReview } from '../changes/load';
import { GeneratedDocuments } from '../generated-documents';
import { getActionId, SETTINGS_SECTION } from '../manifest';
import { findMentionRanges, resolveMentions, searchMentions } from '../mentions';
import { insertAtCursor, openFile } from '../text-editors';
import type { Sessions } from '../sessions';
import { pickModel, setUpProvider } from '../setup';
import { Chat } from './chat';
import { watchGitBranch } from './git-branch';

/** When a picker closes, VS Code focuses the text editor, so further typing would go into a file. */
async function refocusChatAfter(picking: Promise<void>): Promise<void> {
  try {
    await picking;
  } finally {
    await vscode.commands.executeCommand(getActionId('openChat'));
  }
}

/** Creates the chat with services implemented on the VS Code API. */
export function startChat(context: vscode.ExtensionContext, sessions: Sessions): Chat {
  const { subscriptions, secrets } = context;
  const { host } = sessions.services;
  const refresh = (): void => chat.refresh();
  const generatedDocuments = new GeneratedDocuments();
  const chat: Chat = new Chat({
    getActiveAgent: () => sessions.active,
    listRunningAgents: () => sessions.running,
    openSession: (id) => sessions.open(id),
    getGitBranch: watchGitBranch(subscriptions, refresh),
    searchMentions: async (typed) =>
      (await searchMentions(host.workspace, typed)).map(({ mention, ...rest }) => ({ text: mention, ...rest })),
    findMentionRanges: (text) => findMentionRanges(host.workspace, text),
    resolveMentions: (text) => resolveMentions(host.workspace, text),
    getEditorContext: () => getEditorContext(host.workspace),
    manageTrust: async () => vscode.commands.executeCommand('workbench.trust.manage'),
    setUpProvider: (how) => refocusChatAfter(setUpProvider(sessions, how)),
    pickModel: () => refocusChatAfter(pickModel(sessions)),
    async openSettings(key, isWorkspaceSetting) {
      const command = `workbench.action.${isWorkspaceSetting ? 'openWorkspaceSettings' : 'openSettings'}`;
      if (key) await vscode.commands.executeCommand(command, { query: `@id:${SETTINGS_SECTION}.${key}` });
      else await vscode.commands.executeCommand(getActionId('openSettings'));
    },
    openFile: async (path, line) => openFile(host.workspace, path, line),
    openDocument: (document) => generatedDocuments.open(document),
    openLink: (url) => host.openUrl(url),
    showChanges: async (...args) => (await loadReview(context, sessions)).pages.show(...args),
    showProposal: async (...args) => (await loadReview(context, sessions)).proposals.show(...args),
    copy: async (text) => vscode.env.clipboard.writeText(text),
    insert: async (text) => insertAtCursor(text),
  });
  subscriptions.push(
    generatedDocuments,
    { dispose: () => chat.saveDraft() },
    sessions.onDidChange(refresh),
    secrets.onDidChange(refresh),
    vscode.workspace.onDidGrantWorkspaceTrust(refresh),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('longwick') && refresh()),
  );
  return chat;
}
