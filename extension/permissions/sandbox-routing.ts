// Decides whether a command runs in the sandbox, and whether the `auto` mode can be honoured.
import type { SandboxAccess } from '../workspace/sandbox/types';
import type { SessionWorkspace } from '../workspace/session-workspace';
import { isSandboxReader } from './commands';
import { findIrreversibleDeletion, findSecretInGit } from './sandbox-risks';
import type { ApprovalMode } from './session-mode';
import type { CommandPermission } from './types';

/** `auto` needs the sandbox, and checkpoints unless the user has turned them off. */
async function findAutoObstacle({ sandbox, checkpoints }: SessionWorkspace): Promise<string | undefined> {
  const sandboxReason = await sandbox.getUnavailableReason();
  if (sandboxReason) return sandboxReason;
  const checkpointReason = await checkpoints.getUnavailableReason();
  return checkpointReason?.code === 'off' ? undefined : checkpointReason?.message;
}

export class SandboxRouter {
  private reportedReason: string | undefined;

  constructor(
    private readonly session: { mode: ApprovalMode; isPlanMode(): boolean },
    /** Without a session's workspace there is no sandbox. */
    private readonly workspace?: SessionWorkspace,
    private readonly warn?: (text: string) => void,
  ) {}

  async hasSandbox(): Promise<boolean> {
    return !!this.workspace && !(await this.workspace.sandbox.getUnavailableReason());
  }

  /** Whether the mode is `auto` and its requirements are met. Warns once about each unmet requirement. */
  async isAutoActive(): Promise<boolean> {
    if (this.session.mode !== 'auto' || !this.workspace) return false;
    const reason = await findAutoObstacle(this.workspace);
    if (reason && reason !== this.reportedReason) {
      this.reportedReason = reason;
      this.warn?.(`The auto mode behaves as acceptEdits here, so commands need approval. ${reason}`);
    }
    return !reason && this.session.mode === 'auto';
  }

  /** Returns `undefined` if the command runs outside the sandbox. */
  async selectSandbox(permission: CommandPermission): Promise<SandboxAccess | undefined> {
    const isPlanning = this.session.isPlanMode();
    if (permission.unsandboxedReason || (this.session.mode === 'allowAll' && !isPlanning)) return undefined;
    if (!(await this.hasSandbox())) return undefined;
    if (isPlanning || (await isSandboxReader(permission))) return 'read-only';
    return (await this.isAutoActive()) ? 'workspace-write' : undefined;
  }

  /** Returns the warning with which a sandboxed command needs approval, if it does. */
  async findRisk(permission: CommandPermission, access: SandboxAccess): Promise<string | undefined> {
    const { workspace } = this;
    if (!workspace) return undefined;
    const deletion =
      access === 'workspace-write'
        ? await findIrreversibleDeletion(permission, workspace, (...args) =>
            workspace.checkpoints.findUncoveredPath(...args),
          )
        : undefined;
    return deletion ?? findSecretInGit(permission, workspace);
  }
}
