// Content types of prompts, replies and tool results. They are stored, so they are part of the log format.

export interface Image {
  mediaType: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp';
  /** Base64. */
  data: string;
}

/** Context attached to a message (a mention, the selection or an image), as opposed to text that the user typed. */
export type Attachment = ({ type: 'text'; text: string } | { type: 'image'; image: Image }) & {
  label: string;
  /** A mention in the message's text attached it, so editing that text decides whether it is sent again. */
  isMention?: boolean;
};

export interface Prompt {
  text: string;
  attachments?: Attachment[];
  /** The original input, when `text` is the expansion of a slash command. */
  typed?: string;
  /** Instructions that persist for the rest of the session, such as a skill's body. */
  instructions?: Instruction[];
}

export interface Instruction {
  /** The source file's path. A later instruction with the same key replaces this one. */
  key: string;
  text: string;
}

export interface ToolCall {
  type: 'call';
  id: string;
  name: string;
  /** JSON as the model wrote it, which may be invalid. */
  input: string;
  native?: unknown;
}

/**
 * `native` holds the provider data needed to replay the block exactly. It is sent only to the model that produced it.
 */
export type ReplyBlock =
  | { type: 'text'; text: string; native?: unknown }
  | { type: 'thinking'; text: string; native?: unknown }
  | { type: 'server'; label: string; native?: unknown }
  | ToolCall;

/**
 * `pause`: the provider requires the conversation to be resent to continue. `length`: truncated at the output limit.
 */
export type ReplyStop = 'end' | 'tools' | 'pause' | 'length' | 'window' | 'refusal' | 'invalid' | 'cancelled';

/** The four input counts do not overlap, whichever way the provider reports them. */
export interface Usage {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWriteLong: number;
  output: number;
  /** False when the server gave no cache figures, which is not the same as zero. */
  cacheReported: boolean;
  /** The prompt size in tokens, when the counts above sum several passes of server-side tools. */
  contextTokens?: number;
  webSearches?: number;
  /** The cost reported by the provider, in USD. */
  reportedCost?: number;
  /** A multiplier on the request's price, such as for regional inference. */
  priceFactor?: number;
}

export function countInputTokens(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite + usage.cacheWriteLong;
}

export interface ToolSchema {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  /** A Lark grammar of the only parameter, `input`, for an API that can take it as free text. */
  grammar?: string;
}

export interface PromptSection {
  /** Its row in `/status`: a file's path, or a built-in section's name. */
  label: string;
  kind: 'built-in' | 'instructions' | 'skills' | 'agents';
  text: string;
}

export interface PlanItem {
  text: string;
  status: 'pending' | 'active' | 'done';
}

/** The part of a file that a tool result contains. `hash` covers the file's full text after the call, and is empty if the call deleted it. */
export interface FileView {
  path: string;
  hash: string;
  /** The first and last line shown, and how many the file has. Absent when the call wrote or edited the file. */
  lines?: [first: number, last: number, total: number];
  /** For an edit, the hash of the text that it changed. */
  editOf?: string;
  /** For an edit, the whole lines that it changed, in ascending order. `firstLine` refers to the new text. */
  edits?: [firstLine: number, oldLineCount: number, newLineCount: number][];
}

/** A call and its result in a fold's working set. */
export interface RetainedCall {
  name: string;
  input: string;
  text: string;
  isError?: boolean;
  file?: FileView;
}
