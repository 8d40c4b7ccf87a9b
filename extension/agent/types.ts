import type { CompactionPreviews } from '../compaction/manual-compaction';
import type { Redactor } from '../base/redaction';
import type { ContextItem, ContextLimits } from '../context/types';
import type { ContextUsage } from '../protocol/format';
import type { LimitWarning } from '../protocol/to-panel';
import type { ModelInfo, ProviderHost } from '../providers/types';
import type { Providers } from '../providers/registry';
import type { PlanItem, Prompt } from '../session/content';
import type { LimitDetails, RecoveryAction, SessionEvent, TurnStopReason } from '../session/events';
import type { ReadonlySessionLog } from '../session/readonly-log';
import type { Effort } from '../settings/schema';
import type { SettingError } from '../settings/setting-error';
import type { McpHost } from '../tools/mcp/host';
import type { McpServers } from '../tools/mcp/servers';
import type { Ledger } from '../usage/ledger';
import type { Approvals } from '../permissions/approvals';
import type { FileChangeSet } from '../workspace/changes';
import type { ConflictResolution, UndoResult } from '../workspace/undo';
import type { HunkSelection } from '../workspace/undo-hunk';
import type { SessionWorkspace } from '../workspace/session-workspace';
import type { BudgetState } from './budgets';
import type { Diagnosis } from './doctor/types';
import type { Questions } from './questions';
import type { Workspace } from '../workspace/types';
import type { ToolContext } from '../tools/types';

/** The interface that the editor or the command line implements for the core. */
export interface Host extends ProviderHost {
  workspace: Workspace;
  /** Whether a user can answer approval requests. If false, calls that need approval are denied. */
  interactive: boolean;
  /** Whether the editor has focus. The cache is renewed between turns only while it does. */
  isFocused(): boolean;
  /** The editor's name and version. Absent on the command line. */
  editorVersion?: string;
  askText?: McpHost['askText'];
}

/** Services shared by all sessions of one editor window or command-line run. */
export interface Services {
  host: Host;
  providers: Providers;
  mcp: McpServers;
  redactor: Redactor;
  /** The agents that have been created and not closed. */
  openAgents: Set<Agent>;
}

export type Activity =
  | { state: 'idle' | 'thinking' | 'tools' | 'approval' | 'compacting' }
  | { state: 'retrying'; reason: string; until: number; attempt: number; attempts: number };

/** A transient event that is not stored in the log. `agent` is set for a sub-agent's events. */
export type LiveEvent = { agent?: string } & (
  | { type: 'delta'; channel: 'text' | 'thinking' | 'summary'; text: string }
  /** The model is writing a call's arguments. */
  | { type: 'calling'; name: string }
  /** The partial reply is invalid because its request failed. */
  | { type: 'discard' }
  | { type: 'progress'; callId: string; text: string }
  /** `activity`, `queuedPrompts`, `isRenewingCache` or the pending approvals changed. */
  | { type: 'changed' }
  /** Prompts that were not sent, to be restored to the message box. */
  | { type: 'returned'; prompts: Prompt[] }
  /** A turn failed, and its `turn_end` event could not be saved. */
  | { type: 'failed'; message: string; remedy?: RecoveryAction }
  /** A notice for the user that is not part of the conversation, such as a failed MCP server or an unreadable skill. */
  | { type: 'warning'; text: string }
  /** Like `warning`, but nothing is wrong. */
  | { type: 'notice'; text: string }
);

export interface TurnOutcome extends LimitDetails {
  ending: TurnStopReason;
  /** The text of the last reply. */
  text: string;
  message?: string;
  remedy?: RecoveryAction;
}

export type CompactOutcome =
  | { done: true; event: SessionEvent<'summary'> }
  | { done: false; why: 'short' | 'cancelled' | 'failed'; message: string };

export interface ContextStatus {
  /** Absent until a model is chosen or a key is found. */
  model?: ModelInfo;
  effort?: Effort;
  /** An invalid setting that blocks requests. The other fields are computed with its default. */
  settingError?: SettingError;
  limits: ContextLimits;
  contextUsage: ContextUsage;
  /** The budgets, quota windows and context threshold that are nearly reached. */
  warnings: LimitWarning[];
  /** When the last request leaves the provider's cache, in epoch milliseconds. */
  cacheExpiresAt?: number;
  /** The input price of sending a message now, after any fold that would come first. Absent without prices or history. */
  nextMessage?: { cost: number; warmUntil?: number; expired: boolean; foldsFirst: boolean };
}

/** The user's choices and the progress on the current branch. */
export interface BranchSnapshot {
  readonly planMode: boolean;
  readonly plan: readonly PlanItem[];
  readonly pins: readonly SessionEvent<'pin'>[];
  readonly turnCount: number;
}

/** What the next request would contain. */
export interface ContextContents {
  readonly items: readonly ContextItem[];
  readonly tokens: number;
  /** The part of `tokens` that the system prompt and tool schemas take. */
  readonly fixedTokens: number;
}

/** One running session. Methods that change history throw a `UserError` unless it is idle. */
export interface Agent {
  readonly services: Services;
  readonly log: ReadonlySessionLog;
  readonly workspace: SessionWorkspace;
  readonly ledger: Ledger;
  readonly approvals: Approvals;
  readonly questions: Questions;
  readonly activity: Activity;
  /** Prompts sent while the agent was busy that are not yet in the log. */
  readonly queuedPrompts: readonly Prompt[];
  /** Whether the cache is being kept warm. */
  readonly isRenewingCache: boolean;
  /** The reset time at which the stopped turn resumes, if the user asked for that. */
  readonly resumesAt: number | undefined;
  /** The budgets that are set, with any raise for this session. */
  getBudgets(): BudgetState[];
  getBranchSnapshot(): BranchSnapshot;
  getContextContents(): ContextContents;
  /** Converts `charCount` to tokens with the ratio calibrated for the current model. */
  estimateTokens(charCount: number): number;
  /** Returns `undefined` unless `eventId` is a compaction on the current branch. */
  getCompactionState(eventId: number): 'active' | 'undone' | undefined;
  /** The text of `summary`, with the user's latest edit applied. */
  getSummaryText(summary: SessionEvent<'summary'>): string;
  subscribe(listener: (event: LiveEvent) => void): () => void;
  /**
   * Starts a turn or, if the agent is busy, queues `prompt` for the next step. Resolves when the agent is idle, and
   * never rejects. A prompt that was not logged is emitted in a `returned` event.
   */
  send(prompt: Prompt): Promise<TurnOutcome>;
  /** Removes the prompt at `index` from the queue, if present, and emits it in a `returned` event. */
  dequeuePrompt(index: number): void;
  /** Resumes a failed or stopped turn without a new prompt. */
  retry(): Promise<TurnOutcome>;
  /** Resumes a turn that a budget or the quota reserve stopped, with the raise that it proposed or with the reserve. */
  continuePastLimit(): Promise<TurnOutcome>;
  /** Sets or cancels the resumption of the stopped turn at its limit's reset time. Any new turn cancels it too. */
  scheduleResume(on: boolean): void;
  /** Cancels the turn or compaction, with its sub-agents and commands. */
  stop(): void;
  compact(focus?: string): Promise<CompactOutcome>;
  /** Folds every step through the turn that event `turnId` starts, or else the latest. Undefined if there is none. */
  fold(turnId?: number): Promise<SessionEvent<'fold'> | undefined>;
  /** Estimates what `fold` and `compact` would free and cost. Empty if the model cannot be resolved. */
  previewCompactions(): Promise<CompactionPreviews>;
  /** Trims the result or attachment `eventId` to a short excerpt and its handle. */
  trimItem(eventId: number): Promise<void>;
  /** Reverts the compaction `eventId` and all later ones. Later turns are kept. */
  undoCompaction(eventId: number): void;
  editSummary(eventId: number, text: string): void;
  /** Makes `eventId` the head of the branch. Sends no request and runs no tool. */
  setHead(eventId: number): void;
  /** Records the changes of background jobs, and of a command whose process was killed. */
  updateFileChanges(): Promise<void>;
  /** Reverts `changeSets` by a three-way merge. Without `resolution`, a conflict leaves every file unchanged. */
  undoFileChanges(changeSets: FileChangeSet[], resolution?: ConflictResolution): Promise<UndoResult>;
  /** Reverts one hunk of a file. Throws if its lines have changed since. */
  undoHunk(selection: HunkSelection): Promise<UndoResult>;
  /** Reverts the latest undo or restore. */
  redoFileChanges(resolution?: ConflictResolution): Promise<UndoResult>;
  /** Restores the files to their state at `eventId`, which may be on any branch. */
  restoreFiles(eventId: number, resolution?: ConflictResolution): Promise<UndoResult>;
  /** Closes the session and deletes its stored data. Throws, before closing, if another process has the lock. */
  delete(): Promise<void>;
  setTitle(title: string): void;
  /**
   * Throws for an unknown provider or model. Like `setPlanMode`, `pin` and `unpin`, it also works during a turn and
   * applies from the next request.
   */
  selectModel(model: string, effort?: Effort): Promise<void>;
  setPlanMode(on: boolean): void;
  /** Empties the plan, so that it is neither shown nor repeated to the model after a compaction. */
  dismissPlan(): void;
  pin(text: string, source?: number): void;
  unpin(eventId: number): void;
  /** Reads instructions, skills and MCP servers again; if they changed, the next request starts a new prefix. */
  reload(): Promise<void>;
  /** Runs the checks of `/doctor`, which send three billed requests. */
  runDiagnostics(): Promise<Diagnosis>;
  /** Starts the MCP servers without a turn. Approvals apply, and `stop` cancels the wait. */
  startMcpServers(): Promise<void>;
  /** Runs `work` like a tool call that the user made: approvals apply and `stop` cancels it. Nothing is logged. */
  runWithToolContext<Result>(work: (context: ToolContext) => Promise<Result>): Promise<Result>;
  /**
   * Never rejects. With an invalid setting or an unreachable server, the result is partial.
   * `pricesNextMessage` is true by default, and drafts a fold.
   */
  getContextStatus(options?: { pricesNextMessage?: boolean }): Promise<ContextStatus>;
  /** A sub-agent's log, running or finished. */
  getSubAgentLog(agent: string): ReadonlySessionLog;
  /** Stops the session's turn, jobs and cache renewal. Deletes the spill files of an unsaved session. */
  close(): Promise<void>;
}
