import type { Conversation } from '../context/conversation';
import { getToolCalls } from '../context/items';
import { findToolResult } from './record';
import { groupByStep } from '../context/rewrite';

/** Detects a turn that repeatedly fetches the content that each compaction evicts. */
export class CompactionThrashDetector {
  /** The number of consecutive compactions caused by results that the turn had already received. */
  thrashCount = 0;
  private lastCompactionEventId = 0;
  private readonly seenCallKeys = new Set<string>();

  constructor(private readonly conversation: Conversation) {}

  /**
   * Call before each compaction. Increments `thrashCount` if most result characters since the previous one came from
   * repeated calls, and resets it otherwise.
   */
  recordCompaction(): void {
    const { items, task, log } = this.conversation;
    const since = Math.max(this.lastCompactionEventId, task?.id ?? 0);
    this.lastCompactionEventId = log.events.at(-1)?.id ?? 0;
    const results = groupByStep(items).flatMap((group) => {
      const reply = group[0]?.event;
      if (reply?.type !== 'reply' || reply.id <= since) return [];
      return getToolCalls(reply.blocks).map((call) => {
        const result = findToolResult(call, group);
        // The key includes the result, so a repeated call with a different result, such as a test run after a fix,
        // counts as new.
        const key = call.name + call.input + (result?.file?.hash ?? (result?.reduced ? '' : result?.text));
        return { key, chars: result?.text.length ?? 0 };
      });
    });
    // A second compaction for the same request leaves the count unchanged.
    if (!results.length) return;
    const repeatedMinusNewChars = results.reduce(
      (sum, { key, chars }) => sum + (this.seenCallKeys.has(key) ? chars : -chars),
      0,
    );
    this.thrashCount = repeatedMinusNewChars > 0 ? this.thrashCount + 1 : 0;
    for (const { key } of results) this.seenCallKeys.add(key);
  }
}
