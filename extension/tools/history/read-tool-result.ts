import { createReadStream, existsSync } from 'node:fs';
import * as z from 'zod';
import { UserError } from '../../base/errors';
import { hashContent } from '../../base/hash';
import { escapeRegExp } from '../../base/lines';
import { formatPlural } from '../../protocol/format';
import type { FileView } from '../../session/content';
import { listHistoryEntries, type HistoryEntry } from '../../spill/handles';
import { findMatches, type TextChunks, readChars, readLines } from '../../spill/read-back';
import { getOutputSizes, READ_BACK_CHARS, READ_BACK_LINES } from '../../spill/sizes';
import { getOutputPath } from '../../spill/store';
import { readCurrentText, normalizeText } from '../../workspace/text-file';
import type { Workspace } from '../../workspace/types';
import { formatCountOutcome, type ToolOutcome } from '../outcome';
import { searchPattern } from './pattern-search';
import { defineTool, type ToolContext } from '../types';

/** Maximum matches per call. `start_line` pages through the remainder. */
const MAX_MATCHES = 100;
const MAX_MATCH_CHARS = 1000;
const NOT_STORED_NOTICE =
  'Part of this result was never stored. This looks only at what was kept, and counts only its lines. For the rest, run the tool again.';

const position = z.int().optional();
const input = z.object({
  handle: z.string(),
  start_line: position,
  end_line: position,
  match: z.string().optional(),
  pattern: z.string().optional(),
  context: position,
  start_char: position,
  end_char: position,
});

interface Part {
  /** Says which part this is, unless it is the whole. */
  header?: string;
  text: string;
  outcome: ToolOutcome;
  /** The lines that it shows in full. */
  lines?: [first: number, last: number];
}

function parseRange(start: number | undefined, end: number | undefined): [first: number, last: number] {
  const first = Math.max(1, start ?? 1);
  const last = end === undefined || end < 0 ? Infinity : end;
  if (last < first) throw new UserError('invalid_range', `The range ends at ${last}, before its start at ${first}.`);
  return [first, last];
}

async function readLineRange(
  chunks: TextChunks,
  [first, requestedEnd]: [number, number],
  maxChars: number,
): Promise<Part> {
  const { text, last, more, truncatedAt } = await readLines(chunks, first, requestedEnd, maxChars);
  if (!text && first > 1)
    throw new UserError(
      'invalid_range',
      `start_line ${first} is past the end: there are ${formatPlural(last, 'line')}.`,
    );
  if (truncatedAt) {
    const header = `Line ${first} is too long to show whole. It goes on at start_char ${truncatedAt}.`;
    return { header, text, outcome: `part of line ${first}` };
  }
  const span = `${first}-${last}` as const;
  const header = more ? `Lines ${span}; more follow.` : `Lines ${span} of ${last}`;
  if (!text) return { header: 'There is no text.', text, outcome: 'empty' };
  return { header: first > 1 || more ? header : undefined, text, outcome: `lines ${span}`, lines: [first, last] };
}

async function readCharRange(
  chunks: TextChunks,
  [first, requestedEnd]: [number, number],
  maxChars: number,
): Promise<Part> {
  const { text, last, more } = await readChars(chunks, first, Math.min(requestedEnd, first + maxChars - 1));
  if (last < first && !more) {
    throw new UserError(
      'invalid_range',
      `start_char ${first} is past the end: there are ${formatPlural(last, 'character')}.`,
    );
  }
  const span = `${first}-${last}` as const;
  return {
    header: `Characters ${span}${more ? '; more follow.' : ` of ${last}`}`,
    text,
    outcome: `characters ${span}`,
  };
}

async function readMatches(
  chunks: TextChunks,
  literal: string,
  [first, last]: [number, number],
  maxChars: number,
): Promise<Part> {
  if (literal.length > MAX_MATCH_CHARS)
    throw new UserError('invalid_arguments', `match takes at most ${MAX_MATCH_CHARS} characters.`);
  const rows: string[] = [];
  let chars = 0;
  let header: string | undefined;
  for await (const { line, char, excerpt } of findMatches(chunks, literal)) {
    if (line < first) continue;
    if (line > last) break;
    const row = `${line}${char ? ` (character ${char})` : ''}:${excerpt}`;
    chars += row.length + 1;
    if (rows.length === MAX_MATCHES || chars > maxChars) {
      header = `More matches follow, from start_line ${line}.`;
      break;
    }
    rows.push(row);
  }
  if (!rows.length) header ??= 'No line contains that. match is plain text; pattern takes a regular expression.';
  return { header, text: rows.join('\n'), outcome: formatCountOutcome(rows.length, 'match') };
}

async function readPatternMatches(
  entry: HistoryEntry,
  query: { pattern: string; contextLines: number },
  [firstLine, lastLine]: [number, number],
  context: ToolContext,
): Promise<Part> {
  const rows: string[] = [];
  let remainingChars = getOutputSizes(context).readBack;
  let matchCount = 0;
  let header: string | undefined;
  const source = findStoredPath(entry, context) ?? Buffer.from(entry.text());
  await searchPattern(source, { ...query, firstLine }, context, ({ line, isMatch, excerpt }) => {
    if (line > lastLine) return false;
    const row = `${line}${isMatch ? ':' : '-'}${excerpt}`;
    remainingChars -= row.length + 1;
    if ((isMatch && matchCount === MAX_MATCHES) || rows.length === READ_BACK_LINES || remainingChars < 0) {
      header = `More matches follow, from start_line ${line}.`;
      return false;
    }
    if (isMatch) matchCount++;
    rows.push(row);
    return true;
  });
  if (!rows.length) header ??= 'No line matches.';
  return { header, text: rows.join('\n'), outcome: formatCountOutcome(matchCount, 'match') };
}

function findStoredPath({ event }: HistoryEntry, { log }: ToolContext): string | undefined {
  if (!('stored' in event) || !event.stored) return undefined;
  const path = getOutputPath(log.outputId, event.stored);
  if (!existsSync(path))
    throw new UserError('output_deleted', 'That stored output has been deleted. Run the tool again.');
  return path;
}

function openChunks(entry: HistoryEntry, context: ToolContext): TextChunks {
  const path = findStoredPath(entry, context);
  return path ? createReadStream(path, { encoding: 'utf8', signal: context.signal }) : [entry.text()];
}

async function readPart(entry: HistoryEntry, query: z.infer<typeof input>, context: ToolContext): Promise<Part> {
  const { match, pattern, context: contextLines = 0 } = query;
  const maxChars = getOutputSizes(context).readBack;
  const lines = parseRange(query.start_line, query.end_line);
  const searchFor = (regex: string): Promise<Part> =>
    readPatternMatches(entry, { pattern: regex, contextLines }, lines, context);
  if (pattern) return searchFor(pattern);
  if (match) {
    const literalPart = await (contextLines
      ? searchFor(escapeRegExp(match))
      : readMatches(openChunks(entry, context), match, lines, maxChars));
    // Models also pass alternatives such as `fail|error` as `match`. An invalid expression was meant literally.
    if (literalPart.text || !/\||\.[*+]|\\[bdsw]|^\^/.test(match)) return literalPart;
    const regexPart = await searchFor(match).catch(() => literalPart);
    return regexPart.text
      ? { ...regexPart, header: `match was read as a regular expression. ${regexPart.header ?? ''}`.trim() }
      : literalPart;
  }
  const chars = query.start_char || query.end_char ? parseRange(query.start_char, query.end_char) : undefined;
  const chunks = openChunks(entry, context);
  return chars ? readCharRange(chunks, chars, maxChars) : readLineRange(chunks, lines, maxChars);
}

async function hasChanged(workspace: Workspace, { path, hash }: FileView): Promise<boolean> {
  try {
    const current = await readCurrentText(workspace, path);
    return !current || hashContent(normalizeText(current.raw)) !== hash;
  } catch {
    // The file was readable text at the time of the read.
    return true;
  }
}

export const readToolResult = defineTool({
  name: 'read_tool_result',
  isEssential: true,
  description: `Fetch omitted text by handle: r12 is a result, c12 its arguments, m34 a message. Give a line or character range, or search with match (text) or pattern (regex) and context lines. Up to ${READ_BACK_LINES} lines or ${READ_BACK_CHARS} characters a call.`,
  input,
  concurrent: true,
  labels: { icon: 'archive', pending: 'Read back', done: 'Read back', record: 'read back' },
  describe: ({ handle }) => ({ subject: handle, subjectType: 'handle' }),
  async run(query, context) {
    const handle = query.handle.trim().toLowerCase();
    const entry = listHistoryEntries(context.log).findLast((candidate) => candidate.handle === handle);
    if (!entry) {
      throw new UserError(
        'handle_not_found',
        'Nothing has that handle. Find the right one with search_history, or run the tool again.',
      );
    }

    const part = await readPart(entry, query, context);
    const { event } = entry;
    const result = event.type === 'tool_result' ? event : undefined;
    const read = result?.file?.lines && result.file;
    const stale = read && (await hasChanged(context.workspace, read));
    const isUnrecoverable = result?.reduced === 'truncated' && !result.stored;
    const notes = [
      stale && 'The file has changed since this was read; read_file gives its current text.',
      isUnrecoverable && NOT_STORED_NOTICE,
      part.header,
    ];
    // Line numbers of the result equal those of the file only for a complete, untruncated read.
    const [first, last, total = 0] = read?.lines ?? [];
    const sameLines = first === 1 && last === total && result?.reduced !== 'truncated';
    const attached = event.type === 'user' ? (event.attachments ?? []) : [];
    const images = result?.images ?? attached.flatMap((item) => (item.type === 'image' ? [item.image] : []));
    return {
      text: notes.map((note) => (note ? `[${note}]\n` : '')).join('') + part.text,
      outcome: part.outcome,
      bounded: true,
      stays: 'turn',
      ...(read && sameLines && part.lines && { file: { ...read, lines: [...part.lines, total] } }),
      ...(images.length > 0 && part.lines?.[0] === 1 && { images }),
    };
  },
});
