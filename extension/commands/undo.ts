import type { Agent } from '../agent/types';
import { truncateToLine } from '../base/text';
import { toWorkspacePath } from '../base/workspace-path';
import { formatPlural } from '../protocol/format';
import type { ReportBlock } from '../protocol/report';
import { getAbortedChangeIds } from '../workspace/change-journal';
import { listChangedFiles } from '../workspace/changes';
import type { ConflictResolution, UndoResult } from '../workspace/undo';
import { createUsageError, createWordCompleter, expectIdle } from './arguments';
import { startsTurn } from './tree-points';
import type { Command, CommandResult } from './types';

const MAX_PROMPT_LABEL_CHARS = 60;
const MAX_REPORT_ROWS = 100;
/** `FROM-TO` selects the changes between two events, and `:INDEX` one of their files. The changes card uses it. */
const SCOPE_PATTERN = /^(\d+)-(\d+)(?::(\d+))?$/;

const completeResolution = createWordCompleter({
  skip: 'Leave conflicting files as they are',
  overwrite: 'Replace conflicting files, and keep a copy',
});

/** Splits a trailing `skip` or `overwrite` from `argument`. */
export function splitResolution(argument: string): [string, ConflictResolution | undefined] {
  const [, rest = argument, resolution] = /^(.*?)\s*\b(skip|overwrite)$/i.exec(argument) ?? [];
  return [rest, resolution?.toLowerCase() as ConflictResolution | undefined];
}

/** If conflicts prevented the restore, the report offers `commandLine` with each resolution. */
export function buildRestoreReport(
  { workspace }: Agent,
  { restored, skipped }: UndoResult,
  request: { target: string; commandLine: string; resolution?: ConflictResolution },
): Extract<CommandResult, { type: 'report' }> {
  const { target, commandLine, resolution } = request;
  const isBlocked = skipped.length > 0 && !resolution;
  const rows = [
    ...skipped.map(({ path, reason }) => ({
      label: toWorkspacePath(workspace, path),
      value: isBlocked ? 'conflict' : 'skipped',
      detail: reason,
      icon: 'warning',
    })),
    ...restored.map((path) => ({ label: toWorkspacePath(workspace, path), value: 'restored', icon: 'check' })),
  ];
  const blocks: ReportBlock[] = [{ type: 'rows', rows: rows.slice(0, MAX_REPORT_ROWS) }];
  if (rows.length > MAX_REPORT_ROWS)
    blocks.push({ type: 'text', text: `And ${rows.length - MAX_REPORT_ROWS} more.`, muted: true });
  if (isBlocked) {
    const actions = [
      { label: 'Restore the other files', command: `${commandLine} skip`, icon: 'debug-step-over' },
      { label: 'Overwrite the conflicts', command: `${commandLine} overwrite`, icon: 'discard' },
    ];
    const text = `Overwritten content is saved, and ${commandLine === '/redo' ? '/tree restore' : '/redo'} brings it back.`;
    blocks.push({ type: 'actions', actions }, { type: 'text', text, muted: true });
  }
  const title = isBlocked
    ? `Nothing was restored: ${formatPlural(skipped.length, 'file')} in conflict`
    : `Restored ${formatPlural(restored.length, 'file')} ${target}${skipped.length ? `; skipped ${skipped.length}` : ''}`;
  return { type: 'report', report: { title, blocks }, failure: isBlocked ? `${title}.` : undefined };
}

async function undoScope(agent: Agent, scope: string, resolution?: ConflictResolution): Promise<CommandResult> {
  const [, fromId, toId, fileIndex] = SCOPE_PATTERN.exec(scope) ?? [];
  if (!fromId) throw createUsageError(undoCommand, 'The argument is skip or overwrite.');
  const sets = listChangedFiles(agent.log, Number(fromId), Number(toId)).filter(
    (_, index) => !fileIndex || index === Number(fileIndex),
  );
  const request = { target: 'to before that turn', commandLine: `/undo ${scope}`, resolution };
  return buildRestoreReport(agent, await agent.undoFileChanges(sets, resolution), request);
}

async function undoLastTurn(agent: Agent, resolution?: ConflictResolution): Promise<CommandResult> {
  const { log } = agent;
  const abortedIds = getAbortedChangeIds(log);
  const change = log.branch.findLast(
    (event) => event.type === 'file_change' && !event.undoes && !abortedIds.has(event.id),
  );
  const turn = change && log.branch.filter(startsTurn).findLast(({ id }) => id < change.id);
  if (!turn) return { type: 'notice', text: 'No file has been changed here.' };
  const sets = listChangedFiles(log, turn.id).filter(({ undone }) => !undone);
  if (!sets.length)
    return { type: 'notice', text: 'The last changes are already undone. /tree restores files to an earlier turn.' };
  const target = `to before "${truncateToLine(turn.typed ?? turn.text, MAX_PROMPT_LABEL_CHARS)}"`;
  const result = await agent.undoFileChanges(sets, resolution);
  return buildRestoreReport(agent, result, { target, commandLine: '/undo', resolution });
}

export const undoCommand: Command = {
  name: 'undo',
  description: 'Take back the file changes of the last turn that made any',
  arguments: '[skip|overwrite]',
  palette: "Undo the Last Turn's Changes (/undo)",
  complete: completeResolution,
  async run(argument, agent) {
    const [scope, resolution] = splitResolution(argument);
    expectIdle(agent);
    await agent.updateFileChanges();
    return scope ? undoScope(agent, scope, resolution) : undoLastTurn(agent, resolution);
  },
};

export const redoCommand: Command = {
  name: 'redo',
  description: 'Reverse the last undo or restore of files',
  arguments: '[skip|overwrite]',
  palette: 'Redo the Undone Changes (/redo)',
  complete: completeResolution,
  async run(argument, agent) {
    const [rest, resolution] = splitResolution(argument);
    if (rest) throw createUsageError(redoCommand, 'The argument is skip or overwrite.');
    expectIdle(agent);
    const result = await agent.redoFileChanges(resolution);
    if (!result.restored.length && !result.skipped.length) return { type: 'notice', text: 'There is nothing to redo.' };
    return buildRestoreReport(agent, result, { target: 'to before the undo', commandLine: '/redo', resolution });
  },
};
