import * as vscode from 'vscode';

// The part of the built-in Git extension's API that is used here.
interface Repository {
  state: { HEAD?: { name?: string; commit?: string }; onDidChange: vscode.Event<void> };
}
interface Git {
  repositories: Repository[];
  onDidOpenRepository: vscode.Event<Repository>;
  getRepository(uri: vscode.Uri): Repository | null;
}
interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): Git;
}

const SHORT_COMMIT_CHARS = 7;

/**
 * Watches the first workspace folder's branch. It is undefined while the Git extension is disabled, as in an untrusted
 * workspace.
 */
export function watchGitBranch(subscriptions: vscode.Disposable[], changed: () => void): () => string | undefined {
  let branch: string | undefined;
  const extension = vscode.extensions.getExtension<GitExtension>('vscode.git');
  void extension?.activate().then((exports) => {
    if (!exports.enabled) return;
    const git = exports.getAPI(1);
    const read = (): void => {
      const folder = vscode.workspace.workspaceFolders?.[0];
      const head = folder && git.getRepository(folder.uri)?.state.HEAD;
      const before = branch;
      branch = head?.name ?? head?.commit?.slice(0, SHORT_COMMIT_CHARS);
      if (branch !== before) changed();
    };
    const watch = ({ state }: Repository): void => {
      subscriptions.push(state.onDidChange(read));
      read();
    };
    git.repositories.forEach(watch);
    subscriptions.push(git.onDidOpenRepository(watch));
  });
  return () => branch;
}
