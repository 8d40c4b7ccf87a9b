import { UserError } from '../../base/errors';
import type { Redactor } from '../../base/redaction';
import { countNewlines } from '../../base/lines';
import { describeNearestText } from './nearest-text';
import type { Splice } from './splice';

const MAX_REPORTED_MATCHES = 8;

function findIndexes(text: string, part: string, step: number, maxCount = Infinity): number[] {
  const positions: number[] = [];
  for (let at = text.indexOf(part); at >= 0 && positions.length < maxCount; at = text.indexOf(part, at + step)) {
    positions.push(at);
  }
  return positions;
}

/** Finds a unique match that differs only in trailing white space. Unchanged lines keep theirs. */
function matchTrimmed(text: string, oldText: string, newText: string): Splice | undefined {
  const trimEnds = (part: string): string =>
    part
      .split('\n')
      .map((line, index, all) => (index < all.length - 1 ? line.trimEnd() : line))
      .join('\n');
  const [trimmed, trimmedOldText] = [trimEnds(text), trimEnds(oldText)];
  const [at, another] = findIndexes(trimmed, trimmedOldText, 1, 2);
  if (at === undefined || another !== undefined || !trimmedOldText.trim()) return undefined;

  const lines = text.split('\n');
  const toOriginalIndex = (position: number): number => {
    const before = trimmed.slice(0, position).split('\n');
    return lines.slice(0, before.length - 1).reduce((sum, line) => sum + line.length + 1, before.at(-1)?.length ?? 0);
  };
  const [start, end] = [toOriginalIndex(at), toOriginalIndex(at + trimmedOldText.length)];
  const actual = text.slice(start, end).split('\n');
  const originals = new Map(
    oldText
      .split('\n')
      .slice(0, -1)
      .map((line, index) => [line, actual[index]]),
  );
  const kept = newText.split('\n').map((line, index, all) => (index < all.length - 1 && originals.get(line)) || line);
  return { start, end, text: kept.join('\n') };
}

/** Where an edit applies in a file's plain text. A failure says what to correct. */
export function findSplices(
  text: string,
  oldText: string,
  newText: string,
  all: boolean,
  redactor: Redactor,
): Splice[] {
  // For a single replacement, overlapping matches are also ambiguous.
  const positions = all
    ? findIndexes(text, oldText, oldText.length)
    : findIndexes(text, oldText, 1, MAX_REPORTED_MATCHES);
  if (positions.length > 1 && !all) {
    const lines = [...new Set(positions.map((at) => countNewlines(text, 0, at) + 1))].join(', ');
    throw new UserError(
      'ambiguous_match',
      `Nothing was changed: old_text occurs more than once (line ${lines}). Include more of the text around it, or set replace_all.`,
    );
  }
  if (positions.length) return positions.map((start) => ({ start, end: start + oldText.length, text: newText }));

  // A model cannot tell that the last line has no newline.
  if (oldText.length > 1 && `${text}\n`.endsWith(oldText)) {
    return [{ start: text.length + 1 - oldText.length, end: text.length, text: newText.replace(/\n$/, '') }];
  }
  const trimmed = all ? undefined : matchTrimmed(text, oldText, newText);
  if (trimmed) return [trimmed];

  const hint = describeNearestText(text, oldText, redactor);
  throw new UserError(
    'no_match',
    `Nothing was changed: old_text is not in the file. It must match exactly, white space too. ${hint}`,
  );
}
