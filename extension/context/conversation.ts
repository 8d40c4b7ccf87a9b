import type { ModelInfo } from '../providers/types';
import type { Effort, Settings } from '../settings/schema';
import type { FileView, ToolCall } from '../session/content';
import { type CompactionEvent, isCompaction, type SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';
import { BranchState } from './branch-state';
import { CacheState } from './cache-state';
import { ConfigState } from './config-state';
import { TokenEstimate } from './estimate';
import {
  getToolCalls,
  countChars,
  getInstructionPath,
  getImages,
  getItemFileViews,
  createContextItem,
  createLostResultItem,
  toPortableReply,
  getReplyText,
  adaptImagesForModel,
  adaptReplyForModel,
  createResultItem,
  createSummaryItem,
  createUserItem,
} from './items';
import { applyCompaction } from './rewrite';
import type { ContextItem, CompactionDraft, ContextLimits } from './types';

/** The inputs of a request and of any compaction before it. */
export interface RequestContext {
  conversation: Conversation;
  model: ModelInfo;
  effort?: Effort;
  limits: ContextLimits;
  settings: Settings;
}

function findUndoneCompactionIds(branch: SessionEvent[]): Set<number> {
  const undone = new Set<number>();
  const activeIds: number[] = [];
  for (const event of branch) {
    if (isCompaction(event)) activeIds.push(event.id);
    while (event.type === 'undo' && (activeIds.at(-1) ?? -1) >= event.target) undone.add(activeIds.pop() as number);
  }
  return undone;
}

/** The model's context, derived from the log's current branch and updated incrementally for each event. */
export class Conversation extends BranchState {
  items!: ContextItem[];
  prefix: SessionEvent<'prefix'> | undefined;
  /** The compactions that have not been undone, oldest first. */
  compactions!: CompactionEvent[];
  undone!: ReadonlySet<number>;
  /** Calls of the last reply that have no result yet. */
  openCalls!: ToolCall[];
  callIds!: Set<string>;
  /** Paths of files whose results were trimmed or evicted. */
  evictedFilePaths!: Set<string>;
  imageCount!: number;
  estimate!: TokenEstimate;
  cache!: CacheState;
  config!: ConfigState;
  /** Computed on demand, and invalidated when `items` changes. */
  private untrimmedEventIds: Set<number> | undefined;
  private itemChars!: number;
  private fixedChars!: number;
  private editedSummaries!: Map<number, string>;

  constructor(readonly log: SessionLog) {
    super();
    this.rebuild();
    log.subscribe((event) => (event.type === 'branch' || event.type === 'undo' ? this.rebuild() : this.apply(event)));
  }

  get chars(): number {
    return this.fixedChars + this.itemChars;
  }

  get tokens(): number {
    return this.estimate.estimateTotalTokens(this.chars);
  }

  get fixedTokens(): number {
    return this.charsToTokens(this.fixedChars);
  }

  charsToTokens(chars: number): number {
    return this.estimate.charsToTokens(chars);
  }

  matchesPrefix({ model, effort }: RequestContext): boolean {
    return this.prefix?.model === model.ref && this.config.acceptsEffort(model, effort);
  }

  getSummaryText(event: SessionEvent<'summary'>): string {
    return this.editedSummaries.get(event.id) ?? event.text;
  }

  isInContext(eventId: number): boolean {
    this.untrimmedEventIds ??= new Set(this.items.flatMap(({ event, trimmed }) => (trimmed ? [] : event.id)));
    return this.untrimmedEventIds.has(eventId);
  }

  getFileViews(path: string): FileView[] {
    return this.items
      .filter(({ event, trimmed }) => event.type !== 'tool_result' || !(event.reduced || trimmed))
      .flatMap(getItemFileViews)
      .filter((view) => view.path === path);
  }

  /** Returns the context as it would be after `draft`, without changing it. */
  previewCompaction(draft: CompactionDraft): { items: ContextItem[]; chars: number; tokens: number } {
    const items = this.applyThinkingRule(applyCompaction(this.items, { ...draft, id: Infinity } as CompactionEvent));
    const chars = this.fixedChars + countChars(items);
    return { items, chars, tokens: this.charsToTokens(chars) };
  }

  private rebuild(): void {
    this.resetState();
    this.items = [];
    this.prefix = this.untrimmedEventIds = undefined;
    this.compactions = [];
    this.undone = findUndoneCompactionIds(this.log.branch);
    this.imageCount = this.itemChars = this.fixedChars = 0;
    this.openCalls = [];
    this.callIds = new Set();
    this.evictedFilePaths = new Set();
    this.estimate = new TokenEstimate();
    this.cache = new CacheState();
    this.config = new ConfigState();
    this.editedSummaries = new Map();
    for (const event of this.log.branch) if (!this.undone.has(event.id)) this.apply(event);
  }

  private apply(event: SessionEvent): void {
    this.applyState(event);
    switch (event.type) {
      case 'user':
        return this.push(createUserItem(event));
      case 'note':
        return this.push(
          createContextItem(event, event.lasting ? 'instruction' : 'note', { role: 'user', text: event.text }),
        );
      case 'reply':
        return this.addReply(event);
      case 'tool_result':
        return this.addResult(event);
      case 'usage':
        if (event.agent) return;
        if (event.purpose === 'step') this.estimate.recordUsage(event, this.chars);
        return this.cache.recordUsage(event);
      case 'prefix':
        return this.startPrefix(event);
      case 'config_update':
        this.fixedChars += event.addedTools.length && JSON.stringify(event.addedTools).length;
        return this.config.applyUpdate(event);
      case 'trim':
      case 'fold':
      case 'summary':
        return this.compact(event);
      case 'summary_edit':
        this.editedSummaries.set(event.target, event.text);
        return this.changeHistory(
          this.items.map((item) =>
            item.event.id === event.target && item.event.type === 'summary'
              ? { ...createSummaryItem(item.event, event.text), isCompacted: true }
              : item,
          ),
        );
      case 'undo':
        return this.changeHistory(this.items);
      case 'branch':
      case 'budget_raise':
      case 'cache_notice':
      case 'delegation':
      case 'drop_thinking':
      case 'file_change':
      case 'model':
      case 'pin':
      case 'plan':
      case 'plan_mode':
      case 'session':
      case 'title':
      case 'tool_start':
      case 'turn_end':
      case 'unpin':
      case 'window':
        return;
    }
  }

  private push(item: ContextItem): void {
    const reply = this.openCalls.length ? this.items.findLast(({ kind }) => kind === 'reply') : undefined;
    if (reply) for (const call of this.openCalls.splice(0)) this.insert(createLostResultItem(reply.event, call));
    this.insert(item);
  }

  private insert(item: ContextItem, index = this.items.length): void {
    const adaptedItem = adaptImagesForModel(item, this.prefix);
    this.items.splice(index, 0, adaptedItem);
    this.untrimmedEventIds = undefined;
    this.itemChars += adaptedItem.chars;
    this.imageCount += getImages(adaptedItem).length;
  }

  private addReply(event: SessionEvent<'reply'>): void {
    const calls = getToolCalls(event.blocks);
    // Providers reject a reply that is empty or contains only thinking.
    if (!calls.length && !getReplyText(event.blocks).trim() && event.stop !== 'pause') return;
    const item = createContextItem(event, 'reply', { role: 'assistant', blocks: event.blocks });
    this.push(item);
    this.estimate.addReply(item.chars);
    this.openCalls = calls;
    for (const { id } of calls) this.callIds.add(id);
  }

  /** Results are saved as they finish, and sent in the order of their calls. */
  private addResult(event: SessionEvent<'tool_result'>): void {
    if (!this.openCalls.some((call) => call.id === event.callId)) return;
    const replyIndex = this.items.findLastIndex(({ kind }) => kind === 'reply');
    const calls = getToolCalls((this.items[replyIndex]?.event as SessionEvent<'reply'>).blocks);
    const earlier = calls.slice(
      0,
      calls.findIndex((call) => call.id === event.callId),
    );
    this.insert(
      createResultItem(event),
      replyIndex + 1 + earlier.filter((call) => !this.openCalls.includes(call)).length,
    );
    this.openCalls = this.openCalls.filter((call) => call.id !== event.callId);
  }

  private startPrefix(event: SessionEvent<'prefix'>): void {
    this.prefix = event;
    this.config = new ConfigState(event);
    this.fixedChars =
      JSON.stringify(event.tools).length + event.sections.reduce((sum, { text }) => sum + text.length, 0);
    this.changeHistory(this.items.flatMap((item) => adaptReplyForModel(adaptImagesForModel(item, event), event.model)));
    this.estimate.invalidateMeasurement(event.model);
    this.cache.invalidatePrefix();
  }

  private compact(event: CompactionEvent): void {
    const items = applyCompaction(this.items, event);
    const untrimmedEvents = new Set(items.flatMap((item) => (item.trimmed ? [] : [item.event])));
    for (const { event: old } of this.items) {
      if (old.type === 'tool_result' && old.file && !untrimmedEvents.has(old)) this.evictedFilePaths.add(old.file.path);
    }
    // An evicted instruction file is loaded again on its next use. One that the provider rejected is not.
    if (event.type === 'trim' && event.trigger !== 'rejected') {
      for (const item of this.items) {
        const path = item.event.id in event.texts ? getInstructionPath(item) : undefined;
        if (path && this.notes.get(path) === item.event) this.notes.delete(path);
      }
    }
    for (const [key, { id }] of this.notes)
      if (event.type !== 'trim' && event.expiredNotes?.includes(id)) this.notes.delete(key);
    this.compactions.push(event);
    this.changeHistory(items);
  }

  private changeHistory(items: ContextItem[]): void {
    this.items = this.applyThinkingRule(items);
    this.untrimmedEventIds = undefined;
    this.itemChars = countChars(this.items);
    this.imageCount = this.items.flatMap(getImages).length;
    this.estimate.invalidateMeasurement();
    this.cache.invalidateHistory();
  }

  private applyThinkingRule(items: ContextItem[]): ContextItem[] {
    return this.prefix?.keepsThinking ? items : items.flatMap(toPortableReply);
  }
}
