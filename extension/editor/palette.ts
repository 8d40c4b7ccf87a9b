import * as vscode from 'vscode';
import type { ChatControls } from './chat/view';
import { type Action, getActionId, getSlashCommandId, REVIEW_ACTIONS, type ReviewAction } from './manifest';
import { showError } from './notify';
import type { Sessions } from './sessions';
import { createTerminalAttachment } from './terminal-output';

type Handler = (...args: unknown[]) => unknown;

function registerCommand(id: string, handler: Handler): vscode.Disposable {
  return vscode.commands.registerCommand(id, async (...args: unknown[]) => {
    try {
      await handler(...args);
    } catch (error) {
      showError(error);
    }
  });
}

/** The manifest repeats the command table, so activation need not load the commands. */
function getSlashCommandNames({ extension }: vscode.ExtensionContext): string[] {
  const { contributes } = extension.packageJSON as { contributes: { commands: { command: string }[] } };
  const prefix = getSlashCommandId('');
  return contributes.commands.flatMap(({ command }) =>
    command.startsWith(prefix) ? [command.slice(prefix.length)] : [],
  );
}

export function registerPalette(
  context: vscode.ExtensionContext,
  loadSessions: () => Promise<Sessions>,
  chat: ChatControls,
  logChannel: vscode.LogOutputChannel,
): vscode.Disposable {
  const actions: Record<Exclude<Action, ReviewAction>, Handler> = {
    openChat: () => chat.focus(),
    openInEditor: () => chat.openInEditor(),
    openDashboard: async () => (await import('./dashboard')).openDashboard(context),
    openManual: () =>
      vscode.commands.executeCommand(
        'markdown.showPreview',
        vscode.Uri.joinPath(context.extensionUri, 'dist/extension/manual.md'),
      ),
    openSettings: () => vscode.commands.executeCommand('workbench.action.openSettings', `@ext:${context.extension.id}`),
    showLog: () => logChannel.show(),
    pickModel: async () => (await import('./setup')).pickModel(await loadSessions()),
    setKey: async () => (await import('./setup')).setUpProvider(await loadSessions(), 'key'),
    removeKey: async () => (await import('./setup')).removeKey(await loadSessions()),
    useLocalServer: async () => (await import('./setup')).setUpProvider(await loadSessions(), 'local'),
    useCloud: async () => (await import('./setup')).setUpProvider(await loadSessions(), 'cloud'),
    addProvider: () => chat.openProviderForm(),
    useEditorModels: async () => (await import('./setup')).setUpProvider(await loadSessions(), 'editor'),
    signIn: async () => (await import('./setup')).setUpProvider(await loadSessions(), 'chatgpt'),
    async addSelection() {
      const { createSelectionAttachments } = await import('./attachments');
      const { workspace } = (await loadSessions()).services.host;
      for (const attachment of await createSelectionAttachments(workspace)) await chat.attach(attachment);
    },
    // The explorer passes the item that was clicked, then all that are selected.
    async addFile(clicked, selected) {
      const { createFileAttachment } = await import('./attachments');
      const { workspace } = (await loadSessions()).services.host;
      const uris = Array.isArray(selected) ? selected : [clicked ?? vscode.window.activeTextEditor?.document.uri];
      for (const uri of uris) {
        if (uri instanceof vscode.Uri) await chat.attach(await createFileAttachment(workspace, uri.fsPath));
      }
    },
    addTerminalOutput: () => chat.attach(createTerminalAttachment()),
  };
  const promptForLine = async (name: string): Promise<string | undefined> => {
    if (name === 'autocompact') return (await import('./compaction-prompts')).promptForAutoCompact();
    if (name !== 'compact' && name !== 'fold') return `/${name}`;
    return (await import('./compaction-prompts')).confirmCompaction(name, (await loadSessions()).active);
  };
  const runSlashCommand = async (name: string): Promise<void> => {
    const line = await promptForLine(name);
    if (line) await chat.run(line);
  };
  return vscode.Disposable.from(
    ...Object.entries(actions).map(([action, handler]) => registerCommand(getActionId(action as Action), handler)),
    ...(Object.keys(REVIEW_ACTIONS) as ReviewAction[]).map((action) =>
      registerCommand(getActionId(action), async (uri, hunkId) => {
        const { loadReview } = await import('./changes/load');
        await (await loadReview(context, await loadSessions())).commands[action](uri, hunkId);
      }),
    ),
    ...getSlashCommandNames(context).map((name) =>
      registerCommand(getSlashCommandId(name), () => runSlashCommand(name)),
    ),
  );
}
