import type { Redactor } from '../base/redaction';
import { type CheckpointHost, Checkpoints } from './checkpoints/checkpoints';
import type { ConfiguredEncodings } from './encodings';
import { JobTable } from './processes/job-table';
import { SessionSandbox } from './sandbox/session-sandbox';
import type { Documents, Workspace } from './types';

/**
 * The workspace of one session, shared with its sub-agents. It owns the session's processes. Roots, trust and editor
 * services are read from `hostWorkspace` on each access, since they can change while the session is open.
 */
export class SessionWorkspace implements Workspace {
  readonly jobs: JobTable;
  readonly checkpoints: Checkpoints;
  readonly sandbox: SessionSandbox;

  constructor(
    private readonly hostWorkspace: Workspace,
    readonly redactor: Redactor,
    checkpointHost?: CheckpointHost,
  ) {
    this.checkpoints = new Checkpoints(hostWorkspace, checkpointHost);
    this.jobs = new JobTable(redactor);
    this.sandbox = new SessionSandbox(hostWorkspace);
  }

  get folders(): string[] {
    return this.hostWorkspace.folders;
  }

  get trusted(): boolean {
    return this.hostWorkspace.trusted;
  }

  get documents(): Documents | undefined {
    return this.hostWorkspace.documents;
  }

  getEncodings(path: string): ConfiguredEncodings | undefined {
    return this.hostWorkspace.getEncodings?.(path);
  }

  getRipgrepPath(): Promise<string> {
    return this.hostWorkspace.getRipgrepPath();
  }
}
