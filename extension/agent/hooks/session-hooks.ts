import { logError } from '../../base/logger';
import { loadAllowRuleFiles } from '../../permissions/allow-rules';
import { hashDefinition, isDefinitionAccepted } from '../../permissions/accepted-definitions';
import { type DefinitionPermission, PermissionDeniedError } from '../../permissions/types';
import { toWorkspacePath } from '../../base/workspace-path';
import type { TrackedCommand } from '../../workspace/checkpoints/checkpoints';
import { runBetweenCheckpoints } from '../../workspace/checkpoints/run-between';
import { type Hook, loadHookFiles } from './config';
import type { HookEvent } from './dialects';
import type { HookResult, HookContext, HookTrigger } from './types';

/** An `idle_prompt` notification follows a turn after this delay. */
const IDLE_NOTIFICATION_DELAY_MS = 60_000;

function toTrackedCommand(hooks: Hook[], callId = 'hook'): TrackedCommand {
  return { callId, text: hooks.map(({ command }) => command).join(' ') };
}

/** The accepted hooks of a session and its sub-agents. They are read at the start of each turn. */
export class SessionHooks {
  /** The number of summaries in the log when `SessionStart` last fired. Undefined until the first turn. */
  startedAtSummaryCount: number | undefined;
  private hooks: Hook[] = [];
  private readonly declinedHashes = new Set<string>();
  private readonly reportedWarnings = new Set<string>();
  private readonly backgroundRuns = new Set<Promise<unknown>>();
  private readonly abortController = new AbortController();
  private isStartingTurn = false;
  private activityState = 'idle';
  private idleTimer: NodeJS.Timeout | undefined;

  /** Reads the hooks and `allow` rules, and asks the user about each definition that is new or changed. */
  async load(agentContext: HookContext, signal: AbortSignal): Promise<void> {
    const { workspace, approvals } = agentContext;
    this.hooks = [];
    if (!workspace.trusted) return;
    const accepted: Hook[] = [];
    for (const { permission, hooks, unsupported } of loadHookFiles(workspace)) {
      if (unsupported.length)
        this.warnOnce(
          agentContext,
          `Ignored in ${toWorkspacePath(workspace, permission.file)}: ${unsupported.join('; ')}.`,
        );
      if (hooks.length && (await this.requestAcceptance(agentContext, permission, signal))) accepted.push(...hooks);
    }
    if (approvals.mode !== 'allowAll')
      for (const { permission, rules } of loadAllowRuleFiles(workspace))
        if (rules.length) await this.requestAcceptance(agentContext, permission, signal);
    this.hooks = accepted;
  }

  /** Makes the next turn ask again about what the user declined. */
  clearDeclined(): void {
    this.declinedHashes.clear();
  }

  hasHooks(...events: HookEvent[]): boolean {
    return this.hooks.some(({ event }) => events.includes(event));
  }

  /** Runs the matching hooks, and returns the results of those that are not `async`. */
  async trigger(agentContext: HookContext, trigger: HookTrigger, signal: AbortSignal): Promise<HookResult[]> {
    const hooks = await this.findMatchingHooks(trigger);
    if (!hooks.length) return [];
    const { runHooks } = await import('./run-hooks');
    const { fields, callId, event } = trigger;
    const background = hooks.filter(({ isAsync }) => isAsync && event !== 'SessionEnd');
    const foreground = hooks.filter((hook) => !background.includes(hook));
    const runCheckpointed = (group: Hook[], groupSignal: AbortSignal): Promise<HookResult[]> =>
      runBetweenCheckpoints(agentContext.workspace.checkpoints, toTrackedCommand(group, callId), groupSignal, () =>
        runHooks(agentContext, group, fields, groupSignal),
      );
    if (background.length) this.trackBackgroundRun(runCheckpointed(background, this.abortController.signal));
    if (!foreground.length) return [];
    return this.isStartingTurn
      ? runHooks(agentContext, foreground, fields, signal)
      : runCheckpointed(foreground, signal);
  }

  /**
   * Runs `work`, which fires the hooks that precede a prompt and then saves it, between one pair of checkpoints. The
   * hooks' file changes thus follow the prompt in the log, and are undone with its turn instead of the previous one.
   */
  async startTurn(agentContext: HookContext, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    const isFirstTurn = this.startedAtSummaryCount === undefined;
    const hooks = this.hooks.filter(
      ({ event }) => event === 'UserPromptSubmit' || (event === 'SessionStart' && isFirstTurn),
    );
    if (!hooks.length) return work();
    this.isStartingTurn = true;
    await runBetweenCheckpoints(agentContext.workspace.checkpoints, toTrackedCommand(hooks), signal, work).finally(
      () => (this.isStartingTurn = false),
    );
  }

  /** Fires `Notification` when the session starts to wait for the user. */
  trackActivity(agentContext: HookContext, state: string): void {
    if (state === this.activityState) return;
    this.activityState = state;
    clearTimeout(this.idleTimer);
    if (!this.hasHooks('Notification')) return;
    const notify = (type: string, message: string): void => {
      const fields = { notification_type: type, title: 'Longwick', message };
      this.trackBackgroundRun(
        this.trigger(agentContext, { event: 'Notification', fields, subjects: [type] }, this.abortController.signal),
      );
    };
    if (state === 'idle')
      this.idleTimer = setTimeout(
        notify,
        IDLE_NOTIFICATION_DELAY_MS,
        'idle_prompt',
        'Longwick is waiting for your input',
      ).unref();
    else if (state === 'approval' && agentContext.approvals.pending.length)
      notify('permission_prompt', 'Longwick needs your permission');
    else if (state === 'approval') notify('elicitation_dialog', 'Longwick has a question');
  }

  /** Stops the hooks that run in the background, and fires `SessionEnd`. Never rejects. */
  async close(agentContext: HookContext): Promise<void> {
    clearTimeout(this.idleTimer);
    this.abortController.abort();
    const trigger: HookTrigger = { event: 'SessionEnd', fields: { reason: 'other' }, subjects: ['other'] };
    if (this.hasHooks('SessionEnd'))
      this.trackBackgroundRun(this.trigger(agentContext, trigger, new AbortController().signal));
    this.hooks = [];
    await Promise.all(this.backgroundRuns);
  }

  /** Identical commands that several files or matchers declare run once. */
  private async findMatchingHooks({ event, subjects, matchesCondition }: HookTrigger): Promise<Hook[]> {
    const matches = new Map<string, Hook>();
    for (const hook of this.hooks) {
      const { matcher, condition, dialect } = hook;
      if (hook.event !== event) continue;
      const names = subjects?.flatMap((subject) => [subject, dialect.toolNames?.get(subject) ?? subject]);
      if (matcher && names && !names.some((name) => matcher.test(name))) continue;
      if (condition && !(await matchesCondition?.(condition))) continue;
      matches.set(JSON.stringify([hook.command, hook.args, hook.cwd, hook.env, hook.isAsync]), hook);
    }
    return [...matches.values()];
  }

  private async requestAcceptance(
    agentContext: HookContext,
    permission: DefinitionPermission,
    signal: AbortSignal,
  ): Promise<boolean> {
    if (isDefinitionAccepted(permission)) return true;
    const hash = hashDefinition(permission);
    if (this.declinedHashes.has(hash)) return false;
    try {
      await agentContext.approvals.ask(permission, { signal });
      return true;
    } catch (error) {
      if (!(error instanceof PermissionDeniedError)) throw error;
      this.declinedHashes.add(hash);
      const path = toWorkspacePath(agentContext.workspace, permission.file);
      const text = `The ${permission.subject} in ${path} are not accepted, so they have no effect. /hooks shows and accepts them.`;
      agentContext.emit({ type: 'warning', text });
      return false;
    }
  }

  private warnOnce({ emit }: HookContext, text: string): void {
    if (!this.reportedWarnings.has(text)) emit({ type: 'warning', text });
    this.reportedWarnings.add(text);
  }

  private trackBackgroundRun(run: Promise<unknown>): void {
    const tracked = run
      .catch(
        (error: unknown) => error === this.abortController.signal.reason || logError('Running a hook failed', error),
      )
      .finally(() => this.backgroundRuns.delete(tracked));
    this.backgroundRuns.add(tracked);
  }
}
