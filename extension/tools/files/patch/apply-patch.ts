import * as z from 'zod';
import { UserError } from '../../../base/errors';
import { hashContent } from '../../../base/hash';
import { isTrainedOnPatches, PATCH_TOOL_NAME } from '../../../providers/patch-support';
import type { FileView } from '../../../session/content';
import { lstatIfExists } from '../../../workspace/file-state';
import {
  createPathShortener,
  type Location,
  resolveAndClassifyPath,
  resolveExistingPath,
} from '../../../workspace/paths';
import { type FileText, normalizeText, requireText } from '../../../workspace/text-file';
import { formatCountOutcome } from '../../outcome';
import type { EditPlan, PlannedChange, ReadText, ToolContext } from '../../types';
import { defineEditTool } from '../edit-tool';
import { requestReadPermission } from '../read-permission';
import { assertWritable } from '../save';
import { applySplices, computeEditedLines, formatEditedLines } from '../splice';
import { planWrite } from '../write-file';
import { findHunkSplices } from './match-hunks';
import { listPatchPaths, parsePatch, PATCH_GRAMMAR, type PatchSection } from './parse';

/** Applies a patch's sections in memory, each to the result of those before it. */
class PatchPlanner {
  private readonly files = new Map<string, { change: PlannedChange; view: FileView }>();
  private readonly resultLines: string[] = [];
  private readonly shortenPath: (path: string) => string;

  constructor(
    private readonly context: ToolContext,
    private readonly readOriginalText: ReadText,
  ) {
    this.shortenPath = createPathShortener(context.workspace);
  }

  async addSection(section: PatchSection): Promise<void> {
    if (section.operation === 'Add') return this.addFile(section);
    const location = resolveExistingPath(this.context.workspace, section.path);
    const { path } = location;
    // A failed hunk also discloses file content, so it needs read permission.
    if (!this.files.has(path) && !this.context.getFileViews(path).length)
      await requestReadPermission(this.context, location);
    const current = requireText(path, await this.readText(path));
    if (section.operation === 'Update') return this.updateFile(section, location, current);
    this.deleteFile(location, current);
    this.resultLines.push(`Deleted ${this.shortenPath(path)}.`);
  }

  toPlan(): EditPlan {
    const files = [...this.files.values()].filter(({ change }) => (change.current?.raw ?? null) !== change.after);
    if (!files.length)
      throw new UserError('empty_edit', 'The patch leaves every file as it is, so nothing was changed.');
    // Deletions come last, so that a crash during a move leaves both files instead of neither.
    files.sort((a, b) => Number(a.change.after === null) - Number(b.change.after === null));
    const [file, ...otherFiles] = files.map(({ view }) => view);
    const text = this.resultLines.join('\n');
    return {
      changes: files.map(({ change }) => change),
      output: {
        text,
        file,
        ...(otherFiles.length && { otherFiles, outcome: formatCountOutcome(files.length, 'file') }),
      },
    };
  }

  private readonly readText: ReadText = async (path) => {
    const change = this.files.get(path)?.change;
    if (!change) return this.readOriginalText(path);
    if (change.after === null) return undefined;
    return { unsaved: false, ...(change.source?.text ?? change.current), raw: change.after, content: change.after };
  };

  /** Merges `change` with an earlier one to the same path. Line ranges are valid only for a single change. */
  private addChange(change: PlannedChange, view: Pick<FileView, 'editOf' | 'edits'>): void {
    const { path } = change.location;
    const earlier = this.files.get(path);
    const hash = change.after === null ? '' : hashContent(normalizeText(change.after));
    this.files.set(path, {
      change: earlier ? { ...earlier.change, ...change, current: earlier.change.current } : change,
      view: { path, hash, ...(earlier && view.editOf ? { editOf: earlier.view.editOf ?? view.editOf } : view) },
    });
  }

  private async addFile({ path, hunks }: PatchSection): Promise<void> {
    const content = hunks.flatMap(({ lines }) => lines.map((line) => `${line.slice(1)}\n`)).join('');
    const { changes } = await planWrite({ path, content }, this.context, this.readText).catch((error: unknown) => {
      // Only the message of a plain `UserError` is rewritten: a denial must keep its class.
      throw (error as object).constructor === UserError
        ? new UserError('invalid_patch', `${path}: ${(error as UserError).message}`, { cause: error })
        : error;
    });
    for (const change of changes) {
      this.addChange(change, {});
      this.resultLines.push(`${change.current ? 'Replaced' : 'Created'} ${this.shortenPath(change.location.path)}.`);
    }
  }

  private deleteFile(location: Location, current: FileText): void {
    const { path, linkPath } = location;
    if (linkPath && lstatIfExists(linkPath)?.isSymbolicLink())
      throw new UserError(
        'unsupported_file_type',
        `Nothing was changed: ${linkPath} is a symlink. Use the shell to delete or move it.`,
      );
    if (current.unsaved)
      throw new UserError(
        'unsaved_changes',
        `Nothing was changed: ${path} has unsaved changes, so it cannot be deleted or moved.`,
      );
    this.addChange({ location, current, after: null }, { editOf: hashContent(normalizeText(current.raw)) });
  }

  private async updateFile({ moveTo, hunks }: PatchSection, location: Location, current: FileText): Promise<void> {
    const { path } = location;
    const { workspace } = this.context;
    const name = this.shortenPath(path);
    const text = normalizeText(current.raw);
    if (hunks.length) assertWritable(path, current);
    const splices = findHunkSplices(text, hunks, name, workspace.redactor);
    const after = applySplices(current.raw, text, splices);
    const view = { editOf: hashContent(text), edits: computeEditedLines(text, splices) };
    const editedLines = splices.length ? `, ${formatEditedLines(view.edits)}` : '';
    const destination = moveTo === undefined ? location : resolveAndClassifyPath(workspace, moveTo);
    if (destination.path === path) {
      this.addChange({ location, current, after }, view);
      return void this.resultLines.push(splices.length ? `Edited ${name}${editedLines}.` : `${name} is unchanged.`);
    }

    if (this.files.has(destination.path) || lstatIfExists(destination.path))
      throw new UserError(
        'file_exists',
        `Nothing was changed: cannot move ${name} to ${moveTo}, which exists or is changed by this patch.`,
      );
    if (current.notebookJson && !/\.ipynb$/i.test(destination.path))
      throw new UserError(
        'unsupported_file_type',
        `Nothing was changed: use the shell to give the notebook ${name} another extension.`,
      );
    const earlier = this.files.get(path)?.change;
    const original = earlier ? earlier.current : current;
    const source = earlier?.source ?? (original && { path, text: original });
    this.deleteFile(location, current);
    this.addChange({ location: destination, current: undefined, after, source }, view);
    this.resultLines.push(`Moved ${name} to ${this.shortenPath(destination.path)}${editedLines}.`);
  }
}

export const applyPatch = defineEditTool({
  name: PATCH_TOOL_NAME,
  peerNames: { claudeCode: ['Edit', 'Write', 'MultiEdit'], copilot: ['edit', 'editFiles'] },
  description:
    'Edit files, all or nothing. Between the lines "*** Begin Patch" and "*** End Patch": "*** Add File: path" with + lines, "*** Delete File: path", or "*** Update File: path" with an optional "*** Move to: path" and @@ hunks.',
  input: z.object({ input: z.string() }),
  grammar: PATCH_GRAMMAR,
  isEnabled: ({ model }) => isTrainedOnPatches(model),
  labels: { icon: 'edit', pending: 'Patch', done: 'Patched', record: 'patched' },
  describe({ input = '' }) {
    const paths = listPatchPaths(input);
    return { subject: paths.join(', '), subjectType: paths.length === 1 ? 'file' : 'text', paths, inputText: input };
  },
  async planEdit({ input }, context, readText) {
    const planner = new PatchPlanner(context, readText);
    for (const section of parsePatch(input)) await planner.addSection(section);
    return planner.toPlan();
  },
});
