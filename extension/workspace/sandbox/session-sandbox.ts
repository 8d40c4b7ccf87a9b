import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { getCachePath, PRIVATE_DIRECTORY_OPTIONS } from '../../base/directories';
import { getErrorMessage, UserError } from '../../base/errors';
import { isWithin, tryRealPath } from '../../base/file-system';
import { logError } from '../../base/logger';
import type { Workspace } from '../types';
import type { CommandInput, SandboxedCommand, SandboxState } from './sandboxed-command';
import type { SandboxProbe } from './types';

type SandboxRequest = Omit<CommandInput, 'folders' | `${string}Directory`>;

/** The sandbox of one session and its sub-agents. Their commands share a temporary directory. */
export class SessionSandbox {
  private probe: Promise<SandboxProbe> | undefined;
  private state: SandboxState | undefined;
  private directory: string | undefined;

  constructor(private readonly workspace: Workspace) {}

  /** Returns why commands cannot be sandboxed, or `undefined` if they can. */
  async getUnavailableReason(): Promise<string | undefined> {
    const probe = await this.getProbe();
    return 'backend' in probe ? undefined : probe.unavailableReason;
  }

  async prepareCommand(request: SandboxRequest): Promise<SandboxedCommand> {
    const [probe, { SandboxedCommand, SandboxState, UNSANDBOXED_HINT }] = await Promise.all([
      this.getProbe(),
      import('./sandboxed-command'),
    ]);
    try {
      if (!('backend' in probe)) throw new Error(probe.unavailableReason);
      const { folders } = this.workspace;
      // One cache for each workspace, so that a command cannot poison the builds of another.
      const cacheDirectory = getCachePath(
        'sandbox',
        createHash('sha256').update(folders.join('\0')).digest('hex').slice(0, 16),
      );
      // A cleaner of temporary files may have removed the directory during a long session.
      if (!this.directory || !existsSync(this.directory))
        this.directory = realpathSync(mkdtempSync(join(tmpdir(), 'longwick-')));
      const [temporaryDirectory, controlDirectory] = [join(this.directory, 'tmp'), join(this.directory, 'run')];
      for (const path of [cacheDirectory, temporaryDirectory, controlDirectory])
        mkdirSync(path, PRIVATE_DIRECTORY_OPTIONS);
      const input = { ...request, folders, cacheDirectory, temporaryDirectory, controlDirectory };
      return await SandboxedCommand.prepare(probe.backend, (this.state ??= new SandboxState()), input);
    } catch (cause) {
      throw new UserError(
        'sandbox_setup',
        `Not run: the sandbox could not be set up (${getErrorMessage(cause)}). ${UNSANDBOXED_HINT}`,
        { cause },
      );
    }
  }

  /** Deletes the temporary directory. Call after the session's jobs have ended. */
  async close(): Promise<void> {
    if (!this.directory) return;
    await rm(this.directory, { recursive: true, force: true }).catch((error: unknown) =>
      logError("Deleting the sandbox's temporary directory failed", error),
    );
  }

  private async getProbe(): Promise<SandboxProbe> {
    const { folders } = this.workspace;
    const home = tryRealPath(homedir()) ?? homedir();
    if (!folders.length || folders.some((folder) => isWithin(tryRealPath(folder) ?? folder, home)))
      return { unavailableReason: 'The sandbox needs a workspace folder that does not contain the home directory.' };
    return (this.probe ??=
      this.workspace.probeSandbox?.() ?? Promise.resolve({ unavailableReason: 'This host provides no sandbox.' }));
  }
}
