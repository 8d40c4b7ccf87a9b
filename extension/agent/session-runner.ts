import { Conversation } from '../context/conversation';
import { UserError } from '../base/errors';
import type { Prompt } from '../session/content';
import type { SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';
import type { Tool } from '../tools/types';
import { CacheMissDetector } from '../usage/cache-miss-detector';
import { Ledger } from '../usage/ledger';
import { Approvals } from '../permissions/approvals';
import { preloadLoginPath } from '../workspace/processes/login-path';
import { SessionWorkspace } from '../workspace/session-workspace';
import { findExhaustedWindows, QuotaMonitor } from './quota-monitor';
import { ResumeTimer } from './resume-timer';
import { readValidSettings } from '../settings/setting-error';
import {
  type BudgetState,
  findExceededBudget,
  getUnpricedBudgetWarning,
  listBudgetStates,
  type RequestEstimate,
} from './budgets';
import { runPromptHooks, runSessionStartHooks } from './hooks/lifecycle';
import { SessionHooks } from './hooks/session-hooks';
import { Questions } from './questions';
import { runSubAgent } from './delegate';
import { closeInterruptedTurn, runTurn } from './loop';
import { resolveTools } from './tool-registry';
import { appendPrompt } from './messages';
import { toTurnFailure, type AgentContext, TurnAbortedError } from './agent-context';
import type { Activity, LiveEvent, Services, TurnOutcome } from './types';
import { type IdleState, CacheKeepAlive } from './cache-keep-alive';

type JobFunction = (signal: AbortSignal) => Promise<TurnOutcome | void>;

/** Runs one job (a turn, compaction or reload) at a time on a session, and queues the prompts sent meanwhile. */
export class SessionRunner {
  readonly workspace: SessionWorkspace;
  readonly conversation: Conversation;
  readonly ledger: Ledger;
  readonly approvals: Approvals;
  readonly questions = new Questions(() => this.emit({ type: 'changed' }));
  queuedPrompts: Prompt[] = [];
  protected readonly agentContext: AgentContext;
  protected readonly cacheKeepAlive: CacheKeepAlive;
  protected readonly quota = new QuotaMonitor(() => this.emit({ type: 'changed' }));
  private readonly resumeTimer = new ResumeTimer(() => void this.retry());
  private readonly listeners = new Set<(event: LiveEvent) => void>();
  protected readonly subAgentLogs = new Map<string, SessionLog>();
  private readonly budgetWarnings = new Set<string>();
  private currentActivity: Activity = { state: 'idle' };
  protected job: { abortController: AbortController; completion: Promise<TurnOutcome> } | undefined;
  private turnStartId: number | undefined;
  protected fileRestore: Promise<unknown> = Promise.resolve();

  constructor(
    readonly services: Services,
    readonly log: SessionLog,
  ) {
    log.redactor = services.redactor;
    this.workspace = new SessionWorkspace(services.host.workspace, services.redactor, {
      log,
      isEnabled: () => services.host.settings.get().checkpoints,
      warn: (text) => this.emit({ type: 'warning', text }),
    });
    this.conversation = new Conversation(log);
    this.ledger = new Ledger(log);
    this.approvals = new Approvals(
      services.host,
      {
        isPlanMode: () => this.conversation.planMode,
        changed: () => this.emit({ type: 'changed' }),
        workspace: this.workspace,
        warn: (text) => this.emit({ type: 'warning', text }),
      },
      log,
    );
    this.agentContext = {
      services,
      log,
      workspace: this.workspace,
      conversation: this.conversation,
      approvals: this.approvals,
      hooks: new SessionHooks(),
      questions: this.questions,
      quota: this.quota,
      cacheMissDetector: new CacheMissDetector(log),
      emit: (event) => this.emit(event),
      setActivity: (activity) => this.setActivity(activity),
      checkBudget: (nextRequest) => this.checkBudget(nextRequest),
      drainPromptQueue: (save, signal) => this.drainPromptQueue(save, signal),
      runSubAgent: (...args) => runSubAgent(...args, this.subAgentLogs),
      onResponse: (request, stepContext) => this.cacheKeepAlive.trackRequest(request, stepContext),
    };
    this.cacheKeepAlive = new CacheKeepAlive(this.agentContext, () => this.getIdleState());
    this.subscribe(
      ({ type }) => type === 'changed' && this.agentContext.hooks.trackActivity(this.agentContext, this.activity.state),
    );
  }

  get activity(): Activity {
    return this.approvals.pending.length || this.questions.pending ? { state: 'approval' } : this.currentActivity;
  }

  get isRenewingCache(): boolean {
    return this.cacheKeepAlive.isRenewing;
  }

  get resumesAt(): number | undefined {
    return this.resumeTimer.resetsAt;
  }

  getBudgets(): BudgetState[] {
    return listBudgetStates(this, this.turnStartId, readValidSettings(this.services.host.settings).settings);
  }

  subscribe(listener: (event: LiveEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  send(prompt: Prompt): Promise<TurnOutcome> {
    this.queuedPrompts = [...this.queuedPrompts, prompt];
    // The queue is drained only between steps, so a pending question would block the prompt.
    if (this.questions.pending) this.questions.answerQuestion(this.questions.pending.id, { type: 'message' });
    if (this.job) this.emit({ type: 'changed' });
    return this.retry();
  }

  dequeuePrompt(index: number): void {
    const prompts = this.queuedPrompts.slice(index, index + 1);
    this.queuedPrompts = this.queuedPrompts.toSpliced(index, 1);
    this.emit({ type: 'returned', prompts });
    this.emit({ type: 'changed' });
  }

  async retry(): Promise<TurnOutcome> {
    let outcome = await (this.job?.completion ?? this.startTurn());
    while (this.job) outcome = await this.job.completion;
    return outcome;
  }

  continuePastLimit(): Promise<TurnOutcome> {
    const end = this.job ? undefined : this.getLastTurnEnd();
    if (end?.budgetRaise) this.log.append({ type: 'budget_raise', ...end.budgetRaise });
    if (end?.remedy === 'reserve')
      this.quota.releaseReserve(
        findExhaustedWindows(end.quota ?? [], this.services.host.settings.get().quotaReservePercent),
      );
    return this.retry();
  }

  scheduleResume(on: boolean): void {
    this.resumeTimer.setResetTime(on && !this.job ? this.getLastTurnEnd()?.resetsAt : undefined);
    this.emit({ type: 'changed' });
  }

  stop(): void {
    this.resumeTimer.setResetTime(undefined);
    this.job?.abortController.abort();
  }

  private getLastTurnEnd(): SessionEvent<'turn_end'> | undefined {
    return this.log.branch.findLast((event) => event.type === 'turn_end');
  }

  private async startTurn(): Promise<TurnOutcome> {
    this.resumeTimer.setResetTime(undefined);
    const previousTurnEnd = this.log.getEventsByType('turn_end').at(-1);
    const outcome = await this.startJob({ state: 'thinking' }, (signal) => this.runQueuedTurn(signal));
    const { message, remedy } = outcome;
    const end = this.log.getEventsByType('turn_end').at(-1);
    if (message && (end === previousTurnEnd || end?.message !== message))
      this.emit({ type: 'failed', message, remedy });
    return outcome;
  }

  protected startJob(activity: Activity, work: JobFunction): Promise<TurnOutcome> {
    const abortController = new AbortController();
    const completion = this.runJob(work, abortController.signal).then((outcome) => {
      this.job = this.turnStartId = undefined;
      if (outcome.ending === 'end_turn' && this.queuedPrompts.length && !abortController.signal.aborted)
        void this.startTurn();
      else this.setIdle();
      return this.services.redactor.redactValue(outcome);
    });
    this.job = { abortController, completion };
    this.setActivity(activity);
    return completion;
  }

  private async runJob(work: JobFunction, signal: AbortSignal): Promise<TurnOutcome> {
    let release: (() => void) | undefined;
    try {
      // Throws for an invalid setting before the prompt is logged, so that the prompt returns to the message box.
      this.services.host.settings.get();
      await this.services.redactor.refreshKeys();
      await this.fileRestore;
      release = this.log.acquireLock();
      await this.workspace.checkpoints.recordPendingChanges();
      closeInterruptedTurn(this.agentContext);
      return (await work(signal)) ?? { ending: 'end_turn', text: '' };
    } catch (error) {
      return { ...toTurnFailure(error, signal), text: '' };
    } finally {
      release?.();
    }
  }

  private setIdle(): void {
    const prompts = this.queuedPrompts;
    this.queuedPrompts = [];
    if (prompts.length) this.emit({ type: 'returned', prompts });
    this.setActivity({ state: 'idle' });
  }

  private async runQueuedTurn(signal: AbortSignal): Promise<TurnOutcome> {
    const hasPrompts = this.queuedPrompts.length > 0;
    if (!hasPrompts && !this.conversation.turns)
      throw new UserError('nothing_to_retry', 'There is nothing to try again yet.');
    this.turnStartId = this.log.events.at(-1)?.id ?? -1;
    for (const text of this.approvals.takeRuleWarnings()) this.emit({ type: 'warning', text });
    this.approvals.checkAutoMode();
    preloadLoginPath();
    await this.agentContext.hooks.load(this.agentContext, signal);
    let steering = false;
    const savePrompt = (prompt: Prompt): void => {
      appendPrompt(this.agentContext, prompt, steering);
      steering = true;
    };
    await this.agentContext.hooks.startTurn(this.agentContext, signal, async () => {
      await runSessionStartHooks(this.agentContext, signal);
      await this.drainPromptQueue(savePrompt, signal, () => !steering);
    });
    // The user removed the prompt from the queue while hooks were loading or running.
    if (hasPrompts && !steering) return { ending: 'cancelled', text: '' };
    return runTurn(this.agentContext, () => this.loadTools(signal), signal);
  }

  protected loadTools(signal: AbortSignal): Promise<Tool[]> {
    return resolveTools(this.agentContext, signal);
  }

  /** A prompt that a hook blocks returns to the message box. If it `startsTurn`, the turn fails with the hook's reason. */
  private async drainPromptQueue(
    save: (prompt: Prompt) => void,
    signal: AbortSignal,
    startsTurn = () => false,
  ): Promise<void> {
    const { agentContext } = this;
    for (const prompt of this.queuedPrompts) {
      const refusal =
        agentContext.hooks.hasHooks('UserPromptSubmit') && (await runPromptHooks(agentContext, prompt.text, signal));
      const index = this.queuedPrompts.indexOf(prompt);
      if (index < 0) continue;
      if (refusal && startsTurn()) throw new TurnAbortedError('error', refusal);
      if (refusal) {
        this.emit({ type: 'warning', text: refusal });
        this.dequeuePrompt(index);
        continue;
      }
      save(prompt);
      this.queuedPrompts = this.queuedPrompts.toSpliced(index, 1);
      this.emit({ type: 'changed' });
    }
  }

  private checkBudget(nextRequest?: RequestEstimate): void {
    const settings = this.services.host.settings.get();
    // A cache renewal or summary between turns counts against no turn budget.
    const budgets = this.getBudgets().filter(({ key }) => key === 'maxSessionCost' || this.turnStartId !== undefined);
    const exceeded = findExceededBudget(budgets, nextRequest);
    if (exceeded)
      throw new TurnAbortedError('budget', exceeded.message, 'budget', { budgetRaise: exceeded.budgetRaise });
    const warning = nextRequest && getUnpricedBudgetWarning(nextRequest, settings);
    if (!warning || this.budgetWarnings.has(warning)) return;
    this.budgetWarnings.add(warning);
    this.emit({ type: 'warning', text: warning });
  }

  protected checkIdle(action: string): void {
    if (this.job)
      throw new UserError('session_busy', `${action} needs an idle session. Wait for the turn to end, or stop it.`);
  }

  private getIdleState(): IdleState {
    if (!this.job) return 'between';
    return this.currentActivity.state === 'tools' || this.approvals.pending.length ? 'waiting' : undefined;
  }

  private setActivity(activity: Activity): void {
    this.currentActivity = this.services.redactor.redactValue(activity);
    this.emit({ type: 'changed' });
  }

  private emit(event: LiveEvent): void {
    // Returned prompts go back to the message box, so they must stay as the user typed them.
    const redacted = event.type === 'returned' ? event : this.services.redactor.redactValue(event);
    for (const listener of this.listeners) listener(redacted);
  }
}
