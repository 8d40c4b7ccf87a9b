// Locates the text that a failed edit most likely meant. Only words are compared, so the match survives what formatters
// change and models miscopy: line breaks, indentation, quotes, trailing commas and comment markers.
import type { Redactor } from '../../base/redaction';
import { sliceText } from '../../base/text';

/** Enough to correct a call without reading the file again. */
const MAX_NEAREST_TEXT_CHARS = 3000;
/** Shorter word sequences are tried only if no longer one matches. */
const SEQUENCE_LENGTHS = [3, 2, 1];
/** The file's version of the text may have this many times as many words. */
const WINDOW_RATIO = 1.5;
/** Ends the search in a large, repetitive file. */
const MAX_HIT_COUNT = 200_000;
const WORD = /[\p{L}\p{N}_]+/gu;

/** A word sequence of the searched text that occurs in the file. Indexes are those of its first word. */
interface Hit {
  sequence: string;
  wordIndex: number;
}

const splitWords = (text: string): string[] => text.match(WORD) ?? [];

/** Returns the hits in the window of `windowLength` words that has the most distinct sequences, without repeats at its ends. */
function selectBestWindow(hits: Hit[], windowLength: number): Hit[] {
  const counts = new Map<string, number>();
  let best = { start: 0, end: -1, distinctCount: 0, span: Infinity };
  let start = 0;
  for (const [end, { sequence, wordIndex }] of hits.entries()) {
    counts.set(sequence, (counts.get(sequence) ?? 0) + 1);
    for (let first = hits[start] as Hit; ; first = hits[++start] as Hit) {
      const count = counts.get(first.sequence) ?? 0;
      if (count === 1 && wordIndex - first.wordIndex < windowLength) break;
      if (count === 1) counts.delete(first.sequence);
      else counts.set(first.sequence, count - 1);
    }
    const span = wordIndex - (hits[start] as Hit).wordIndex;
    if (counts.size > best.distinctCount || (counts.size === best.distinctCount && span < best.span))
      best = { start, end, distinctCount: counts.size, span };
  }
  return hits.slice(best.start, best.end + 1);
}

/** Returns the indexes of the first and last word of `fileWords` that correspond to `words`. */
function findWordRange(fileWords: string[], words: string[]): [first: number, last: number] | undefined {
  const vocabulary = new Set(words);
  for (const length of SEQUENCE_LENGTHS) {
    const joinSequence = (list: string[], index: number): string => list.slice(index, index + length).join(' ');
    const sequences = words.slice(length - 1).map((_, index) => joinSequence(words, index));
    const sequenceSet = new Set(sequences);
    const hits: Hit[] = [];
    for (let wordIndex = 0; wordIndex < fileWords.length && hits.length < MAX_HIT_COUNT; wordIndex++) {
      const sequence = vocabulary.has(fileWords[wordIndex] as string) ? joinSequence(fileWords, wordIndex) : '';
      if (sequenceSet.has(sequence)) hits.push({ sequence, wordIndex });
    }
    const window = selectBestWindow(hits, Math.max(1, words.length * WINDOW_RATIO));
    const [first, last] = [window[0], window.at(-1)];
    // A few isolated words match almost anywhere.
    if (!first || !last || (length === 1 && window.length * 2 < words.length)) continue;
    return [
      Math.max(0, first.wordIndex - sequences.indexOf(first.sequence)),
      Math.min(fileWords.length - 1, last.wordIndex + words.length - 1 - sequences.indexOf(last.sequence)),
    ];
  }
  return undefined;
}

/** Returns a sentence that quotes the part of `text` most similar to `oldText`, or else advises a new read. */
export function describeNearestText(text: string, oldText: string, redactor: Redactor): string {
  // Redacts before truncating, since a partial key would not match later.
  const redactedText = redactor.redactText(text);
  const range = findWordRange(splitWords(redactedText), splitWords(oldText));
  if (!range) return 'Read the file again: it may have changed.';

  let [wordIndex, firstOffset, lastOffset] = [0, 0, 0];
  for (const { index } of redactedText.matchAll(WORD)) {
    if (wordIndex === range[0]) firstOffset = index;
    lastOffset = index;
    if (wordIndex++ >= range[1]) break;
  }
  const lineStart = redactedText.lastIndexOf('\n', firstOffset) + 1;
  const lineNumber = redactedText.slice(0, lineStart).split('\n').length;
  // In a minified line, the excerpt starts at the match.
  const start = firstOffset - lineStart > MAX_NEAREST_TEXT_CHARS / 2 ? firstOffset : lineStart;
  // Includes the following lines without words, such as closing brackets.
  const [ending = ''] =
    /^.*(?:\n[^\p{L}\p{N}_\n]+$){0,3}/mu.exec(redactedText.slice(lastOffset, lastOffset + MAX_NEAREST_TEXT_CHARS)) ??
    [];
  const block = redactedText.slice(start, lastOffset) + ending;
  const truncationNote = block.length > MAX_NEAREST_TEXT_CHARS ? '\n[Truncated.]' : '';
  return `The nearest text starts at line ${lineNumber}:\n${sliceText(block, 0, MAX_NEAREST_TEXT_CHARS)}${truncationNote}`;
}
