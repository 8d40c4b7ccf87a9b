// The transcript's view model. Every string is plain text with secrets masked, and row size is independent of session
// length.

/** Maximum rows per update, about two screens. The webview requests other rows as they scroll into view. */
export const MAX_ROWS_PER_UPDATE = 40;

export interface FileReference {
  path: string;
  line?: number;
}

export type StepState = 'waiting' | 'running' | 'done' | 'failed' | 'refused' | 'stopped';

/** A one-line summary of a thinking block or tool call. Its `StepDetail` is fetched when it is expanded. */
export interface Step {
  key: string;
  /** The category under which a collapsed run counts this step. */
  sort: 'thought' | 'read' | 'search' | 'edit' | 'command' | 'agent' | 'plan' | 'other';
  icon: string;
  verb: string;
  subject: string;
  /** The files that `subject` lists, if it lists several. */
  paths?: string[];
  state: StepState;
  /** Whether the call took effect: true for a command that exited with an error, false for a failed edit. */
  happened: boolean;
  outcome?: string;
  /** The reason that the user gave for refusing the call. */
  reason?: string;
  file?: FileReference;
  /** The last lines of the output or thinking text, while it streams. */
  tail?: string;
  /** The lines of a failed command's output that report the failure. */
  failure?: string;
  /** When a running step started, in epoch milliseconds. */
  startedAt?: number;
  /** The lines that an edit changed. Absent until they have been counted. */
  lineCounts?: { added: number; removed: number };
  agent?: { model: string; requests: number; cost: number; currentStep?: string; needsUser?: boolean };
}

export interface DiffLine {
  change: 'added' | 'removed' | 'same' | 'gap';
  /** Line number in the new text, or in the old text for a removed line. */
  line?: number;
  text: string;
  /** The start and end offsets in `text` of the words that differ from the other side. */
  changedRanges?: [number, number][];
}

export interface LineCounts {
  added: number;
  removed: number;
}

export interface Diff extends LineCounts {
  lines: DiffLine[];
  /** The file's extension, or its name if it has none. It selects the syntax highlighting. */
  language?: string;
  /** True if `lines` omits part of the change. */
  partial: boolean;
}

export interface PlanStep {
  text: string;
  status: 'pending' | 'active' | 'done';
}

export interface StepDetail {
  plan?: PlanStep[];
  thought?: string;
  input?: string;
  diff?: Diff;
  output?: string;
  /** Describes what the model received, if that is not the whole output. */
  note?: string;
  /** A page of a sub-agent's rows. `earlier` and `later` count the rows before and after it. */
  agent?: { name: string; rows: Row[]; earlier: number; later: number };
}

export interface ChangedFile {
  /** The display path: relative if the file is inside the workspace. */
  path: string;
  change: 'created' | 'edited' | 'deleted';
  undone: boolean;
  /** Why the change cannot be shown or undone. */
  omission?: string;
}

export type RemedyName = 'key' | 'model' | 'compact' | 'settings' | 'retry' | 'workspace' | 'budget' | 'reserve';

interface RowKinds {
  /** `sentText` is what a slash command expanded to. */
  user: {
    eventId: number;
    text: string;
    sentText?: string;
    attachments: { label: string; image: boolean }[];
    pinned: boolean;
  };
  /** `eventId` is absent while the reply streams. `narration` marks short text between tool calls. */
  reply: { eventId?: number; text: string; pinned: boolean; narration: boolean };
  work: { steps: Step[] };
  /** A muted status line. `undo` is the id of the compaction event that its button reverts. */
  line: { icon: string; text: string; undo?: number };
  summary: { eventId: number; heading: string; text: string; note?: string; undone: boolean };
  changes: { turnEnd: number; files: ChangedFile[]; total: number };
  /** `paused`: a limit that the user set stopped the turn. `resetsAt` offers to resume at that time. */
  ending: {
    failed: boolean;
    paused?: boolean;
    /** The conversation has continued since. */
    resolved?: boolean;
    text: string;
    remedy?: RemedyName;
    remedyLabel?: string;
    resetsAt?: number;
  };
}

export type Row<Kind extends keyof RowKinds = keyof RowKinds> = { [K in Kind]: { kind: K } & RowKinds[K] }[Kind];
