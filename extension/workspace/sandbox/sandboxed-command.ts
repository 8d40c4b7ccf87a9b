// One command's run in the sandbox: its policy, its proxy, and the checks after it.
import { homedir } from 'node:os';
import { getErrorMessage } from '../../base/errors';
import { isWithin } from '../../base/file-system';
import { logError } from '../../base/logger';
import { describeBlocks } from './blocks';
import { PathScanner, type ScanResult } from './path-scanner';
import { buildPolicy, type PolicyInput } from './policy';
import { type CommandProxy, startProxy } from './proxy';
import { getPathIdentity, quarantinePaths } from './quarantine';
import { createSandboxEnvironment } from './toolchains';
import type { ProcessSpec, SandboxBackend, SandboxPolicy } from './types';

export const UNSANDBOXED_HINT =
  'If the task needs that, call shell again with unsandboxed_reason, which asks the user.';

/** Resolves if the command may connect to `url`. Otherwise rejects with a message for the model. */
export type HostApprover = (url: URL, signal: AbortSignal) => Promise<void>;

export interface CommandInput extends PolicyInput {
  command: string;
  cwd: string;
  approveHost: HostApprover;
}

/** What the commands of one session share. */
export class SandboxState {
  readonly scanner = new PathScanner();
  /** Sockets that sandboxed commands left in the workspace. Any other socket there belongs to the host. */
  readonly ownSocketPaths = new Set<string>();
}

export class SandboxedCommand {
  private readonly ended = new AbortController();
  private readonly hostDecisions = new Map<string, Promise<boolean>>();
  /** Sentences that the next result reports. */
  private readonly pendingNotes: string[] = [];
  private proxy: CommandProxy | undefined;
  private wrapProcess!: (shell: ProcessSpec) => ProcessSpec;
  private hasOutlivedCall = false;
  private readonly knownIdentities: Set<string>;

  static async prepare(backend: SandboxBackend, state: SandboxState, input: CommandInput): Promise<SandboxedCommand> {
    const { policy, scan, rescan } = await buildPolicy(input, state.scanner);
    policy.hiddenPaths.push(...scan.socketPaths.filter((path) => !state.ownSocketPaths.has(path)));
    const command = new SandboxedCommand(state, input, policy, scan, rescan);
    if (input.access === 'workspace-write')
      command.proxy = await startProxy(backend.proxyTransport, input.controlDirectory, (url) =>
        command.isHostAllowed(url),
      );
    command.wrapProcess = await backend.createWrapper(policy, input.cwd, command.proxy?.address);
    return command;
  }

  private constructor(
    private readonly state: SandboxState,
    private readonly input: CommandInput,
    private readonly policy: SandboxPolicy,
    private readonly initialScan: ScanResult,
    private readonly rescan: () => Promise<ScanResult>,
  ) {
    this.knownIdentities = new Set(this.listGuardedPaths(initialScan).map(getPathIdentity));
  }

  wrap(shell: ProcessSpec): ProcessSpec {
    return this.wrapProcess({
      ...shell,
      env: createSandboxEnvironment(shell.env, homedir(), this.input.cacheDirectory),
    });
  }

  /**
   * Finds the protected paths that have appeared since the last check. With `quarantine` it moves them away. Without,
   * it only reports them: during a background job they are as likely to be the user's.
   */
  async checkNewPaths({ quarantine }: { quarantine: boolean }): Promise<void> {
    if (this.input.access === 'read-only') return;
    const scan = await this.rescan();
    this.hasOutlivedCall = !this.ended.signal.aborted;
    for (const path of quarantine ? scan.socketPaths : [])
      if (!this.initialScan.socketPaths.includes(path)) this.state.ownSocketPaths.add(path);
    const newPaths = this.listGuardedPaths(scan).filter((path) => !this.knownIdentities.has(getPathIdentity(path)));
    if (!newPaths.length) return;
    const names = newPaths.join(', ');
    if (quarantine) {
      this.pendingNotes.push(
        `It does not allow creating protected paths, so it moved ${names} to ${quarantinePaths(newPaths)}.`,
      );
    } else {
      for (const path of newPaths) this.knownIdentities.add(getPathIdentity(path));
      this.pendingNotes.push(`Tell the user that these protected paths appeared while it ran: ${names}.`);
    }
  }

  /** Returns the line that tells the model what was blocked since the last call, if anything was. */
  takeBlockNote(output: string, hasFailed: boolean): string | undefined {
    const { access, command, cwd } = this.input;
    const sentences = [
      ...describeBlocks(this.policy, access, { command, cwd, output, hasFailed }),
      ...this.pendingNotes.splice(0),
    ];
    if (!sentences.length) return undefined;
    return `[This ran in the ${access === 'read-only' ? 'read-only ' : ''}sandbox. ${sentences.join(' ')} ${UNSANDBOXED_HINT}]`;
  }

  /** Closes the proxy and withdraws its pending approval requests. */
  close(): void {
    this.ended.abort();
    this.proxy?.close();
    if (this.hasOutlivedCall)
      this.checkNewPaths({ quarantine: false }).catch((error: unknown) =>
        logError('Scanning after a sandboxed job failed', error),
      );
  }

  /** The paths in the workspace that the command may not create. */
  private listGuardedPaths({ protectedPaths, editDeniedPaths, hiddenPaths }: ScanResult): string[] {
    const deniedPaths = hiddenPaths.filter((path) => this.input.denied.isEditDenied(path));
    return [...new Set([...protectedPaths, ...editDeniedPaths, ...deniedPaths])].filter((path) =>
      this.policy.writablePaths.some((root) => isWithin(root, path)),
    );
  }

  /** Concurrent and repeated connections to a host share one decision. */
  private isHostAllowed(url: URL): Promise<boolean> {
    const decision =
      this.hostDecisions.get(url.host) ??
      this.input.approveHost(url, this.ended.signal).then(
        () => true,
        (error: unknown) => {
          const cause = this.ended.signal.aborted
            ? 'The command ended before the user answered.'
            : getErrorMessage(error);
          this.pendingNotes.push(`It blocked the connection to ${url.host}. ${cause}`);
          return false;
        },
      );
    this.hostDecisions.set(url.host, decision);
    return decision;
  }
}
