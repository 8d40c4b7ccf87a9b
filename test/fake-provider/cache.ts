import { computeDigest, computePrefixHashes, sumTokens } from './blocks';
import type { Block, Diagnosis, FakeUsage, Prompt } from './types';

interface HashedPrompt {
  model: string;
  prompt: Prompt;
  hashes: string[];
}

const GROUPED_BLOCK_TYPES = new Set(['tool_use', 'tool_result']);

/**
 * Returns the first block index in the look-back range of `marker`. Consecutive calls or results count as one position.
 */
function findLookBackStart(blocks: Block[], marker: number, positions = Infinity) {
  let index = marker;
  for (let used = 1; index > 0; index--) {
    const { type } = blocks[index].value;
    const sameRun = GROUPED_BLOCK_TYPES.has(type) && blocks[index - 1].value.type === type;
    if (!sameRun && ++used > positions) break;
  }
  return index;
}

/** Server-side state: the prompt cache and the latest request of each conversation. */
export class PromptCache {
  private readonly entries = new Map<string, { seconds: number; expires: number }>();
  private readonly responses = new Map<string, HashedPrompt>();
  /** The hash of the latest request of each conversation. */
  private readonly heads = new Set<string>();

  constructor(private readonly now: () => number) {}

  hashPrompt(model: string, prompt: Prompt): HashedPrompt {
    return { model, prompt, hashes: computePrefixHashes(model, prompt.blocks) };
  }

  extendsPrevious({ hashes }: HashedPrompt) {
    return !this.heads.size || hashes.some((hash) => this.heads.has(hash));
  }

  /** Reads and writes the cache for a request that the server answers. */
  recordRequest(responseId: string, seen: HashedPrompt): Omit<FakeUsage, 'output'> {
    this.responses.set(responseId, seen);
    if (!seen.prompt.prewarm) {
      this.heads.delete(seen.hashes.findLast((hash) => this.heads.has(hash)) ?? '');
      this.heads.add(seen.hashes.at(-1)!);
    }
    return this.computeUsage(seen);
  }

  diagnose({ model, prompt, hashes }: HashedPrompt): Diagnosis | undefined {
    if (!prompt.compareWith) return undefined;
    const before = this.responses.get(prompt.compareWith);
    if (!before) return { change: 'not_found' };
    const at = before.hashes.findIndex((hash, index) => hash !== hashes[index]);
    const missedTokens = sumTokens(before.prompt.blocks.slice(Math.max(at, 0)));
    if (before.model !== model) return { change: 'model', missedTokens };
    if (at >= 0) {
      const sections = [before.prompt.blocks[at].section, prompt.blocks[at]?.section];
      const change = (['tools', 'system', 'messages'] as const).find((section) => sections.includes(section))!;
      return { change, missedTokens };
    }
    if (computeDigest(before.prompt.cache.settings) === computeDigest(prompt.cache.settings)) return { change: 'none' };
    return { change: 'settings', missedTokens };
  }

  private computeUsage({ prompt: { blocks, cache }, hashes }: HashedPrompt) {
    const now = this.now();
    const keyAt = (index: number) =>
      hashes[index] + (blocks[index].section === 'messages' ? computeDigest(cache.settings) : '');
    const liveAt = (index: number) => (this.entries.get(keyAt(index))?.expires ?? -Infinity) > now;
    const store = (index: number, seconds: number) =>
      this.entries.set(keyAt(index), { seconds, expires: now + seconds * 1000 });

    let total = 0;
    const tokensTo = blocks.map((block) => (total += block.tokens));
    const markers = [...blocks.keys()].filter(
      (index) => (cache.automatic || blocks[index].marker) && tokensTo[index] >= cache.minTokens,
    );

    let hit = -1;
    for (const marker of markers.toReversed()) {
      const start = Math.max(findLookBackStart(blocks, marker, cache.lookBack), hit + 1);
      for (let index = marker; index >= start && hit < index; index--) if (liveAt(index)) hit = index;
      if (!cache.lookBack) break;
    }
    if (hit >= 0) store(hit, this.entries.get(keyAt(hit))!.seconds);

    const usage = { cacheRead: tokensTo[hit] ?? 0, cacheWrite: 0, cacheWriteLong: 0 };
    let stored = usage.cacheRead;
    for (const marker of markers) {
      if (marker === hit) continue;
      const seconds = blocks[marker].marker ?? cache.seconds;
      store(marker, seconds);
      if (cache.automatic || marker < hit) continue;
      usage[seconds > cache.seconds ? 'cacheWriteLong' : 'cacheWrite'] += tokensTo[marker] - stored;
      stored = tokensTo[marker];
    }
    return { input: total - stored, ...usage };
  }
}
