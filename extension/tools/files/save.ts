import { statSync } from 'node:fs';
import { getErrorMessage, UserError } from '../../base/errors';
import { formatPlural } from '../../protocol/format';
import { truncateToLine } from '../../base/text';
import { type Change, recordChange, rollBackChange } from '../../workspace/changes';
import { assertNoPlaceholder } from '../key-placeholder';
import type { EditPermission } from '../../permissions/types';
import type { PlannedChange, ToolContext } from '../types';
import { raceWithAbort } from '../../base/abort';
import { createPathShortener, resolveAndClassifyPath, type Location } from '../../workspace/paths';
import {
  encodeFileText,
  readCurrentContent,
  readCurrentText,
  type FileText,
  MAX_TEXT_BYTES,
} from '../../workspace/text-file';
import { completeRevisions, findRevision } from './revisions';

const MAX_REPORTED_ERRORS = 10;
const MAX_ERROR_CHARS = 300;

export function assertWritable(path: string, { readOnlyReason }: FileText): void {
  if (readOnlyReason) throw new UserError('read_only_format', `${path} cannot be edited: ${readOnlyReason}.`);
}

function isSameContent(left: Buffer | string | undefined, right: Buffer | string | undefined): boolean {
  return Buffer.isBuffer(left) && Buffer.isBuffer(right) ? left.equals(right) : left === right;
}

function getPathRisk(location: Location): 'outside' | 'secret' | 'protected' | undefined {
  if (!location.inside) return 'outside';
  if (location.protected) return 'protected';
  return location.secret ? 'secret' : undefined;
}

export function createEditPermission({ location, current, after, source }: PlannedChange): EditPermission {
  const concern = getPathRisk(location);
  return {
    kind: 'edit',
    path: location.path,
    before: current?.raw ?? null,
    after,
    ...(concern && { concern }),
    ...(location.linkPath && { linkPath: location.linkPath }),
    ...(source && { movedFrom: source.path }),
  };
}

/** A change with the content to write. `content` is `null` for a deletion. */
type EncodedChange = PlannedChange & { content: FileText['content'] | null };

async function encodeChange({ workspace }: ToolContext, change: PlannedChange): Promise<EncodedChange> {
  const { location, current, after, source } = change;
  if (after === null) return { ...change, content: null };
  if (Buffer.byteLength(after) > MAX_TEXT_BYTES) {
    throw new UserError(
      'file_too_large',
      `The new text is over the limit of ${MAX_TEXT_BYTES / 1e6} MB, so nothing was written.`,
    );
  }
  const original = source?.text ?? current;
  assertNoPlaceholder(after, 'Nothing was written', original?.raw);
  if (after === source?.text.raw) return { ...change, content: source.text.content };
  return { ...change, content: await encodeFileText(workspace, location.path, original, after) };
}

async function applyRevision(context: ToolContext, change: EncodedChange): Promise<EncodedChange> {
  const revision = findRevision(context, change.location.path);
  return revision ? encodeChange(context, { ...change, after: revision.revisedText }) : change;
}

const createConflictError = (path: string): UserError =>
  new UserError('file_changed', `${path} changed while this edit was waiting, so nothing was written. Read it again.`);

/** An unsaved document may have been saved since it was read, so its text is compared and the change encoded again. */
async function refreshChange(context: ToolContext, change: EncodedChange): Promise<EncodedChange> {
  if (!change.current?.unsaved) return change;
  const current = await readCurrentText(context.workspace, change.location.path);
  if (current?.raw !== change.current.raw || current.readOnlyReason) throw createConflictError(change.location.path);
  return encodeChange(context, { ...change, current });
}

function assertUnchanged({ workspace }: ToolContext, { location: { path }, current }: PlannedChange): void {
  if (
    !isSameContent(readCurrentContent(workspace, path), current?.content) ||
    resolveAndClassifyPath(workspace, path).path !== path
  )
    throw createConflictError(path);
}

/** Writes all of `changes`, or rolls back those already written and throws. */
async function writeChanges(context: ToolContext, changes: EncodedChange[]): Promise<void> {
  const { workspace } = context;
  const { log, callId } = context.changes;
  // The first change is checked by the loop below, also before any write.
  for (const change of changes.slice(1)) assertUnchanged(context, change);
  const modes = changes.map(({ source }) => source && statSync(source.path).mode);
  const written: [Change, FileText | undefined][] = [];
  try {
    for (const [index, change] of changes.entries()) {
      const { location, current, content: after } = change;
      // No await may separate this check from the write.
      assertUnchanged(context, change);
      const event = await recordChange(log, workspace, {
        path: location.path,
        current,
        after,
        callId,
        mode: modes[index],
      });
      written.unshift([event, current]);
    }
  } catch (error) {
    if (!written.length) throw error;
    for (const [event, before] of written) await rollBackChange(log, workspace, event, before);
    throw new UserError('write_failed', `${getErrorMessage(error)} The other files of this call are unchanged.`, {
      cause: error,
    });
  }
}

/** Requests approval and writes `changes`. Returns notes for the model: unsaved state and new diagnostics. */
export async function saveChanges(context: ToolContext, plannedChanges: PlannedChange[]): Promise<string> {
  const { workspace, signal } = context;
  const changes = plannedChanges.filter(({ location }) => !findRevision(context, location.path)?.written);
  const encodedChanges = await Promise.all(changes.map((change) => encodeChange(context, change)));
  for (const change of changes) await context.requestPermission(createEditPermission(change));
  const paths = changes.flatMap(({ location, after }) => (after === null ? [] : location.path));
  const errorWatchers = await raceWithAbort(
    Promise.all(paths.map(async (path) => workspace.documents?.watchErrors(path))),
    signal,
  );
  const refreshedChanges = await Promise.all(
    encodedChanges.map(async (change) => refreshChange(context, await applyRevision(context, change))),
  );
  signal.throwIfAborted();
  await writeChanges(context, refreshedChanges);

  const formatPrefix = (path = ''): string => (changes.length > 1 ? `${createPathShortener(workspace)(path)}: ` : '');
  const notes = refreshedChanges
    .filter(({ current }) => current?.unsaved)
    .map(
      ({ location }) =>
        ` ${formatPrefix(location.path)}The document has unsaved changes, so commands see this only once the user saves.`,
    );
  notes.push(await completeRevisions(context, plannedChanges));
  const pendingErrors = errorWatchers.map(async (listErrors, index) =>
    ((await listErrors?.()) ?? []).map((error) => formatPrefix(paths[index]) + error),
  );
  // The edit is complete, so a failure to collect diagnostics is ignored.
  const errors = (await raceWithAbort(Promise.all(pendingErrors), signal).catch(() => [])).flat();
  if (errors.length) {
    const shown = errors.slice(0, MAX_REPORTED_ERRORS).map((error) => `\n${truncateToLine(error, MAX_ERROR_CHARS)}`);
    notes.push(`\nThe editor reports ${formatPlural(errors.length, 'new error')}:`, ...shown);
  }
  return notes.join('');
}
