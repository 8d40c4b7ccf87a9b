import type { Browser } from '../../providers/types';
import type { SecretStore } from '../../settings/schema';
import type { Workspace } from '../../workspace/types';

/** What MCP servers need from the editor or the command line. */
export interface McpHost extends Browser {
  workspace: Workspace;
  secrets: SecretStore;
  /** Prompts for one of a server's `inputs`. Resolves to `undefined` if the user cancels. */
  askText?(question: { prompt: string; value?: string; password: boolean }): Promise<string | undefined>;
}
