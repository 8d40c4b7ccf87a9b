import * as z from 'zod';
import { UserError } from '../../base/errors';
import { hashContent } from '../../base/hash';
import { restoreKeys } from '../key-placeholder';
import { formatCountOutcome } from '../outcome';
import { defineEditTool } from './edit-tool';
import { findSplices } from './find-splices';
import { resolveExistingPath } from '../../workspace/paths';
import { requestReadPermission } from './read-permission';
import { assertWritable } from './save';
import { applySplices, computeEditedLines, formatEditedLines } from './splice';
import { requireText, normalizeText } from '../../workspace/text-file';

export const editFile = defineEditTool({
  name: 'edit_file',
  peerNames: { claudeCode: ['Edit', 'MultiEdit'], copilot: ['edit', 'editFiles'] },
  description: 'Replace old_text in a file. It must match exactly, and only once unless replace_all is set.',
  input: z.object({
    path: z.string(),
    old_text: z.string(),
    new_text: z.string(),
    replace_all: z.boolean().optional(),
  }),
  labels: { icon: 'edit', pending: 'Edit', done: 'Edited', record: 'edited' },
  describe: ({ path }) => ({ subject: path, subjectType: 'file', paths: [path] }),
  async planEdit({ path: inputPath, old_text, new_text, replace_all = false }, context, readText) {
    const [oldText, newText] = [old_text.replaceAll('\r\n', '\n'), new_text.replaceAll('\r\n', '\n')];
    if (!oldText)
      throw new UserError(
        'invalid_arguments',
        'old_text is empty. Name the text to replace, or create a file with write_file.',
      );
    if (oldText === newText)
      throw new UserError('empty_edit', 'old_text and new_text are the same, so nothing was changed.');

    const location = resolveExistingPath(context.workspace, inputPath);
    const { path } = location;
    // A failed edit also discloses file content, so it needs read permission.
    if (!context.getFileViews(path).length) await requestReadPermission(context, location);
    const current = requireText(path, await readText(path));
    assertWritable(path, current);

    const text = normalizeText(current.raw);
    const { redactor } = context.workspace;
    const splices = findSplices(
      text,
      restoreKeys(text, oldText, redactor),
      restoreKeys(text, newText, redactor),
      replace_all,
      redactor,
    );
    const after = applySplices(current.raw, text, splices);
    const edits = computeEditedLines(text, splices);
    const replacementCount = formatCountOutcome(splices.length, 'place');
    return {
      changes: [{ location, current, after }],
      output: {
        text: `Edited ${replace_all ? `${replacementCount}, ` : ''}${formatEditedLines(edits)}.`,
        outcome: replace_all ? replacementCount : undefined,
        file: { path, hash: hashContent(normalizeText(after)), editOf: hashContent(text), edits },
      },
    };
  },
});
