import * as z from 'zod';
import { UserError } from '../../base/errors';
import { hashContent } from '../../base/hash';
import { formatPlural } from '../../protocol/format';
import { countLines } from '../../base/lines';
import { readLines } from '../../spill/read-back';
import { getOutputSizes, READ_BACK_CHARS, READ_BACK_LINES } from '../../spill/sizes';
import { formatCountOutcome } from '../outcome';
import { defineTool, type ToolOutput } from '../types';
import { readImage } from './image';
import { resolveExistingPath } from '../../workspace/paths';
import { readExistingText, normalizeText } from '../../workspace/text-file';
import { requestReadPermission } from './read-permission';

export const readFile = defineTool({
  name: 'read_file',
  peerNames: { claudeCode: ['Read', 'NotebookRead'], copilot: ['read', 'readFile', 'view', 'search', 'codebase'] },
  description: `Read a text file, notebook, PDF or image. Returns up to ${READ_BACK_LINES} lines or ${READ_BACK_CHARS} characters, unnumbered (grep numbers lines); give a line range (from 1, inclusive) for a part.`,
  input: z.object({ path: z.string(), start_line: z.int().optional(), end_line: z.int().optional() }),
  concurrent: true,
  kind: 'read',
  labels: { icon: 'file', pending: 'Read', done: 'Read', record: 'read' },
  describe: ({ path, start_line }) => ({ subject: path, subjectType: 'file', line: start_line, paths: [path] }),
  async run({ path: inputPath, start_line, end_line }, context) {
    const location = resolveExistingPath(context.workspace, inputPath);
    const { path } = location;
    await requestReadPermission(context, location);
    const image = await readImage(path);
    if (image) return image;

    const { raw, readOnlyReason, formatNotice } = await readExistingText(context.workspace, path);
    const plain = normalizeText(raw);
    if (!plain) return { text: '[The file is empty.]', outcome: 'empty' };
    // Redacts before truncating, since a partial key would not match later.
    const text = context.workspace.redactor.redactText(plain);
    const total = countLines(text);
    const notice = readOnlyReason ? `Read-only: ${readOnlyReason}` : formatNotice;
    const warning = notice ? `[${notice}.]\n` : '';
    const createFileView = (first: number, last: number): Pick<ToolOutput, 'file'> =>
      readOnlyReason ? {} : { file: { path, hash: hashContent(plain), lines: [first, last, total] } };
    const first = Math.max(1, start_line ?? 1);
    // Models write 0 or -1 for the end of the file.
    const requestedEnd = end_line === undefined || end_line <= 0 ? Infinity : end_line;
    if (first > total)
      throw new UserError(
        'invalid_range',
        `start_line ${first} is past the end: the file has ${formatPlural(total, 'line')}.`,
      );
    if (requestedEnd < first)
      throw new UserError('invalid_range', `end_line ${requestedEnd} comes before start_line ${first}.`);

    const sizes = getOutputSizes(context);
    const range = await readLines([text], first, requestedEnd, sizes.readBack);
    const hasRange = start_line !== undefined || end_line !== undefined;
    // A remainder that is too small to spill is not worth the step that would fetch it.
    if (!hasRange && text.length <= sizes.readBack && text.length - range.text.length < sizes.threshold)
      return {
        text: warning + text,
        outcome: formatCountOutcome(total, 'line'),
        bounded: true,
        ...createFileView(1, total),
      };
    if (!hasRange && range.more) {
      const header = `[Lines 1-${range.last} of ${total}. Continue from start_line ${range.last + 1}, or search the whole file with read_tool_result, handle ${context.handle}.]\n`;
      return {
        text: warning + text,
        // A first line over the limit leaves no page to show, so the file gets the default preview.
        preview: range.truncatedAt ? undefined : warning + header + range.text,
        outcome: formatCountOutcome(total, 'line'),
        ...createFileView(1, total),
      };
    }
    if (range.truncatedAt) {
      const header = `[Line ${first} of ${total} is too long to show whole. For the rest, read the file with no range, then use read_tool_result from start_char ${range.truncatedAt}.]\n`;
      return { text: warning + header + range.text, outcome: `part of line ${first}`, bounded: true };
    }
    const partial = first > 1 || range.more;
    const span = `${first}-${range.last} of ${total}` as const;
    return {
      text: warning + (partial ? `[Lines ${span}]\n` : '') + range.text,
      outcome: partial ? `lines ${span}` : formatCountOutcome(total, 'line'),
      bounded: true,
      ...createFileView(first, range.last),
    };
  },
});
