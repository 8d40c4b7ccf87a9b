// The output of a slash command, rendered by the panel and printed by the command line. Every string is plain text.

export interface Report {
  title: string;
  blocks: ReportBlock[];
  /** If set, the panel has a button that copies this text. */
  copyText?: string;
  /** The panel rebuilds the report after each of its buttons, and shows a report that a button returns as `followUp`. */
  isPersistent?: true;
  /** A confirmation or result below a persistent report's blocks. */
  followUp?: Report;
  filter?: ReportFilter;
}

/** A search field. The panel rebuilds the report with `command`, followed by the field's text. */
export interface ReportFilter {
  label: string;
  command: string;
  /** The text that the report was built for. */
  text: string;
}

/** A field that replaces a row's value in the panel. It runs `command` with the new value, or `resetCommand` if blank. */
export interface ReportEditor {
  value: string;
  choices?: string[];
  command: string;
  resetCommand: string;
}

export interface ReportAction {
  label: string;
  /** A slash command line, run as if typed. */
  command: string;
  /** A codicon's name. */
  icon?: string;
  /** If set, a click anywhere on the row runs this action. */
  primary?: true;
}

export interface ReportRow {
  /** An event id or handle that commands accept. Only the command line prints it; the panel has `actions`. */
  id?: string;
  label: string;
  value?: string;
  detail?: string;
  depth?: number;
  icon?: string;
  /** Marks the row that represents the current state, such as the current branch. */
  current?: boolean;
  actions?: ReportAction[];
  editor?: ReportEditor;
}

export interface RequestPoint {
  tokens: number;
  cost: number;
  marks: ('fold' | 'trim' | 'summary' | 'miss')[];
}

export type ReportBlock =
  | { type: 'text'; text: string; muted?: boolean }
  | { type: 'link'; text: string; url: string }
  | { type: 'rows'; heading?: string; rows: ReportRow[] }
  | { type: 'bar'; label: string; fraction: number; caption: string }
  /** `colourIndex` is fixed for a kind of segment, whichever others are present. */
  | { type: 'stack'; segments: { label: string; tokens: number; colourIndex?: number; free?: boolean }[] }
  /** Each point represents `requestsPerPoint` of the `requestCount` requests; the last may represent fewer. */
  | { type: 'chart'; heading: string; points: RequestPoint[]; requestCount: number; requestsPerPoint: number }
  | { type: 'actions'; actions: ReportAction[] };
