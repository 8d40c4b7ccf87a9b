import { getErrorMessage, UserError } from '../base/errors';
import { logError } from '../base/logger';
import type { SessionLog } from '../session/log';
import type { SandboxAccess } from '../workspace/sandbox/types';
import type { SessionWorkspace } from '../workspace/session-workspace';
import { BOM, normalizeText, stripBom } from '../workspace/text-file';
import { type PermissionHost, ApprovalPolicy, type ApprovalRequest } from './policy';
import { loadRestrictions } from './rule-files';
import { SandboxRouter } from './sandbox-routing';
import { type ApprovalMode, SessionMode } from './session-mode';
import { PermissionDeniedError, type Permission, type ProposedEdit } from './types';

export interface PendingApproval extends Pick<ApprovalRequest, 'warning' | 'offersAuto'> {
  id: number;
  permission: Permission;
  /** Every file that the response covers, if `permission` is an edit. The first has the path of `permission`. */
  edits?: ProposedEdit[];
  callId?: string;
  agent?: string;
  /** The scope of "always allow". Absent if that option is not offered. */
  always?: string;
  /** Describes the `ask` rule that requires this approval. */
  rule?: string;
}

/** `auto` also switches to that mode, for this `session` or as the `default` too. */
export type ApprovalResponse =
  { allow: true; always?: boolean; auto?: 'session' | 'default' } | { allow: false; reason?: string };

interface SessionState {
  isPlanMode(): boolean;
  changed(): void;
  /** Provides the sandbox and the checkpoints. */
  workspace?: SessionWorkspace;
  warn?(text: string): void;
}

interface PendingEntry {
  approval: PendingApproval;
  request: ApprovalRequest;
  /** Resolves the request, or rejects it with `error`. */
  settle(error?: unknown): void;
}

const NON_INTERACTIVE_MESSAGE =
  'Not done: this needs approval, and nobody can give it in this run. Do what you can without it, and say that running again with --yes would allow it.';
const USER_REFUSED_MESSAGE = 'Not done: the user refused this. Do not try to reach the same result another way.';

/** Shared by all sessions, so that a stale response cannot match another session's request. */
let lastId = 0;

/** The approval requests of a session and its sub-agents. Only `answer` or a mode change can approve one. */
export class Approvals {
  private readonly pendingEntries = new Map<number, PendingEntry>();
  private readonly policy: ApprovalPolicy;
  private readonly sessionMode: SessionMode;
  private readonly router: SandboxRouter;
  private reportedWarnings: string[] = [];

  constructor(
    private readonly host: PermissionHost,
    private readonly state: SessionState,
    log?: SessionLog,
  ) {
    this.sessionMode = new SessionMode(host.settings, log);
    this.router = new SandboxRouter(this, state.workspace, state.warn);
    this.policy = new ApprovalPolicy(host, this, this.router);
  }

  get mode(): ApprovalMode {
    return this.sessionMode.get();
  }

  set mode(mode: ApprovalMode) {
    try {
      this.sessionMode.set(mode);
    } finally {
      this.state.changed();
      this.checkAutoMode();
      void this.reevaluatePending();
    }
  }

  get isModeFromFlag(): boolean {
    return this.sessionMode.override !== undefined;
  }

  /** Applies `--yes` or `--approvals` to this process only. The session's saved mode is unchanged. */
  overrideModeForRun(mode: ApprovalMode): void {
    this.sessionMode.override = mode;
  }

  /** In the `auto` mode, probes the sandbox in the background and warns if the mode cannot be honoured. */
  checkAutoMode(): void {
    this.router.isAutoActive().catch((error: unknown) => logError('Checking the auto mode failed', error));
  }

  /** Returns the defects in the rule files that the previous call did not return. */
  takeRuleWarnings(): string[] {
    const previous = this.reportedWarnings;
    this.reportedWarnings = loadRestrictions(this.host.workspace).warnings;
    return this.reportedWarnings.filter((warning) => !previous.includes(warning));
  }

  get pending(): readonly PendingApproval[] {
    return [...this.pendingEntries.values()].map(({ approval }) => approval);
  }

  isPlanMode(): boolean {
    return this.state.isPlanMode();
  }

  /** Returns the request that `ask` would make, or undefined if `permission` is allowed. Throws if it is denied. */
  async findApprovalRequest(permission: Permission): Promise<ApprovalRequest | undefined> {
    const decision = await this.policy.evaluatePermission(permission);
    if (decision.outcome === 'refuse') throw new PermissionDeniedError(decision.message);
    return decision.outcome === 'ask' ? decision : undefined;
  }

  /**
   * Resolves if `permission` is allowed, with the sandbox that a command must run in. Throws a `PermissionDeniedError`,
   * or the reason of an aborted `signal`.
   */
  async ask(
    permission: Permission,
    from: { callId?: string; agent?: string; signal: AbortSignal; edits?: ProposedEdit[] },
  ): Promise<SandboxAccess | undefined> {
    const { signal, callId, agent, edits = permission.kind === 'edit' ? [permission] : undefined } = from;
    const decision = await this.policy.evaluatePermission(permission);
    signal.throwIfAborted();
    if (decision.outcome === 'allow') return decision.sandbox;
    if (decision.outcome === 'refuse') throw new PermissionDeniedError(decision.message);
    const { rule, warning, offersAuto } = decision;
    if (!this.host.interactive)
      throw new PermissionDeniedError(
        rule
          ? `Not done: ${rule} requires approval, which nobody can give in this run, even with --yes. Do what you can without it.`
          : [NON_INTERACTIVE_MESSAGE, warning].join(' ').trim(),
      );

    await this.waitForResponse(
      { id: ++lastId, permission, edits, callId, agent, rule, warning, offersAuto, always: decision.always?.covers },
      decision,
      signal,
    );
    // Plan mode may have been enabled while the request was pending.
    const prohibition = await this.policy.findProhibition(permission);
    const sandbox = permission.kind === 'command' ? await this.router.selectSandbox(permission) : undefined;
    signal.throwIfAborted();
    if (prohibition) throw new PermissionDeniedError(prohibition);
    return sandbox;
  }

  /** Sets the text that allowing request `id` writes to `path`. `undefined` restores the proposed text. */
  reviseEdit(id: number, path: string, text: string | undefined): void {
    const entry = this.pendingEntries.get(id);
    const edit = entry?.approval.edits?.find((candidate) => candidate.path === path);
    if (!entry || typeof edit?.after !== 'string') return;
    const isRevised = text !== undefined && normalizeText(text) !== normalizeText(edit.after);
    edit.revisedText = isRevised ? (edit.after.startsWith(BOM) ? BOM : '') + stripBom(text) : undefined;
    // A new object tells views that the request has changed.
    entry.approval = { ...entry.approval };
    this.state.changed();
  }

  /** Does nothing if request `id` is no longer pending. */
  async answer(id: number, answer: ApprovalResponse): Promise<void> {
    const entry = this.pendingEntries.get(id);
    if (!entry) return;
    if (!answer.allow)
      return entry.settle(new PermissionDeniedError(USER_REFUSED_MESSAGE, answer.reason?.trim() || undefined, true));
    try {
      entry.request.remember?.();
      if (answer.always) await entry.request.always?.grant();
      if (answer.auto && entry.request.offersAuto) {
        this.mode = 'auto';
        if (answer.auto === 'default') await this.host.settings.set('approvals', 'auto');
      }
    } catch (error) {
      throw new UserError(
        'save_failed',
        `Allowed this once, but the choice could not be saved: ${getErrorMessage(error)}`,
        { cause: error },
      );
    } finally {
      entry.settle();
    }
    await this.reevaluatePending();
  }

  private waitForResponse(approval: PendingApproval, request: ApprovalRequest, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const onAbort = (): void => settle(signal.reason);
      const settle = (error?: unknown): void => {
        if (!this.pendingEntries.delete(approval.id)) return;
        signal.removeEventListener('abort', onAbort);
        if (error === undefined) resolve();
        else reject(error);
        this.state.changed();
      };
      signal.addEventListener('abort', onAbort);
      this.pendingEntries.set(approval.id, { approval, request, settle });
      this.state.changed();
    });
  }

  /** Resolves the pending requests that a new mode or grant allows. */
  private async reevaluatePending(): Promise<void> {
    for (const { approval, settle } of [...this.pendingEntries.values()]) {
      const permissions: Permission[] = approval.edits ?? [approval.permission];
      await Promise.all(permissions.map((permission) => this.policy.evaluatePermission(permission))).then(
        (decisions) => decisions.every(({ outcome }) => outcome === 'allow') && settle(),
        settle,
      );
    }
  }
}
