// Turns a query into regular expressions that are valid in both JavaScript and ripgrep.
import { UserError } from '../../base/errors';
import { escapeRegExp } from '../../base/lines';
import { sliceText } from '../../base/text';

/** Each term is one pass over the history. */
const MAX_TERMS = 8;
const MAX_TERM_CHARS = 200;
/** A term up to this length occurs inside unrelated words, so it must start a word. */
const MAX_SHORT_TERM_CHARS = 3;
/** The remainder of a stemmed word, and the separator before the next word of a phrase. */
const PHRASE_GAP = '[a-z]{0,4}[^0-9A-Za-z\\n]{1,8}';
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const STOP_WORDS = new Set(
  `a about after again an and any are as at be been before but by can could did do does earlier for from had has have
  how i if in into is it its me my of on or our said say should so that the their them then there these they this to us
  was we were what when where which who why will with would you your`.split(/\s+/),
);

function splitWords(query: string): string[] {
  return query
    .split(/[\s\0]+/)
    .map((word) => sliceText(word, 0, MAX_TERM_CHARS))
    .flatMap((word) =>
      UNSPACED_SCRIPT.test(word)
        ? [...new Intl.Segmenter(undefined, { granularity: 'word' }).segment(word)].flatMap((part) =>
            part.isWordLike ? [part.segment] : [],
          )
        : // A word of punctuation only, such as an operator, stays whole.
          [word.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}\p{M}]+$/gu, '').replace(/['’]s$/, '') || word],
    )
    .filter(Boolean);
}

/** Removes an English inflection. Terms match as substrings, so the stem finds the other inflections. */
function stemWord(word: string): string {
  if (/^.{3,}[^aeiou](?:y|ies|ied)$/.test(word)) return word.replace(/(?:y|ies|ied)$/, '[yi]');
  const stem = /^(.{4,}?)(?:ing|ed|es|e|(?<!s)s)$/.exec(word)?.[1];
  return stem ? stem.replace(/(?<=.{3})([^aeiouls])\1$/, '$1') : word;
}

function buildTermPattern(word: string): string {
  if (word.length <= MAX_SHORT_TERM_CHARS && /^[a-z\d]+$/i.test(word)) return `(?:\\b|_)${word}`;
  if (/^[A-Za-z][a-z]+$/.test(word)) return stemWord(word.toLowerCase());
  // `retryBudget`, `retry_budget` and `retry-budget` are one term.
  return word
    .split(/(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z\d])[-_](?=[A-Za-z\d])/)
    .map(escapeRegExp)
    .join('[-_ ]?');
}

/** Identifiers and abbreviations are the likeliest terms to be rare, followed by long words. */
function estimateRarity(word: string): number {
  return /^[A-Za-z][a-z]{3,}$/.test(word) ? word.length : MAX_TERM_CHARS;
}

/** Returns one pattern per term, then one for the words as a phrase if there are several. */
export function buildPatterns(query: string): string[] {
  const words = splitWords(query);
  if (!words.length)
    throw new UserError('invalid_arguments', 'The query is empty. Give a few words that the text would contain.');
  const keywords = words.filter((word) => !STOP_WORDS.has(word.toLowerCase()));
  const rarestFirst = (keywords.length ? keywords : words).toSorted((a, b) => estimateRarity(b) - estimateRarity(a));
  const terms = [...new Set(rarestFirst.map(buildTermPattern))].slice(0, MAX_TERMS);
  return words.length > 1 ? [...terms, words.slice(0, MAX_TERMS).map(buildTermPattern).join(PHRASE_GAP)] : terms;
}
