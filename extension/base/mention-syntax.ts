/** One interpretation of a mention. `lines` is a 1-based inclusive range. */
export interface MentionTarget {
  name: string;
  lines?: [first: number, last: number];
  /** The offset and length of the mention in the text, including its `@`. */
  start: number;
  length: number;
}

/** Code in backticks is matched first so that it is skipped: the `@` in `curl -d @secrets.json` mentions nothing. */
const MENTION =
  /```[^]*?```|`[^`\n]*`|(?<=^|[\s(,;[，、])@(?:"((?:[^"\n]|"")+)"((?::|#L)\d+(?:-L?\d+)?)?|((?:(?![,;，、]@)[^\s"`])+))/g;
/** `:10`, `:10-12`, `:10:5` with a column, `#L10-12` or `#L10-L12`. */
const LINES = /(?::|#L)(\d+)(?:-L?(\d+)|:\d+)?$/;
const POSSESSIVE = /['’]s$/;
/** Punctuation that no space follows, so that the next word is part of the match. */
const UNSPACED_PUNCTUATION = /[—…。，、；：！？）]/;
const CLOSING_PUNCTUATION = ".,;:!?)]}'’*";
/** Longer than any file system allows. */
const MAX_PATH_CHARS = 4096;

/** Formats `path` as a mention, quoted if `parseMentions` would not round-trip it. */
export function formatMention(path: string): string {
  return /[\s"`]|[,;，、]@/.test(path) ? `@"${path.replaceAll('"', '""')}"` : `@${path}`;
}

function parseLineRange(suffix: string): MentionTarget['lines'] {
  const [, first, last] = LINES.exec(suffix) ?? [];
  return first ? [Number(first), Number(last ?? first)] : undefined;
}

function parseCandidates(word: string): Omit<MentionTarget, 'start'>[] {
  if (word.length > MAX_PATH_CHARS || !/[^.,;:!?)/\\~]/.test(word)) return [];
  let end = word.search(UNSPACED_PUNCTUATION);
  if (end < 0) end = word.length;
  while (end > 0 && CLOSING_PUNCTUATION.includes(word.charAt(end - 1))) end--;
  const bare = word.slice(0, end).replace(POSSESSIVE, '');
  return [
    { name: word, length: word.length + 1 },
    { name: bare.replace(LINES, ''), lines: parseLineRange(bare), length: bare.length + 1 },
  ].filter(({ name }) => name);
}

/**
 * Returns each mention's candidate targets, most literal first: `@a.ts:5,` is that file name, or line 5 of `a.ts`
 * followed by a comma.
 */
export function parseMentions(text: string): MentionTarget[][] {
  return [...text.matchAll(MENTION)]
    .map(({ 0: mention, 1: quoted, 2: lines = '', 3: word = '', index: start }) => {
      const candidates = quoted
        ? [{ name: quoted.replaceAll('""', '"'), lines: parseLineRange(lines), length: mention.length }]
        : parseCandidates(word);
      return candidates.map((candidate) => ({ ...candidate, start }));
    })
    .filter((candidates) => candidates.length > 0);
}
