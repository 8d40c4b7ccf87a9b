// Messages from the host to the chat webview. from-panel.ts defines the other direction.
import type { ContextUsage } from './format';
import type { ApprovalMode, PanelAttachment } from './from-panel';
import type { ProviderFormResult } from './provider-form';
import type { Report } from './report';
import type { Diff, PlanStep, Row, StepDetail, LineCounts } from './rows';

export interface ProposedFileView {
  /** The operation and the path, such as `Edit src/a.ts`. */
  title: string;
  diff: Diff;
  /** The index in the pending approval's `edits`. */
  index: number;
}

export interface ApprovalView {
  id: number;
  icon: string;
  title: string;
  /** The task of the sub-agent that requests the approval. */
  task?: string;
  /** The command, URL or tool arguments to approve. */
  code?: string;
  /** The files of an edit approval. */
  files?: ProposedFileView[];
  /** The working directory, or a warning about the target. */
  note?: string;
  /** The scope of the "Always allow" option. */
  always?: string;
  /** Whether the card offers to switch to the `auto` mode. */
  offersAuto?: boolean;
}

export interface JobView {
  id: string;
  command: string;
  startedAt: number;
  /** The end of its output. */
  output: string;
}

export interface QuestionView {
  id: number;
  text: string;
  options: string[];
  skipLabel?: string;
}

export interface Notice {
  id: number;
  level: 'info' | 'warning' | 'error';
  text: string;
}

export type ActivityView =
  | { state: 'tools' | 'approval' }
  /** `unfinished` is true if the last turn has no `turn_end` event, as after a crash. */
  | { state: 'idle'; unfinished: boolean }
  /** `calling` is the name of the tool whose arguments are streaming. */
  | { state: 'thinking'; calling?: string }
  | { state: 'compacting'; tail: string }
  | { state: 'retrying'; reason: string; until: number; attempt: number; attempts: number };

export interface NextMessage {
  cost: number;
  warmUntil?: number;
  expired: boolean;
  foldsFirst: boolean;
}

/** A limit that is nearly reached. `label` fits in the footer, and `text` explains it. */
export interface LimitWarning {
  kind: 'context' | 'budget' | 'quota';
  label: string;
  text: string;
}

/** The panel's state outside the transcript. An update contains only the fields that changed. */
export interface Status {
  session: { id: string; title: string };
  location: { folder?: string; branch?: string; trusted: boolean };
  activity: ActivityView;
  warming: boolean;
  /** The reset time at which the stopped turn resumes. */
  resumesAt: number | null;
  /** `null` until it is first computed. */
  contextStatus: {
    model?: { name: string; ref: string; images: boolean; efforts: readonly string[] };
    effort?: string;
    /** The message of an invalid setting that blocks requests. */
    settingError?: string;
    contextUsage: ContextUsage;
    warnings: LimitWarning[];
    next?: NextMessage;
  } | null;
  approvalMode: ApprovalMode;
  planMode: boolean;
  /** Empty once every item is done and the turn has ended. */
  plan: PlanStep[];
  /** The first pending approval, and the number of others that are pending. */
  approval: { view: ApprovalView; behind: number } | null;
  question: QuestionView | null;
  /** The id of the `turn_end` event of a plan that awaits approval. */
  proposedPlan: number | null;
  jobs: JobView[];
  queued: string[];
  cacheNotice: { footer: string; text: string } | null;
  notices: Notice[];
  others: { id: string; title: string; needsUser: boolean }[];
  recent: { id: string; title: string; updatedAt: number }[];
}

/** An incremental update. A webview that detects a gap in `sequence` requests a reset. */
export interface Update {
  type: 'update';
  sequence: number;
  /** Discards all cached rows: the session or branch changed, or the webview is new. */
  reset?: true;
  count: number;
  rows: [index: number, row: Row][];
  /** Text to append to the streaming reply. */
  append?: [index: number, text: string];
  status: Partial<Status>;
  /** `null` closes the report. */
  report?: Report | null;
}

export interface Suggestion {
  /** The replacement for the command line or mention. */
  text: string;
  label: string;
  detail?: string;
  icon?: string;
}

/**
 * One search match: the row `index`, the `step` if the row is a run of calls, and its zero-based ordinal within them.
 */
export interface Match {
  index: number;
  step?: string;
  nth: number;
  /** The location within the sub-agent's rows, if `step` is a delegation. */
  inner?: { index: number; step?: string };
}

/** The result type of each query kind. */
export interface QueryResults {
  detail: StepDetail;
  commands: Suggestion[];
  mentions: Suggestion[];
  /** The offsets of the mentions that will attach. */
  mentionRanges: [start: number, end: number][];
  find: Match[];
  /** One entry for each file of a changes card. */
  lineCounts: (LineCounts | null)[];
  history: string[];
  addProvider: ProviderFormResult;
  /** `undefined` if the approval is no longer the first pending one. */
  unmaskedApproval: ApprovalView | undefined;
  /** The unmasked text of a message or summary. */
  source: string;
  /** The data URL of a message's image attachment. */
  image: string | undefined;
}

export type HostMessage =
  | Update
  /** `value` is absent when the query failed. */
  | { type: 'answer'; id: number; value?: QueryResults[keyof QueryResults] }
  | { type: 'focus' }
  | { type: 'openProviderForm' }
  /** Replaces the message box with `session`'s draft. With `keepInput`, the box was typed for `session` and is kept too. */
  | { type: 'draft'; session: string; text: string; attachments?: PanelAttachment[]; keepInput?: boolean }
  /** Prepends `text` and adds `attachments` to the message box. */
  | { type: 'compose'; text: string; attachments: PanelAttachment[] };
