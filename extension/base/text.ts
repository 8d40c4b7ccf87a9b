/** Like `text.slice`, but never splits a surrogate pair. */
export function sliceText(text: string, start: number, end = text.length): string {
  const splitsSurrogatePair = (index: number): boolean => (text.codePointAt(index - 1) ?? 0) > 0xffff;
  return text.slice(splitsSurrogatePair(start) ? start + 1 : start, splitsSurrogatePair(end) ? end - 1 : end);
}

/** Collapses whitespace and truncates `text` to `maxChars` characters, for titles and labels. */
export function truncateToLine(text: string, maxChars: number): string {
  const line = sliceText(text.trimStart(), 0, maxChars * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length <= maxChars ? line : `${sliceText(line, 0, maxChars - 1)}…`;
}

/** Splits `argument` at whitespace. Quotes group words; an apostrophe within a word and a backslash are literal. */
export function splitArguments(argument: string): string[] {
  return [...argument.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
}

/** Escapes control and format characters, which could hide part of a command from the user who approves it. */
export function escapeInvisibleCharacters(text: string): string {
  return text.replace(
    /(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}
