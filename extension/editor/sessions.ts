import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { createAgent } from '../agent/agent';
import type { Agent, LiveEvent, Services } from '../agent/types';
import { getErrorMessage } from '../base/errors';
import { createSession, openSession, getSessionDirectory } from '../session/store';
import { formatJobList } from '../workspace/processes/job-table';
import { showError, toPlainText } from './notify';

const ACTIVE_SESSION = 'activeSession';
/** The reset time that each session waits for, by session id. */
const SCHEDULED_RESUMES = 'scheduledResumes';

/** A state change in a session that is not shown in the panel, or whose window has no focus. */
export interface BackgroundSessionEvent {
  agent: Agent;
  kind: 'approval' | 'finished' | 'missed-resume';
}

/** A session that waits for a limit's reset must stay open to resume. */
const isIdle = (agent: Agent): boolean => agent.activity.state === 'idle' && agent.resumesAt === undefined;

/** The sessions of this window: the active one, and those still running in the background. */
export class Sessions {
  private current: Agent | undefined;
  /** Each open agent, with its unsubscribe function. */
  private readonly agents = new Map<Agent, () => void>();
  private readonly awaitingApproval = new Set<Agent>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly progressed = new vscode.EventEmitter<void>();
  private readonly fileChanged = new vscode.EventEmitter<void>();
  private readonly backgroundEvents = new vscode.EventEmitter<BackgroundSessionEvent>();

  /** `active`, `running` or `waiting` changed. */
  readonly onDidChange = this.changed.event;
  /** The active session logged an event or changed its activity. */
  readonly onDidProgress = this.progressed.event;
  /** The active session logged a `file_change` event. */
  readonly onDidChangeFile = this.fileChanged.event;
  readonly onBackgroundEvent = this.backgroundEvents.event;

  constructor(
    readonly services: Services,
    private readonly workspaceState: vscode.Memento,
  ) {}

  /** The session in the panel. The last one is read from disk on first use, so activation does not wait for it. */
  get active(): Agent {
    return (this.current ??= this.restore());
  }

  /** The active session and the running background sessions. */
  get running(): readonly Agent[] {
    return [...new Set([this.active, ...this.agents.keys()])];
  }

  /** The sessions that wait for an approval, the active one included. */
  get waiting(): readonly Agent[] {
    return [...this.awaitingApproval];
  }

  /** Activates the saved session `id`, or a new one. The previous session keeps running until its turn ends. */
  open(id?: string): void {
    const previous = this.current;
    this.current = [...this.agents.keys()].find((agent) => agent.log.id === id) ?? this.start(id);
    if (previous && previous !== this.current && isIdle(previous)) this.closeInBackground(previous);
    void this.workspaceState.update(ACTIVE_SESSION, this.current.log.id);
    this.changed.fire();
  }

  /**
   * Schedules the resumes that were pending when the window closed. One whose reset time has passed is only offered,
   * since the workspace may have been closed for days.
   */
  restoreScheduledResumes(): void {
    for (const [id, resetsAt] of Object.entries(this.getScheduledResumes())) {
      this.saveScheduledResume(id, undefined);
      if (!existsSync(getSessionDirectory(id))) continue;
      try {
        const agent = this.running.find(({ log }) => log.id === id) ?? this.start(id);
        // Another window or the command line may have continued the session meanwhile.
        const isPending = agent.log.branch.findLast((event) => event.type === 'turn_end')?.resetsAt === resetsAt;
        if (isPending && resetsAt > Date.now()) agent.scheduleResume(true);
        else if (isPending) this.backgroundEvents.fire({ agent, kind: 'missed-resume' });
        if (agent !== this.current && isIdle(agent)) this.closeInBackground(agent);
      } catch (error) {
        showError(`Session ${id} could not be opened, so its turn will not resume. ${getErrorMessage(error)}`);
      }
    }
    this.changed.fire();
  }

  async close(): Promise<void> {
    for (const emitter of [this.changed, this.progressed, this.fileChanged, this.backgroundEvents]) emitter.dispose();
    await Promise.allSettled([...this.agents.keys()].map((agent) => this.closeAgent(agent)));
    await this.services.mcp.close();
  }

  private getScheduledResumes(): Record<string, number> {
    return this.workspaceState.get(SCHEDULED_RESUMES, {});
  }

  /** A `resetsAt` of `undefined` removes the session's entry. */
  private saveScheduledResume(id: string, resetsAt: number | undefined): void {
    const { [id]: savedResetsAt, ...others } = this.getScheduledResumes();
    if (savedResetsAt === resetsAt) return;
    void this.workspaceState.update(SCHEDULED_RESUMES, resetsAt === undefined ? others : { ...others, [id]: resetsAt });
  }

  private restore(): Agent {
    const id = this.workspaceState.get<string>(ACTIVE_SESSION);
    try {
      // An unused or deleted session has no directory.
      if (id && existsSync(getSessionDirectory(id))) return this.start(id);
    } catch (error) {
      showError(`The last session could not be opened, so this is a new one. ${getErrorMessage(error)}`);
    }
    const agent = this.start();
    void this.workspaceState.update(ACTIVE_SESSION, agent.log.id);
    return agent;
  }

  private start(id?: string): Agent {
    const log = id ? openSession(id) : createSession(this.services.host.workspace.folders);
    const agent = createAgent(this.services, log);
    const subscriptions = [
      agent.subscribe((event) => this.handleLiveEvent(agent, event)),
      log.subscribe((event) => {
        if (event.type !== 'turn_end' || ['cancelled', 'interrupted'].includes(event.ending)) return;
        if (agent === this.current && !agent.queuedPrompts.length && !this.services.host.isFocused())
          this.backgroundEvents.fire({ agent, kind: 'finished' });
      }),
      log.subscribe(({ type }) => type === 'file_change' && agent === this.current && this.fileChanged.fire()),
      log.subscribe(() => agent === this.current && this.progressed.fire()),
    ];
    this.agents.set(agent, () => subscriptions.forEach((unsubscribe) => unsubscribe()));
    return agent;
  }

  private handleLiveEvent(agent: Agent, event: LiveEvent): void {
    const inBackground = agent !== this.current;
    if (event.type !== 'changed') return;
    this.saveScheduledResume(agent.log.id, agent.resumesAt);

    const needsApproval = agent.activity.state === 'approval';
    if (needsApproval !== this.awaitingApproval.has(agent)) {
      if (needsApproval) this.awaitingApproval.add(agent);
      else this.awaitingApproval.delete(agent);
      this.changed.fire();
      if (needsApproval && (inBackground || !this.services.host.isFocused()))
        this.backgroundEvents.fire({ agent, kind: 'approval' });
    }
    if (!inBackground) this.progressed.fire();
    // The agent may still return prompts, or start a queued one, in this tick.
    else if (isIdle(agent)) setImmediate(() => this.finish(agent));
  }

  private finish(agent: Agent): void {
    if (agent === this.current || !this.agents.has(agent) || !isIdle(agent)) return;
    const wasDeleted = !this.services.openAgents.has(agent);
    this.closeInBackground(agent);
    this.changed.fire();
    if (!wasDeleted) this.backgroundEvents.fire({ agent, kind: 'finished' });
  }

  private closeInBackground(agent: Agent): void {
    const jobs = agent.workspace.jobs.listRunningJobs();
    if (jobs.length)
      void vscode.window.showInformationMessage(
        `Longwick: leaving the session stopped ${toPlainText(formatJobList(jobs))}.`,
      );
    this.closeAgent(agent).catch(showError);
  }

  private async closeAgent(agent: Agent): Promise<void> {
    this.agents.get(agent)?.();
    this.agents.delete(agent);
    this.awaitingApproval.delete(agent);
    if (this.services.openAgents.has(agent)) await agent.close();
  }
}
