import { Redactor } from '../base/redaction';
import { type CompactionPreviews, previewManualCompactions } from '../compaction/manual-compaction';
import { UserError } from '../base/errors';
import { PRESET_KEY_VARIABLES } from '../providers/keys';
import { Providers } from '../providers/registry';
import type { SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';
import { createSession, deleteSession, discardUnsavedOutput, openSession } from '../session/store';
import type { Effort } from '../settings/schema';
import { McpServers } from '../tools/mcp/servers';
import type { FileChangeSet } from '../workspace/changes';
import { type ConflictResolution, redoChanges, restoreFilesTo, undoChanges, type UndoResult } from '../workspace/undo';
import { type HunkSelection, undoHunk } from '../workspace/undo-hunk';
import type { ToolContext } from '../tools/types';
import { createCompactor } from './compaction-host';
import type { Diagnosis } from './doctor/types';
import { ensurePrefix, reloadInstructions } from './prefix';
import { loadMcpTools } from './tool-registry';
import * as edits from './history-edits';
import { reportStoppedJobs } from './messages';
import { getContextStatus } from './context-status';
import { resolveStepContextAndLoadModel, resolveStepContext } from './agent-context';
import type { Agent, BranchSnapshot, CompactOutcome, ContextContents, Host, ContextStatus, Services } from './types';
import { createToolContext } from './tool-round';
import { SessionRunner } from './session-runner';

export function createServices(host: Host): Services {
  const providers = new Providers(host);
  const redactor = new Redactor(() => providers.keys());
  redactor.setKeys({ values: [], envNames: PRESET_KEY_VARIABLES });
  return { host, providers, redactor, mcp: new McpServers(host, redactor), openAgents: new Set() };
}

/** Returns the id of a new session that is on disk at once. Otherwise a session is first saved with its first event. */
export function createEmptySavedSession(workspaceFolders: string[]): string {
  const log = createSession(workspaceFolders);
  log.append({ type: 'branch' });
  return log.id;
}

export function createAgent(services: Services, log: SessionLog): Agent {
  const agent = new SessionAgent(services, log);
  services.openAgents.add(agent);
  return agent;
}

/** Adds the front ends' queries and history operations to the job lifecycle of `SessionRunner`. */
class SessionAgent extends SessionRunner implements Agent {
  getBranchSnapshot(): BranchSnapshot {
    const { planMode, plan, pins, turns } = this.conversation;
    return { planMode, plan, pins, turnCount: turns };
  }

  getContextContents(): ContextContents {
    const { items, tokens, fixedTokens } = this.conversation;
    return { items, tokens, fixedTokens };
  }

  estimateTokens(charCount: number): number {
    return this.conversation.charsToTokens(charCount);
  }

  getCompactionState(eventId: number): 'active' | 'undone' | undefined {
    if (this.conversation.undone.has(eventId)) return 'undone';
    return this.conversation.compactions.some(({ id }) => id === eventId) ? 'active' : undefined;
  }

  getSummaryText(summary: SessionEvent<'summary'>): string {
    return this.conversation.getSummaryText(summary);
  }

  async compact(focus?: string): Promise<CompactOutcome> {
    this.checkIdle('Compacting');
    let event: SessionEvent<'summary'> | undefined;
    const { ending, message } = await this.startJob({ state: 'compacting' }, async (signal) => {
      event = this.conversation.prefix && (await this.createManualSummary(focus, signal));
    });
    if (event) return { done: true, event };
    if (ending === 'cancelled')
      return { done: false, why: 'cancelled', message: 'The compaction was cancelled, so the history is unchanged.' };
    return message
      ? { done: false, why: 'failed', message }
      : { done: false, why: 'short', message: 'The history is short enough to leave as it is.' };
  }

  async fold(turnId?: number): Promise<SessionEvent<'fold'> | undefined> {
    if (!this.conversation.prefix && turnId === undefined) return undefined;
    const stepContext = await resolveStepContext(this.agentContext);
    let event: SessionEvent<'fold'> | undefined;
    this.applyIdleEdit('Folding', () => (event = edits.foldTurns(stepContext, turnId)));
    return event;
  }

  async previewCompactions(): Promise<CompactionPreviews> {
    const stepContext = await resolveStepContext(this.agentContext).catch(() => undefined);
    return stepContext ? previewManualCompactions(stepContext) : {};
  }

  async trimItem(eventId: number): Promise<void> {
    this.applyIdleEdit('Folding an item away', () => edits.trimItem(this.agentContext, eventId));
  }

  undoCompaction(eventId: number): void {
    this.applyIdleEdit('Undoing a compaction', () => edits.undoCompaction(this.agentContext, eventId));
  }

  editSummary(eventId: number, text: string): void {
    this.applyIdleEdit('Editing a summary', () => edits.editSummary(this.agentContext, eventId, text));
  }

  setHead(eventId: number): void {
    this.applyIdleEdit('Moving in the tree', () => edits.setHead(this.agentContext, eventId));
    this.scheduleResume(false);
  }

  async updateFileChanges(): Promise<void> {
    // Snapshots hold placeholders for provider keys, so saving or restoring one needs the keys.
    await this.services.redactor.refreshKeys();
    await this.workspace.checkpoints.recordPendingChanges();
  }

  undoFileChanges(changeSets: FileChangeSet[], resolution?: ConflictResolution): Promise<UndoResult> {
    return this.runFileRestore(() => undoChanges(this.log, this.workspace, changeSets, resolution));
  }

  undoHunk(selection: HunkSelection): Promise<UndoResult> {
    return this.runFileRestore(() => undoHunk(this.log, this.workspace, selection));
  }

  redoFileChanges(resolution?: ConflictResolution): Promise<UndoResult> {
    return this.runFileRestore(() => redoChanges(this.log, this.workspace, resolution));
  }

  restoreFiles(eventId: number, resolution?: ConflictResolution): Promise<UndoResult> {
    return this.runFileRestore(() => restoreFilesTo(this.log, this.workspace, eventId, resolution));
  }

  async delete(): Promise<void> {
    // Taking the lock fails if another process has it, while this session is still usable.
    this.applyIdleEdit('Deleting the session', () => {});
    await this.close();
    deleteSession(this.log.id);
  }

  setTitle(title: string): void {
    this.log.append({ type: 'title', title });
  }

  pin(text: string, source?: number): void {
    edits.addPin(this.agentContext, text, source);
  }

  unpin(eventId: number): void {
    edits.removePin(this.agentContext, eventId);
  }

  setPlanMode(on: boolean): void {
    if (on !== this.conversation.planMode) this.log.append({ type: 'plan_mode', on });
  }

  dismissPlan(): void {
    if (this.conversation.planEvent?.items.length) this.log.append({ type: 'plan', items: [] });
  }

  async selectModel(ref: string, effort?: Effort): Promise<void> {
    const { model } = await this.services.providers.resolve(ref);
    this.log.append({ type: 'model', model: model.ref, effort });
  }

  async reload(): Promise<void> {
    this.checkIdle('Reloading');
    const { message } = await this.startJob({ state: 'tools' }, async (signal) => {
      this.agentContext.hooks.clearDeclined();
      await this.services.mcp.reload();
      if (this.conversation.prefix)
        await reloadInstructions(
          this.agentContext,
          await this.loadTools(signal),
          await resolveStepContext(this.agentContext),
        );
    });
    if (message) throw new UserError('operation_failed', message);
  }

  async runDiagnostics(): Promise<Diagnosis> {
    this.checkIdle('/doctor');
    let diagnosis: Diagnosis | undefined;
    const { message } = await this.startJob({ state: 'thinking' }, async (signal) => {
      diagnosis = await (await import('./doctor')).runChecks(this.agentContext, signal);
    });
    if (!diagnosis) throw new UserError('operation_stopped', message ?? 'The checks were stopped.');
    return diagnosis;
  }

  async startMcpServers(): Promise<void> {
    if (this.job) return void (await loadMcpTools(this.agentContext, this.job.abortController.signal));
    const { ending, message } = await this.startJob({ state: 'tools' }, async (signal) => {
      await loadMcpTools(this.agentContext, signal);
    });
    if (ending !== 'end_turn')
      throw new UserError('operation_stopped', message ?? 'The wait for the MCP servers was stopped.');
  }

  async runWithToolContext<Result>(work: (context: ToolContext) => Promise<Result>): Promise<Result> {
    const { agentContext } = this;
    const run = async (signal: AbortSignal): Promise<Result> =>
      work(
        createToolContext({ agentContext, tools: [], signal }, await resolveStepContext(agentContext), 'user', 'user'),
      );
    if (this.job) return run(this.job.abortController.signal);
    let result: { value: Result } | undefined;
    const { message } = await this.startJob({ state: 'tools' }, async (signal) => {
      result = { value: await run(signal) };
    });
    if (!result) throw new UserError('operation_stopped', message ?? 'The command was stopped, and nothing was sent.');
    return result.value;
  }

  getContextStatus({ pricesNextMessage = true } = {}): Promise<ContextStatus> {
    return getContextStatus(this.agentContext, this, pricesNextMessage && !this.job);
  }

  getSubAgentLog(agent: string): SessionLog {
    const log = this.subAgentLogs.get(agent) ?? openSession(`${this.log.id}/${agent}`, { save: false });
    this.subAgentLogs.set(agent, log);
    return log;
  }

  async close(): Promise<void> {
    this.services.openAgents.delete(this);
    const runningJobs = this.workspace.jobs.listRunningJobs();
    this.stop();
    this.quota.close();
    await Promise.all([this.cacheKeepAlive.close(), this.job?.completion]);
    // Logged first, since a reloading editor may exit before the processes do.
    reportStoppedJobs(this.agentContext, runningJobs);
    await this.workspace.jobs.stopAll();
    await this.agentContext.hooks.close(this.agentContext);
    await this.workspace.checkpoints.close();
    await this.workspace.sandbox.close();
    if (!this.log.file) discardUnsavedOutput(this.log);
  }

  private async createManualSummary(
    focus: string | undefined,
    signal: AbortSignal,
  ): Promise<SessionEvent<'summary'> | undefined> {
    const { agentContext } = this;
    await agentContext.hooks.load(agentContext, signal);
    const stepContext = await resolveStepContextAndLoadModel(agentContext, signal);
    if (this.conversation.prefix?.model !== stepContext.model.ref)
      await ensurePrefix(agentContext, await this.loadTools(signal), stepContext);
    return createCompactor(agentContext, signal).compactManually(stepContext, focus);
  }

  /** Restores run one at a time, and a turn that starts meanwhile waits for them. */
  private runFileRestore(restore: () => Promise<UndoResult>): Promise<UndoResult> {
    const result = this.fileRestore.then(async () => {
      this.checkIdle('Restoring files');
      await this.updateFileChanges();
      return restore();
    });
    this.fileRestore = result.catch(() => undefined);
    return result;
  }

  private applyIdleEdit(action: string, change: () => void): void {
    this.checkIdle(action);
    const release = this.log.acquireLock();
    try {
      change();
    } finally {
      release();
    }
  }
}
