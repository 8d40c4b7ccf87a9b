import { existsSync, readdirSync } from 'node:fs';
import * as z from 'zod';
import { getToolResultsDirectory } from '../../session/store';
import { listHistoryEntries, type HistoryEntry } from '../../spill/handles';
import { countNewlines } from '../../base/lines';
import { getLineExcerpt } from '../../spill/read-back';
import { formatCountOutcome } from '../outcome';
import { defineTool, type ToolContext } from '../types';
import { buildPatterns } from './query-terms';
import { readToolResult } from './read-tool-result';
import { searchStored, readStoredExcerpt, type StoredHit } from './stored-search';

const NAME = 'search_history';
const MAX_RESULTS = 8;
const MAX_EXCERPTS_PER_RESULT = 2;
const EXCERPT_CONTEXT_CHARS = 120;
/** Excerpts are made only for this many of the best entries, from this many matches of each word. */
const MAX_RANKED_ENTRIES = 40;
const MAX_HITS_PER_WORD = 3;
/** An entry's score loses weight each time its length doubles past this, since long text contains most words. */
const TYPICAL_ENTRY_CHARS = 2000;
const LENGTH_PENALTY = 0.05;
/** The assumed length of a stored output, which is not read into memory. */
const STORED_ENTRY_CHARS = 50_000;

interface Candidate {
  entry: HistoryEntry;
  /** Its stored file, which is searched in place of its text. */
  stored: string | undefined;
  /** A bit for each pattern that it matches. */
  matches: number;
  chars: number;
}

interface Excerpt {
  line: number;
  text: string;
}

const getBitMask = (index: number): number => 1 << index;

function getLengthFactor({ chars }: Candidate): number {
  return 1 / (1 + LENGTH_PENALTY * Math.floor(Math.log2(1 + chars / TYPICAL_ENTRY_CHARS)));
}

/** Lists entries outside the context, newest first. Searches and read-backs are excluded as duplicates. */
function listCandidates({ log, isInContext }: ToolContext): Candidate[] {
  const directory = getToolResultsDirectory(log.outputId);
  const files = new Set(existsSync(directory) ? readdirSync(directory) : []);
  const candidates: Candidate[] = [];
  for (const entry of listHistoryEntries(log)) {
    const { event, label } = entry;
    if (label.startsWith(NAME) || label.startsWith(readToolResult.name)) continue;
    const stored = 'stored' in event && event.stored && files.has(event.stored) ? event.stored : undefined;
    if (stored || !isInContext(event.id)) candidates.push({ entry, stored, matches: 0, chars: STORED_ENTRY_CHARS });
  }
  return candidates.reverse();
}

/** The last of several patterns is the phrase, which is looked for only in a text with every word. */
function computeMatchMask(text: string, regexes: RegExp[]): number {
  let matches = 0;
  for (let index = 0; index < regexes.length; index++) {
    const shouldSkipPhrase = index === regexes.length - 1 && matches !== getBitMask(index) - 1;
    if (!shouldSkipPhrase && regexes[index]?.test(text)) matches |= getBitMask(index);
  }
  return matches;
}

function findTextExcerpts(text: string, pattern: RegExp): Excerpt[] {
  const excerpts: Excerpt[] = [];
  for (const { index } of text.matchAll(new RegExp(pattern, 'gi'))) {
    const { excerpt } = getLineExcerpt(text, index, 0, EXCERPT_CONTEXT_CHARS);
    if (excerpts.push({ line: countNewlines(text, 0, index) + 1, text: excerpt }) === MAX_HITS_PER_WORD) break;
  }
  return excerpts;
}

/** The last of several patterns is the phrase, which only a file with every word can hold. */
async function searchFiles(
  names: string[],
  patterns: string[],
  context: ToolContext,
): Promise<Map<string, StoredHit[]>[]> {
  const search = (pattern: string, files: string[]): Promise<Map<string, StoredHit[]>> =>
    searchStored(files, pattern, MAX_HITS_PER_WORD, context);
  const words = await Promise.all(patterns.slice(0, -1).map((pattern) => search(pattern, names)));
  const withEveryWord = names.filter((name) => words.every((hits) => hits.has(name)));
  return [...words, await search(patterns.at(-1) ?? '', withEveryWord)];
}

/** Fills in `matches`, and returns where the stored files match each pattern. */
async function scanCandidates(
  candidates: Candidate[],
  patterns: string[],
  context: ToolContext,
): Promise<Map<string, StoredHit[]>[]> {
  const inFiles = candidates.filter(({ stored }) => stored);
  const names = inFiles.map(({ stored = '' }) => stored);
  const searches = searchFiles(names, patterns, context);
  // Once ripgrep has started, it reads the files while this process reads the log.
  await Promise.race([searches, new Promise(setImmediate)]);
  const regexes = patterns.map((pattern) => new RegExp(pattern, 'i'));
  for (const found of candidates) {
    if (found.stored) continue;
    const text = found.entry.text();
    found.matches = computeMatchMask(text, regexes);
    found.chars = text.length;
  }
  const hits = await searches;
  for (const found of inFiles)
    found.matches = hits.reduce(
      (matches, files, index) => matches | (files.has(found.stored ?? '') ? getBitMask(index) : 0),
      0,
    );
  return hits;
}

export const searchHistory = defineTool({
  name: NAME,
  isEssential: true,
  description:
    'Find earlier results, arguments and messages that are out of view, by a few distinctive words. Returns excerpts with handles.',
  input: z.object({ query: z.string() }),
  concurrent: true,
  kind: 'search',
  labels: { icon: 'history', pending: 'Recall', done: 'Recalled', record: 'searched the history for' },
  describe: ({ query }) => ({ subject: query }),
  async run({ query }, context) {
    const patterns = buildPatterns(query);
    const regexes = patterns.map((pattern) => new RegExp(pattern, 'i'));
    const candidates = listCandidates(context);
    const hits = await scanCandidates(candidates, patterns, context);
    const matching = candidates.filter(({ matches }) => matches);

    // A word weighs more the fewer entries hold it.
    const weights = patterns.map((_, index) =>
      Math.log(1 + candidates.length / (matching.filter(({ matches }) => matches & getBitMask(index)).length || 1)),
    );
    const computeScore = (matches: number): number =>
      weights.reduce((sum, weight, index) => sum + (matches & getBitMask(index) ? weight : 0), 0);
    const selectTopScores = <Item extends { score: number }>(items: Item[], maxCount: number): Item[] =>
      items.sort((a, b) => b.score - a.score).slice(0, maxCount);

    const getExcerpts = ({ entry, stored, matches }: Candidate): Excerpt[] =>
      regexes.flatMap((regex, index) => {
        if (!stored) return matches & getBitMask(index) ? findTextExcerpts(entry.text(), regex) : [];
        return (hits[index]?.get(stored) ?? []).map((hit) => ({
          line: hit.line,
          text: readStoredExcerpt(context.log.outputId, stored, hit, EXCERPT_CONTEXT_CHARS),
        }));
      });

    const weighed = matching.map((found) => ({ found, score: computeScore(found.matches) * getLengthFactor(found) }));
    // Large outputs contain most words, so words within one excerpt are scored again.
    const ranked = selectTopScores(weighed, MAX_RANKED_ENTRIES).map(({ found, score }) => {
      const scored = getExcerpts(found).map((excerpt) => ({
        ...excerpt,
        score: computeScore(computeMatchMask(excerpt.text, regexes)),
      }));
      const distinct = selectTopScores(scored, Infinity).filter(
        ({ line }, index, all) => all.findIndex((other) => other.line === line) === index,
      );
      const excerpts = distinct.slice(0, MAX_EXCERPTS_PER_RESULT);
      return { entry: found.entry, excerpts, score: score + (excerpts[0]?.score ?? 0) };
    });

    const rows = selectTopScores(ranked, MAX_RESULTS).flatMap(({ entry, excerpts }) => [
      `${entry.handle} (${entry.label})`,
      ...excerpts.map(({ line, text }) => `  ${line}:${text.trim()}`),
    ]);
    if (matching.length > MAX_RESULTS)
      rows.push(`[${matching.length - MAX_RESULTS} more match less well or are older.]`);
    return {
      text: rows.join('\n') || 'Nothing that has left the context contains these words.',
      outcome: formatCountOutcome(matching.length, 'match'),
      stays: 'turn',
    };
  },
});
