import type { PendingApproval } from '../../permissions/approvals';
import type { Agent, LiveEvent } from '../../agent/types';
import { UserError } from '../../base/errors';
import { formatPlural } from '../../protocol/format';
import type { Query } from '../../protocol/from-panel';
import type { Report } from '../../protocol/report';
import type { Row, StepDetail } from '../../protocol/rows';
import type { ActivityView, ApprovalView, Notice, Status } from '../../protocol/to-panel';
import { getSessionTitle } from '../../session/store';
import { buildApprovalView } from './approval-view';
import { buildJobViews, buildQuestionView, findProposedPlan } from './dock-views';
import { type Entry, getSourceText } from './entries';
import { createReportRefresher } from './live-report';
import { buildRow } from './rows';
import { toBlockText, toLabelText, toTailText } from './screen-text';
import { SessionDraft } from './session-draft';
import { buildStepDetail, buildPlanView } from './step-detail';
import { getStepSubject, type RowRenderContext } from './steps';
import { SubAgentTranscripts } from './sub-agents';
import { Transcript } from './transcript';

const MAX_NOTICES = 4;

/** The panel's state for one session. It is updated while the session is in the background too. */
export class SessionView {
  readonly transcript: Transcript;
  readonly subAgents: SubAgentTranscripts;
  readonly draft: SessionDraft;
  /** The open report, and the command line that produced it. */
  report: { line: string; content: Report } | undefined;
  /** The `turn_end` id of the plan that the user chose to keep revising. */
  dismissedPlan: number | undefined;

  private notices: Notice[] = [];
  private lastNoticeId = 0;
  private title: string;
  private calling: string | undefined;
  private summary = '';
  private approval: ApprovalView | undefined;
  private describedApproval: PendingApproval | undefined;
  private contextStatus: Status['contextStatus'] = null;
  private contextStatusState: 'stale' | 'loading' | 'fresh' = 'stale';
  private readonly scheduleReportRefresh = createReportRefresher(this, () => this.changed());
  private wasAwaitingApproval = false;

  /** @param changed Called with the index of a changed row, or without an index for any other change. */
  constructor(
    readonly agent: Agent,
    private readonly changed: (index?: number) => void,
  ) {
    const { log } = agent;
    this.transcript = new Transcript(log, changed);
    this.subAgents = new SubAgentTranscripts(agent, this.transcript, () => this.getRenderContext());
    this.draft = new SessionDraft(agent, { onChange: changed, onWarning: (text) => this.notify('warning', text) });
    this.title = toLabelText(getSessionTitle(log));
    log.subscribe((event) => {
      if (event.type === 'title' || event === log.getEventsByType('user')[0])
        this.title = toLabelText(getSessionTitle(log));
      if (event.type === 'reply' || event.type === 'turn_end') this.calling = undefined;
      this.invalidateContextStatus();
    });
    agent.subscribe((event) => this.handleLiveEvent(event));
    this.describeApproval();
    agent.workspace.jobs.subscribe(() => {
      this.scheduleReportRefresh();
      changed();
    });
    const lastEvent = log.branch.at(-1);
    if (lastEvent?.type === 'note' && lastEvent.key === 'stopped-jobs')
      this.notify('info', lastEvent.text.slice(1, -1));
    const damaged = log.file?.damagedLineCount;
    if (damaged)
      this.notify(
        'warning',
        `${formatPlural(damaged, 'line')} of this session's file could not be read. The rest is here.`,
      );
  }

  get session(): Status['session'] {
    return { id: this.agent.log.id, title: this.title };
  }

  get folders(): string[] {
    return this.agent.services.host.workspace.folders;
  }

  renderRow(entry: Entry): Row {
    return buildRow(entry, this.transcript, this.getRenderContext());
  }

  getMessageText(eventId: number): string {
    const text = getSourceText(this.transcript.findEntry(eventId));
    if (text === undefined)
      throw new UserError('event_not_found', 'That message is not on the current branch. /tree shows the others.');
    return text;
  }

  async loadStepDetail(query: Extract<Query, { kind: 'detail' }>): Promise<StepDetail> {
    const name = query.agent ?? '';
    const isSubAgent = Boolean(this.transcript.calls.findBySubAgent(name));
    const step = (isSubAgent ? this.subAgents.getTranscript(name) : this.transcript).findStep(query.step);
    if (!step) return {};
    if (step.kind !== 'call' || !step.agent) return buildStepDetail(step, this.agent.log, query.reveal);
    return { agent: await this.subAgents.buildPage(step.agent.name, query) };
  }

  notify(level: Notice['level'], text: string): void {
    const notice = { id: ++this.lastNoticeId, level, text: toBlockText(text) };
    this.notices = [...this.notices.filter((other) => other.text !== notice.text), notice].slice(-MAX_NOTICES);
    this.changed();
  }

  dismiss(predicate: (notice: Notice) => boolean): void {
    this.notices = this.notices.filter((notice) => !predicate(notice));
    this.changed();
  }

  /** Recomputed on the next call of `getStatus`, so a background session costs nothing. */
  invalidateContextStatus(): void {
    this.contextStatusState = 'stale';
    this.scheduleReportRefresh();
    this.changed();
  }

  getStatus(): Omit<Status, 'location' | 'others' | 'recent'> {
    const { approvals, queuedPrompts, isRenewingCache } = this.agent;
    const { plan, planMode } = this.agent.getBranchSnapshot();
    const { cacheNotice, turnHasPlan } = this.transcript;
    const showsPlan = turnHasPlan || plan.some(({ status }) => status !== 'done');
    const view = this.approval;
    const proposedPlan = findProposedPlan(this.agent);
    if (this.contextStatusState === 'stale') void this.loadContextStatus();
    return {
      session: this.session,
      activity: this.getActivityView(),
      warming: isRenewingCache,
      resumesAt: this.agent.resumesAt ?? null,
      contextStatus: this.contextStatus,
      approvalMode: approvals.mode,
      planMode,
      plan: showsPlan ? buildPlanView(plan) : [],
      approval: view && view.id === approvals.pending[0]?.id ? { view, behind: approvals.pending.length - 1 } : null,
      question: buildQuestionView(this.agent),
      proposedPlan: proposedPlan === this.dismissedPlan ? null : (proposedPlan ?? null),
      jobs: buildJobViews(this.agent),
      queued: queuedPrompts.map((prompt) => toLabelText(prompt.typed ?? prompt.text)),
      cacheNotice: cacheNotice ? { footer: cacheNotice.footer, text: cacheNotice.text } : null,
      notices: this.notices,
    };
  }

  private getRenderContext(): RowRenderContext {
    return { folders: this.folders, busy: this.agent.activity.state !== 'idle' };
  }

  private getActivityView(): ActivityView {
    const { activity } = this.agent;
    if (activity.state === 'retrying') return { ...activity, reason: toLabelText(activity.reason) };
    if (activity.state === 'compacting') return { state: 'compacting', tail: toTailText(this.summary) };
    if (activity.state === 'idle') return { state: 'idle', unfinished: this.transcript.unfinished };
    return activity.state === 'thinking' ? { state: 'thinking', calling: this.calling } : { state: activity.state };
  }

  private async loadContextStatus(): Promise<void> {
    this.contextStatusState = 'loading';
    const { model, effort, contextUsage, nextMessage, settingError, warnings } = await this.agent.getContextStatus();
    this.contextStatus = {
      model: model && { name: model.name, ref: model.ref, images: model.images, efforts: model.efforts },
      effort,
      contextUsage,
      warnings,
      next: nextMessage,
      settingError: settingError && toBlockText(settingError.message),
    };
    if (this.contextStatusState === 'loading') this.contextStatusState = 'fresh';
    this.changed();
  }

  private describeApproval(): void {
    const [first] = this.agent.approvals.pending;
    if (!first || first === this.describedApproval) return;
    this.describedApproval = first;
    const delegation = this.transcript.calls.findBySubAgent(first.agent ?? '');
    void buildApprovalView(first, this.folders, delegation && getStepSubject(delegation)).then((view) => {
      if (first === this.agent.approvals.pending[0]) this.approval = view;
      this.changed();
    });
  }

  private handleLiveEvent(event: LiveEvent): void {
    if (event.type === 'notice') this.notify('info', event.text);
    if (event.type === 'warning') this.notify('warning', event.text);
    else if (event.type === 'failed') this.notify('error', event.message);
    else if (event.type === 'changed') {
      if (this.agent.activity.state !== 'compacting') this.summary = '';
      if (this.agent.activity.state === 'idle') this.invalidateContextStatus();
      const isAwaitingApproval = this.agent.approvals.pending.length > 0;
      if (this.wasAwaitingApproval && !isAwaitingApproval) this.transcript.calls.restartTimers();
      this.wasAwaitingApproval = isAwaitingApproval;
      this.describeApproval();
    } else if (event.agent) return;
    else if (event.type === 'calling') this.calling = toLabelText(event.name);
    else if (event.type === 'delta' && event.channel === 'summary') this.summary += event.text;
    else {
      if (event.type === 'discard') [this.calling, this.summary] = [undefined, ''];
      this.transcript.applyLiveEvent(event);
    }
    this.changed();
  }
}
