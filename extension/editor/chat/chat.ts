import { basename } from 'node:path';
import { logError } from '../../base/logger';
import type { Agent } from '../../agent/types';
import { getErrorMessage } from '../../base/errors';
import { isEmptyDraft, mergeDrafts } from '../../protocol/draft';
import { type Action, type PanelMessage, panelMessageSchema } from '../../protocol/from-panel';
import type { HostMessage, Status } from '../../protocol/to-panel';
import type { Attachment } from '../../session/content';
import { listSessions } from '../../session/store';
import { dispatchAction } from './actions';
import { WebviewSync } from './webview-sync';
import { rebuildReport } from './live-report';
import { handleQuery } from './queries';
import { toLabelText } from './screen-text';
import { SessionView } from './session-view';
import type { ViewLocation, EditorServices } from './types';

/** Updates are batched for this long, about two frames. */
const FLUSH_MS = 30;
const MAX_RECENT_SESSIONS = 5;

interface Connection {
  /** Handles a message from the webview. Never rejects. */
  receive(message: unknown): Promise<void>;
  close(): void;
}

/** Connects the window's sessions to the webviews (side bar and tab) that show the active session. */
export class Chat {
  private readonly views = new WeakMap<Agent, SessionView>();
  /** The loaded webviews, most recently used last. */
  private webviews: WebviewSync[] = [];
  private activeView: SessionView | undefined;
  /** The session that was active before, if draft updates that are still in transit for it belong to it. */
  private previousView: SessionView | undefined;
  /** The latest action, while it runs. */
  private runningAction: Action | undefined;
  /** The webview whose message box gets the focus once it has loaded. */
  private pendingFocus: ViewLocation | undefined;
  private isProviderFormPending = false;
  private timer: NodeJS.Timeout | undefined;
  private expiryTimer: NodeJS.Timeout | undefined;
  private recent: Status['recent'] | undefined;

  constructor(private readonly editorServices: EditorServices) {}

  connect(location: ViewLocation, post: (message: HostMessage) => void): Connection {
    const webview = new WebviewSync(location, post);
    return {
      receive: (message) => this.receive(message, webview),
      close: () => {
        this.webviews = this.webviews.filter((other) => other !== webview);
        this.saveDraft();
      },
    };
  }

  /** Call when sessions, settings, keys, trust or the git branch have changed. */
  refresh(): void {
    this.recent = undefined;
    this.getActiveView().invalidateContextStatus();
  }

  run(line: string): Promise<void> {
    return this.runAction({ type: 'command', line }, this.getActiveView());
  }

  /** Focuses the message box and adds `attachments` to it. */
  focus(location: ViewLocation, attachments: Attachment[]): void {
    this.pendingFocus = location;
    if (attachments.length) this.getActiveView().draft.add({ text: '', attachments });
    this.schedule();
  }

  /** Opens the form in the webview that gets the focus. */
  openProviderForm(): void {
    this.isProviderFormPending = true;
    this.schedule();
  }

  saveDraft(): void {
    this.activeView?.draft.flush();
  }

  private getActiveView(): SessionView {
    const agent = this.editorServices.getActiveAgent();
    if (this.activeView?.agent === agent) return this.activeView;
    const previous = this.activeView;
    // Text that was typed after `/new` was sent, or after the switch itself, belongs to the session that opens.
    const keepInput = previous && (this.runningAction?.type === 'send' || isEmptyDraft(previous.draft.content));
    if (keepInput) previous.draft.update(mergeDrafts());
    this.saveDraft();
    this.previousView = keepInput ? undefined : previous;
    return (this.activeView = this.getView(agent));
  }

  private receiveDraft(
    { session, text, attachments }: Extract<PanelMessage, { type: 'draft' }>,
    sender: WebviewSync,
  ): void {
    const view = [this.activeView, this.previousView].find((candidate) => candidate?.agent.log.id === session);
    view?.draft.update({ text, attachments: attachments ?? view.draft.content.attachments });
    for (const webview of this.webviews)
      if (webview !== sender && webview.draftSession === session)
        webview.post({ type: 'draft', session, text, attachments });
  }

  private getView(agent: Agent): SessionView {
    const known = this.views.get(agent);
    if (known) return known;
    const view: SessionView = new SessionView(agent, (index) => {
      if (index !== undefined) for (const webview of this.webviews) webview.markDirty(view, index);
      this.schedule();
    });
    this.views.set(agent, view);
    return view;
  }

  private async receive(data: unknown, webview: WebviewSync): Promise<void> {
    const view = this.getActiveView();
    const { data: message, error } = panelMessageSchema.safeParse(data);
    if (!message) {
      const [issue] = error.issues;
      return view.notify('error', `The panel's request was refused (${issue?.path.join('.')}: ${issue?.message}).`);
    }
    if (message.type === 'draft') return this.receiveDraft(message, webview);
    if (message.type === 'rows') return webview.flush(view, this.buildStatus(view), message);
    if (message.type === 'query') {
      const value = await handleQuery(message.query, view, this.editorServices).catch((cause: unknown) => {
        logError('Panel query failed', cause, { query: message.query.kind });
        view.notify('error', getErrorMessage(cause));
        return undefined;
      });
      return webview.post({ type: 'answer', id: message.id, value });
    }
    this.webviews = [...this.webviews.filter((other) => other !== webview), webview];
    if (message.type === 'ready') {
      webview.restart();
      return this.flush();
    }
    // An action addressed to the previously active session must not answer this session's approval.
    const { action, session } = message;
    if (session === view.agent.log.id || action.type === 'send') await this.runAction(action, view);
  }

  private async runAction(action: Action, view: SessionView): Promise<void> {
    this.runningAction = action;
    try {
      await dispatchAction(action, view, this.editorServices);
      if (action.type === 'command') await this.transferReport(view);
    } catch (error) {
      logError('Panel action failed', error, { action: action.type });
      view.notify('error', getErrorMessage(error));
    }
    if (this.runningAction === action) this.runningAction = undefined;
    // A command may have deleted a session.
    if (action.type === 'command' || action.type === 'send') this.recent = undefined;
    view.invalidateContextStatus();
  }

  /** Keeps a persistent report open if one of its buttons deleted the session of `previous`. */
  private async transferReport(previous: SessionView): Promise<void> {
    const view = this.getActiveView();
    const { report, agent } = previous;
    if (view === previous || !report?.content.isPersistent || agent.services.openAgents.has(agent)) return;
    view.report = report;
    await rebuildReport(view, report.line);
    this.schedule();
  }

  private buildStatus(view: SessionView): Status {
    const { folders, agent } = view;
    const others = this.editorServices
      .listRunningAgents()
      .filter((other) => other !== agent && other.activity.state !== 'idle')
      .map((other) => ({ ...this.getView(other).session, needsUser: other.activity.state === 'approval' }));
    const { trusted } = agent.services.host.workspace;
    const location = {
      folder: folders[0] && basename(folders[0]),
      branch: this.editorServices.getGitBranch(),
      trusted,
    };
    const recent = view.transcript.entries.length ? [] : this.getRecentSessions(view);
    return {
      ...view.getStatus(),
      location,
      others,
      recent: recent.filter(({ id }) => !others.some((other) => other.id === id)),
    };
  }

  private getRecentSessions({ folders, agent }: SessionView): Status['recent'] {
    return (this.recent ??= listSessions(folders)
      .filter(({ id }) => id !== agent.log.id)
      .slice(0, MAX_RECENT_SESSIONS)
      .map(({ id, title, updatedAt }) => ({ id, title: toLabelText(title), updatedAt })));
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.webviews.length) return;
    const view = this.getActiveView();
    const status = this.buildStatus(view);
    for (const webview of this.webviews) {
      webview.loadDraft(view, !this.previousView);
      webview.flush(view, status);
    }

    const focusTarget = this.webviews.findLast(({ location }) => location === (this.pendingFocus ?? location));
    if (focusTarget) {
      for (const draft of view.draft.takeReturned()) focusTarget.post({ type: 'compose', ...draft });
      if (this.pendingFocus) focusTarget.post({ type: 'focus' });
      if (this.isProviderFormPending) focusTarget.post({ type: 'openProviderForm' });
      this.pendingFocus = undefined;
      this.isProviderFormPending = false;
    }

    // The next message's price changes when the cache expires, which emits no event.
    clearTimeout(this.expiryTimer);
    const warmMs = (status.contextStatus?.next?.warmUntil ?? 0) - Date.now();
    if (warmMs > 0) this.expiryTimer = setTimeout(() => view.invalidateContextStatus(), warmMs + FLUSH_MS).unref();
  }
}
