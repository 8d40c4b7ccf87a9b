export function countNewlines(text: string, start = 0, end = text.length): number {
  const part = text.slice(start, end);
  let count = 0;
  for (let index = part.indexOf('\n'); index >= 0; index = part.indexOf('\n', index + 1)) count++;
  return count;
}

/** A trailing newline does not count as an additional line. */
export function countLines(text: string): number {
  return countNewlines(text) + (text && !text.endsWith('\n') ? 1 : 0);
}

export function ensureTrailingNewline(text: string): string {
  return !text || text.endsWith('\n') ? text : `${text}\n`;
}

/** Escapes `text` so that it matches literally in both JavaScript and ripgrep regular expressions. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
