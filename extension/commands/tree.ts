import type { Agent } from '../agent/types';
import { UsageError } from '../base/errors';
import { formatTokens, formatPlural } from '../protocol/format';
import type { ReportAction, ReportBlock, ReportRow } from '../protocol/report';
import { truncateToLine } from '../base/text';
import { isCompaction } from '../session/events';
import { type ConflictResolution, listChangesSince } from '../workspace/undo';
import { formatRunUsage, getTurnIndex, sumRuns } from '../usage/turn-usage';
import { createUsageError, createWordCompleter, expectIdle, parseEventId } from './arguments';
import { splitKeyword, splitWord } from './line';
import { formatTime } from './session-list';
import { findDestination, findFileRestorePoint, isPoint, findParentPoint, type TreePoint } from './tree-points';
import type { Command, CommandResult } from './types';
import { buildRestoreReport, splitResolution } from './undo';

/** Page size, which bounds the report for a session of any length. */
const PAGE_ROWS = 50;
const MAX_LABEL_CHARS = 70;
const MAX_PARENT_LABEL_CHARS = 30;
const COMPACTION_NAMES = { trim: 'Trim', fold: 'Fold', summary: 'Summary' };

function formatPointLabel(point: TreePoint): string {
  return isCompaction(point)
    ? `${COMPACTION_NAMES[point.type]}, ${formatTokens(point.tokensBefore)} to ${formatTokens(point.tokensAfter)} tokens`
    : truncateToLine(point.typed ?? point.text, MAX_LABEL_CHARS);
}

function buildPointActions({ id, type }: TreePoint, isActive: boolean): ReportAction[] {
  const actions = [{ label: 'Go here', command: `/tree ${id}`, icon: 'arrow-right' }];
  if (type === 'user') actions.push({ label: 'Edit and branch', command: `/tree edit ${id}`, icon: 'edit' });
  if (isActive) actions.push({ label: 'Undo', command: `/tree undo ${id}`, icon: 'discard' });
  if (isActive && type === 'summary') actions.push({ label: 'Edit', command: `/tree summary ${id}`, icon: 'edit' });
  return actions;
}

function showTree(agent: Agent, before = Infinity): CommandResult {
  const { log } = agent;
  const points = log.events.filter(isPoint).filter(({ id }) => id < before);
  if (!points.length) return { type: 'notice', text: 'There are no turns to show yet.' };
  const onBranch = new Set(log.branch.filter(isPoint));
  const head = log.branch.findLast(isPoint);
  const start = Math.max(0, points.length - PAGE_ROWS);

  const rows = points.slice(start).map((point, index): ReportRow => {
    const parent = findParentPoint(log, point);
    const forks = parent !== points[start + index - 1];
    const turn = getTurnIndex(log).turns.get(point.id);
    const notes = [
      formatTime(point.at),
      turn && formatRunUsage(sumRuns(turn.runs)),
      forks &&
        `branches from ${parent ? `"${truncateToLine(formatPointLabel(parent), MAX_PARENT_LABEL_CHARS)}"` : 'the start'}`,
      !onBranch.has(point) && 'another branch',
      agent.getCompactionState(point.id) === 'undone' && 'undone',
    ];
    const isActive = agent.getCompactionState(point.id) === 'active';
    return {
      id: `#${point.id}`,
      label: formatPointLabel(point),
      detail: notes.filter(Boolean).join(' · ') || undefined,
      depth: onBranch.has(point) ? 0 : 1,
      icon: isCompaction(point) ? 'fold' : forks ? 'git-branch' : 'comment',
      current: point === head,
      actions: buildPointActions(point, isActive),
    };
  });
  const blocks: ReportBlock[] = [{ type: 'rows', rows }];
  if (start) {
    const earlier = { label: `${start} earlier`, command: `/tree before ${points[start]?.id}`, icon: 'arrow-up' };
    blocks.unshift({ type: 'actions', actions: [earlier] });
  }
  return { type: 'report', report: { title: 'Turns, branches and compactions', blocks, isPersistent: true } };
}

function getPoint({ log }: Agent, id: number): TreePoint {
  const event = log.get(id);
  if (event && isPoint(event)) return event;
  throw new UsageError('That is not a turn or a compaction of this session. /tree lists them.');
}

function moveToPoint(agent: Agent, id: number): CommandResult {
  const point = getPoint(agent, id);
  agent.setHead(findDestination(agent.log, point));
  const title = `Now at ${formatPointLabel(point)}`;
  const differing = listChangesSince(agent.log, findFileRestorePoint(agent.log, point)).length;
  if (!differing) return { type: 'notice', text: title };
  const blocks: ReportBlock[] = [
    {
      type: 'text',
      text: `Only the conversation moved. Since then, Longwick changed ${formatPlural(differing, 'file')}.`,
    },
    { type: 'actions', actions: [{ label: 'Restore files too', command: `/tree restore ${id}`, icon: 'discard' }] },
  ];
  return { type: 'report', report: { title, blocks } };
}

async function restoreFiles(agent: Agent, id: number, resolution?: ConflictResolution): Promise<CommandResult> {
  expectIdle(agent);
  const result = await agent.restoreFiles(findFileRestorePoint(agent.log, getPoint(agent, id)), resolution);
  return buildRestoreReport(agent, result, {
    target: `to "${formatPointLabel(getPoint(agent, id))}"`,
    commandLine: `/tree restore ${id}`,
    resolution,
  });
}

function undoCompaction(agent: Agent, id: number): CommandResult {
  agent.undoCompaction(id);
  return { type: 'logged', text: `Undid the compaction and any later ones. The turns since then stay.` };
}

function editMessage(agent: Agent, id: number): CommandResult {
  const message = agent.log.get(id);
  if (message?.type !== 'user' || message.parent === null)
    throw new UsageError('That is not one of your messages. /tree lists them.');
  agent.setHead(message.parent);
  // Mentions are resolved again from the text; images must be carried over.
  const attachments = message.attachments?.filter(({ type, isMention }) => type === 'image' && !isMention);
  return { type: 'draft', text: message.typed ?? message.text, attachments };
}

function editSummary(agent: Agent, id: number, text: string): CommandResult {
  const summary = agent.log.get(id);
  if (summary?.type !== 'summary') throw new UsageError('That is not a summary. /tree lists them.');
  if (!text) return { type: 'draft', text: `/tree summary ${id} ${agent.getSummaryText(summary)}` };
  agent.editSummary(id, text);
  return { type: 'logged', text: 'The summary now has your text.' };
}

export const treeCommand: Command = {
  name: 'tree',
  description: 'Show turns, branches and compactions; go to one, restore its files, undo it or edit it',
  arguments: '[restore|undo|edit|summary] [ID]',
  palette: 'Show Turns and Branches (/tree)',
  complete: createWordCompleter({
    'restore ': 'Put files back as they were at a turn',
    'undo ': 'Take back a trim, fold or summary',
    'edit ': 'Branch from before a message, with its text as a draft',
    'summary ': "Replace a summary's text",
  }),
  async run(argument, agent) {
    if (!argument) return showTree(agent);
    const [verb, rest] = parseEventId(argument) === undefined ? splitKeyword(argument) : ['', argument];
    const [idText, text] = splitWord(rest);
    const id = parseEventId(idText);
    if (id !== undefined && verb === 'summary') return editSummary(agent, id, text);
    const [extraText, resolution] = splitResolution(text);
    if (id !== undefined && verb === 'restore' && !extraText) return restoreFiles(agent, id, resolution);
    if (id !== undefined && !text) {
      if (verb === '') return moveToPoint(agent, id);
      if (verb === 'before') return showTree(agent, id);
      if (verb === 'undo') return undoCompaction(agent, id);
      if (verb === 'edit') return editMessage(agent, id);
    }
    throw createUsageError(treeCommand, 'An ID is a number from /tree.');
  },
};
