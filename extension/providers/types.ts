import type { Image, ReplyBlock, ReplyStop, ToolSchema, Usage } from '../session/content';
import type { Effort, SecretStore, SettingsStore } from '../settings/schema';

/** USD per million tokens. */
export interface Rates {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWriteLong: number;
}

export interface Prices extends Rates {
  /** Past `above` input tokens, cached ones included, the whole request is billed at these rates. */
  tier?: Rates & { above: number };
  /** USD per search. */
  webSearch?: number;
}

export type ConfigChange = 'effort' | 'addTools' | 'removeTools';

export interface ModelInfo {
  /** `PROVIDER/ID`. */
  ref: string;
  provider: string;
  id: string;
  name: string;
  /** Maximum input tokens, if known. */
  window?: number;
  /** Maximum input plus output tokens, if greater than `window`. */
  totalWindow?: number;
  maxOutput?: number;
  /** Output token limit sent when no setting gives one. Absent if the provider applies its own default. */
  defaultMaxOutput?: number;
  prices?: Prices;
  /** Not billed per token. `prices` are list prices, used only for compaction decisions. */
  subscription?: boolean;
  /** Absent when nothing is known of the provider's prompt cache. */
  cache?: {
    seconds: number;
    longSeconds?: number;
    minTokens: number;
    /** Wire format of cache breakpoints. Absent for an automatic cache, which `warm` cannot renew. */
    marks?: 'cache_control' | 'breakpoint';
  };
  /** After the history changes, earlier `bound` thinking blocks must be removed and `kept` ones must be retained. */
  thinking: 'bound' | 'kept';
  /** `adaptive` models decide how much to think; `budget` models think only when an effort gives them a budget. */
  thinkingControl?: 'adaptive' | 'budget';
  efforts: Effort[];
  /** The changes that a `ConfigUpdate` can make. Any other needs a new prefix. */
  acceptedChanges?: ConfigChange[];
  /** Set if requests use the flex tier. `prices` are then that tier's. */
  serviceTier?: 'flex';
  images: boolean;
  webSearch: boolean;
}

/** Immutable, so that its encoding can be cached. Adapters merge adjacent messages as their API requires. */
export type Message =
  | { role: 'user'; text: string; images?: Image[] }
  | { role: 'assistant'; blocks: MessageBlock[] }
  | { role: 'tool'; callId: string; name: string; text: string; images?: Image[]; isError?: boolean };

/** `phase` is OpenAI's label of a text block. It is set when `native`, which otherwise holds it, has been removed. */
export type MessageBlock = ReplyBlock & { phase?: 'commentary' | 'final_answer' };

/** Requests caching of the prompt up to and including message `index`. Index -1 is the system prompt and tools. */
export interface CacheBreakpoint {
  index: number;
  lifetime: 'short' | 'long';
}

/** A change to a request's `effort` or `tools` that is sent among the messages, and so keeps the cached prefix. */
export interface ConfigUpdate {
  /** The index of the assistant message that it precedes. If absent, it follows the last message. */
  beforeIndex?: number;
  effort?: Effort;
  addedTools: ToolSchema[];
  removedTools: string[];
}

export interface ModelRequest {
  model: ModelInfo;
  effort?: Effort;
  system: string;
  tools: ToolSchema[];
  webSearch: boolean;
  messages: Message[];
  /** In order, at most one for each position. */
  configUpdates?: ConfigUpdate[];
  /** Declares what the provider needs from the first request for tool changes to keep the cache. */
  expectsToolChanges?: boolean;
  /** At most four, in order, long ones first. */
  cacheBreakpoints: CacheBreakpoint[];
  /** The same for every request of a conversation. */
  cacheKey: string;
  maxOutputTokens?: number;
  /** Enables the provider's cache-miss diagnostics. */
  previousResponseId?: string;
  /** Asks the provider to drop thinking blocks whose signature does not match the history. */
  dropStaleThinking?: boolean;
}

export type StreamEvent =
  | { type: 'text' | 'thinking'; text: string }
  | { type: 'call'; name: string }
  /** A message for the user about a feature that the server rejected. */
  | { type: 'warning'; text: string }
  /** Cumulative usage, so that a cancelled or interrupted request can be billed. */
  | { type: 'usage'; usage: Usage };

export interface Reply {
  blocks: ReplyBlock[];
  stop: ReplyStop;
  /** Absent when the server reported none. */
  usage?: Usage;
  responseId?: string;
  /** The id in the response's headers, by which the provider's support finds the request. */
  requestId?: string;
  /** The cache-miss reason that the provider reported. */
  cacheDiagnosis?: string;
}

export interface QuotaWindow {
  label: string;
  usedFraction: number;
  resetsAt?: number;
  detail?: string;
}

export interface Quota {
  plan?: string;
  windows: QuotaWindow[];
  /** Explains why `windows` is empty, with a link to the provider's usage page. */
  note?: { text: string; url: string };
}

export interface Provider {
  /** Returns the merged metadata of the catalog, the server and the settings. Cached. */
  describe(id: string): Promise<ModelInfo>;
  listModels(): Promise<ModelInfo[]>;
  /**
   * Loads the model on a local server that reports a context window only for loaded models. If it returns `true`, call
   * `describe` again.
   */
  load?(model: ModelInfo, signal: AbortSignal): Promise<boolean>;
  /** One attempt, with no retry of its own. Throws a `ProviderError`, or the signal's reason. */
  stream(request: ModelRequest, signal: AbortSignal, onEvent: (event: StreamEvent) => void): Promise<Reply>;
  /** Renews the cache and produces no output. Present only where the provider has such a request. */
  warm?(request: ModelRequest, signal: AbortSignal): Promise<Usage>;
  /** Whether `quota` currently has data. */
  reportsQuota?(): boolean;
  quota?(signal: AbortSignal): Promise<Quota>;
}

/** User interaction for an OAuth sign-in. */
export interface Browser {
  openUrl(url: string): Promise<void>;
  /** Prompts for a URL until `signal` aborts. Resolves with `undefined` if the user cancels. */
  askForAddress?(prompt: string, signal: AbortSignal): Promise<string | undefined>;
}

export interface ProviderHost extends Browser {
  settings: SettingsStore;
  secrets: SecretStore;
  /** The editor's own language models. */
  editorModels?: Provider;
  /** Overrides the base URL of one provider (`--base-url`). */
  baseUrl?: { provider: string; url: string };
  /** Replaces the address of ChatGPT's sign-in service. */
  chatgptIssuer?: string;
}
