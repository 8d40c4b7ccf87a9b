import { existsSync } from 'node:fs';
import * as z from 'zod';
import { UserError } from '../../base/errors';
import { hashContent } from '../../base/hash';
import { countLines } from '../../base/lines';
import { restoreKeys } from '../key-placeholder';
import { formatCountOutcome } from '../outcome';
import type { EditPlan, ReadText, ToolContext } from '../types';
import { defineEditTool } from './edit-tool';
import { resolveAndClassifyPath } from '../../workspace/paths';
import { requestReadPermission } from './read-permission';
import { assertWritable } from './save';
import { excludeUnsentReads, isFileFullyInContext } from './file-view';
import { applySplices } from './splice';
import { normalizeText } from '../../workspace/text-file';

export async function planWrite(
  { path: inputPath, content: written }: { path: string; content: string },
  context: ToolContext,
  readText: ReadText,
): Promise<EditPlan> {
  if (/[\\/]$/.test(inputPath))
    throw new UserError(
      'unsupported_file_type',
      `${inputPath} names a folder. Give a file's path: its folders are made too.`,
    );
  const location = resolveAndClassifyPath(context.workspace, inputPath);
  const { path } = location;
  const views = context.getFileViews(path);
  if (!views.length && existsSync(path)) await requestReadPermission(context, location);

  const current = await readText(path);
  const old = normalizeText(current?.raw ?? '');
  if (current) assertWritable(path, current);
  if (old && !isFileFullyInContext(views, hashContent(old))) {
    const changed = views.length > 0 && views.at(-1)?.hash !== hashContent(old);
    throw new UserError(
      'file_not_in_context',
      `Nothing was written: ${changed ? 'the file has changed since you saw it' : 'the file exists and its text is not all in your context'}. Read lines 1-${countLines(old)} with read_file first, or use edit_file.`,
    );
  }

  if (old && !isFileFullyInContext(excludeUnsentReads(views, context.log), hashContent(old))) {
    throw new UserError(
      'file_not_in_context',
      'Nothing was written: this call came in the same reply as the read, before you saw the text. Check the text, then call write_file again.',
    );
  }

  const content = restoreKeys(old, written, context.workspace.redactor);
  const text = normalizeText(content);
  // The model never sees a file's byte-order mark or line endings, so they stay unless it writes its own.
  const after =
    current && text === content ? applySplices(current.raw, old, [{ start: 0, end: old.length, text }]) : content;
  const file = { path, hash: hashContent(text) };
  if (after === current?.raw)
    return { changes: [], output: { text: 'The file already has this text.', outcome: 'unchanged', file } };
  const outcome = formatCountOutcome(countLines(text), 'line');
  return {
    changes: [{ location, current, after }],
    output: { text: current ? 'Replaced.' : 'Created.', outcome, file },
  };
}

export const writeFile = defineEditTool({
  name: 'write_file',
  peerNames: { claudeCode: ['Write'], copilot: ['edit', 'editFiles', 'createFile', 'create', 'new'] },
  description:
    'Create a file, with its folders, or replace one whose current text you have in view. Prefer edit_file for changes.',
  input: z.object({ path: z.string(), content: z.string() }),
  labels: { icon: 'new-file', pending: 'Write', done: 'Wrote', record: 'wrote' },
  describe: ({ path }) => ({ subject: path, subjectType: 'file', paths: [path] }),
  planEdit: planWrite,
});
