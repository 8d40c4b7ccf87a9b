import type { Effort } from '../settings/schema';
import type {
  Attachment,
  FileSight,
  Image,
  PlanItem,
  PromptSection,
  ReplyBlock,
  ReplyStop,
  ToolSchema,
  Usage,
} from './content';

export const FORMAT_VERSION = 1;

export type TurnEnding =
  'end_turn' | 'cancelled' | 'max_tokens' | 'refusal' | 'budget' | 'loop' | 'error' | 'interrupted';

/** What the user can do about a failed turn; the panel makes it a button. */
export type Remedy = 'key' | 'model' | 'compact' | 'settings' | 'retry';

interface Compaction {
  trigger: 'manual' | 'threshold' | 'overflow' | 'price' | 'expired' | 'rejected';
  tokensBefore: number;
  tokensAfter: number;
}

/** Text that goes to the model is stored as it was sent, so that no upgrade can change a cached prefix. */
interface Bodies {
  session: { version: number; folders: string[] };
  title: { title: string };
  /** Moves the head: its parent is the event that the user went to. */
  branch: object;
  /** The user's choice. `model` is `PROVIDER/ID`, here and everywhere. */
  model: { model: string; effort?: Effort };
  /** A window learnt from the server's overflow error. */
  window: { model: string; tokens: number };
  /** Everything that precedes the messages, frozen when first sent. */
  prefix: {
    model: string;
    effort?: Effort;
    sections: PromptSection[];
    tools: ToolSchema[];
    webSearch: boolean;
    /** The model needs its earlier thinking even after history changes. */
    keepsThinking?: boolean;
    /** The model reads no images. */
    textOnly?: boolean;
    /** Set if sections were truncated or tools omitted to fit a context of `limit` tokens. */
    reduction?: { limit: number; omittedTools: string[] };
  };
  /** `steering` marks a message that joined a running turn; any other starts one. */
  user: { text: string; typed?: string; attachments?: Attachment[]; steering?: boolean };
  /** Longwick's own message to the model. Of the `lasting` ones, the latest with each key survives every compaction. */
  note: { key: string; text: string; lasting?: boolean };
  reply: { model: string; blocks: ReplyBlock[]; stop: ReplyStop };
  /** Written before a tool runs, so that a crash never leads to a second run. */
  tool_start: { callId: string; name: string; handle: string };
  tool_result: {
    callId: string;
    name: string;
    handle: string;
    /** As the model saw it: a preview, if the result was large. */
    text: string;
    images?: Image[];
    isError?: boolean;
    /** How it ended, in words of Longwick's own that are safe in a record: `exit 1`, `refused`. */
    outcome?: string;
    /** What the user typed when refusing the call. */
    userReason?: string;
    /** A line that every shortened form of this result must carry. */
    status?: string;
    reduced?: 'spilled' | 'truncated';
    /** The whole output's file in the session's tool-results folder. */
    stored?: string;
    file?: FileSight;
    /** `turn`: fetched again, so it stays until the turn ends. `summary`: a report that stays until a summary. */
    stays?: 'turn' | 'summary';
  };
  /** `before` and `after` name snapshots by hash; `null` is no file. `undoes` is set when the user took a change back. */
  file_change: {
    path: string;
    before: string | null;
    after: string | null;
    callId?: string;
    undoes?: number[];
    /** The change in `undoes` was recorded, but its write failed or was rolled back after a crash. */
    aborted?: boolean;
  };
  /** A sub-agent started; it has a log of its own. */
  delegation: { callId: string; agent: string; model: string };
  plan: { items: PlanItem[] };
  plan_mode: { on: boolean };
  /** `source` is the pinned message's event. */
  pin: { text: string; source?: number };
  unpin: { target: number };
  /** One billed request, whatever became of it. `agent` marks the copy of a sub-agent's. */
  usage: {
    purpose: 'step' | 'summary' | 'warm';
    model: string;
    usage: Usage;
    /** Dollars; `null` when the model has no price. */
    cost: number | null;
    /** What the same request would have cost with no cache. */
    costUncached: number | null;
    startedAt: number;
    /** The size of what was sent, which calibrates the token estimate. */
    sentChars: number;
    responseId?: string;
    /** The request ended early, so the figures may be partial. */
    incomplete?: boolean;
    agent?: string;
  };
  cache_notice: {
    footer: string;
    text: string;
    reused: number;
    expected: number;
    extraCost: number | null;
    agent?: string;
  };
  /** Replaces the text of results, and the attachments of messages, by event. */
  trim: Compaction & { texts: Record<number, string> };
  /** Replaces the steps up to and including event `through` with a record. Dollars are for this rewrite and for each later step. */
  fold: Compaction & { through: number; record: string; steps: number; rewriteCost: number; savedPerStep: number };
  /** Replaces everything up to and including `through`. `text` is the model's part; `before` and `after` are code's. */
  summary: Compaction & {
    through: number;
    before: string;
    text: string;
    after: string;
    displacedMessages: number;
    /** Messages after this event id are omitted, because the provider rejected a request that held them. */
    withheldAfter?: number;
  };
  summary_edit: { target: number; text: string };
  /** Takes back a compaction and all later ones. `rejected`: the provider refused the result, so folding stops. */
  undo: { target: number; rejected?: boolean };
  /** The provider objected to earlier thinking, so later requests ask it to drop such blocks. */
  drop_thinking: object;
  turn_end: { ending: TurnEnding; message?: string; remedy?: Remedy };
}

export type EventType = keyof Bodies;
export type EventBody<Type extends EventType = EventType> = { [T in Type]: { type: T } & Bodies[T] }[Type];

/** Ids rise through the file. `at` is milliseconds since the epoch. */
export type SessionEvent<Type extends EventType = EventType> = EventBody<Type> & {
  id: number;
  parent: number | null;
  at: number;
};

export type CompactionEvent = SessionEvent<'trim' | 'fold' | 'summary'>;

export function isCompaction(event: SessionEvent): event is CompactionEvent {
  return event.type === 'trim' || event.type === 'fold' || event.type === 'summary';
}
