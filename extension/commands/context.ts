import type { Agent, ContextStatus } from '../agent/types';
import { getToolCalls, countChars, getReplyText } from '../context/items';
import { describeCall } from '../compaction/record';
import type { ContextItem } from '../context/types';
import { formatPercent } from '../protocol/format-totals';
import { formatContextSize, formatTokens } from '../protocol/format';
import type { Report, ReportAction, ReportBlock, ReportRow } from '../protocol/report';
import { maskSecrets } from '../protocol/secrets';
import { truncateToLine } from '../base/text';
import { toWorkspacePath } from '../base/workspace-path';
import { buildRequestChart } from '../usage/request-chart';
import { readValidSettings } from '../settings/setting-error';
import { createUsageError, parseEventId } from './arguments';
import { formatCompactionPreview } from './compaction-preview';
import { splitWord } from './line';
import type { Command } from './types';

const MAX_LISTED_ITEMS = 8;
const MAX_LABEL_CHARS = 80;
/** The key of a job's or a pin's note ends with a handle or an event id. */
const NOTE_KEY_ID = /^(job|pin):r?\d+$/;
/** Below this size, the handle and excerpt that replace an item save almost nothing. */
const MIN_TRIMMABLE_CHARS = 1000;

/** The end of a call's description in a record, such as ` [r12, exit 1]`. */
const RESULT_HANDLE = / \[r\d+[^[\]]*\]$/;

const KINDS: Record<ContextItem['kind'], { segment: string; name: string; icon: string }> = {
  instruction: { segment: 'Instructions in use', name: 'Instructions', icon: 'book' },
  record: { segment: 'Records', name: 'Record', icon: 'fold' },
  'working-set': { segment: 'Working set', name: 'Working set', icon: 'files' },
  summary: { segment: 'Summary', name: 'Summary', icon: 'archive' },
  user: { segment: 'Messages', name: 'You', icon: 'account' },
  reply: { segment: 'Messages', name: 'Reply', icon: 'comment' },
  note: { segment: 'Messages', name: 'Note', icon: 'note' },
  result: { segment: 'Tool results', name: 'Result', icon: 'tools' },
};

/** Apportions `used` tokens by character count, so that the parts sum to the status bar's figure. */
function apportionTokens(agent: Agent, used: number): { fixed: number; of(item: ContextItem): number } {
  const { items, fixedTokens } = agent.getContextContents();
  const chars = countChars(items);
  const fixed = chars ? Math.min(fixedTokens, used) : used;
  return { fixed, of: (item) => (item.chars / chars) * (used - fixed) };
}

function buildUsageStack(agent: Agent, { contextUsage, limits }: ContextStatus): ReportBlock {
  const shares = apportionTokens(agent, contextUsage.tokens);
  const used = new Map([
    ['Fixed prompt', shares.fixed],
    ...Object.values(KINDS).map(({ segment }) => [segment, 0] as const),
  ]);
  for (const item of agent.getContextContents().items) {
    const { segment } = KINDS[item.kind];
    used.set(segment, (used.get(segment) ?? 0) + shares.of(item));
  }
  const segments = [
    ...[...used].map(([label, tokens], colourIndex) => ({ label, tokens: Math.round(tokens), colourIndex })),
    { label: 'Output reserve', tokens: limits.limit - Math.max(limits.threshold, contextUsage.tokens), free: true },
    { label: 'Free', tokens: limits.threshold - contextUsage.tokens, free: true },
  ];
  return { type: 'stack', segments: segments.filter((segment) => segment.tokens > 0) };
}

function canTrim({ event, kind, chars, trimmed }: ContextItem): boolean {
  const attached = kind === 'user' && event.type === 'user' && Boolean(event.attachments?.length);
  return (kind === 'result' || attached) && !trimmed && chars >= MIN_TRIMMABLE_CHARS;
}

/** Returns the text that pinning `item` would keep. */
function getPinnableText({ event, kind }: ContextItem): string {
  if (kind === 'user' && event.type === 'user') return event.typed ?? event.text;
  return kind === 'reply' && event.type === 'reply' ? getReplyText(event.blocks) : '';
}

function getItemSubject(item: ContextItem, agent: Agent): string {
  const { log } = agent;
  const { event } = item;
  if (item.file) return toWorkspacePath(log, item.file.path);
  if (event.type === 'note') return toWorkspacePath(log, event.key.replace(NOTE_KEY_ID, '$1'));
  if (event.type === 'reply')
    return (
      getPinnableText(item) ||
      getToolCalls(event.blocks)
        .map((call) => call.name)
        .join(', ')
    );
  if (event.type !== 'tool_result') return getPinnableText(item);
  const call = agent
    .getContextContents()
    .items.flatMap((earlier) =>
      earlier.event.type === 'reply' && earlier.event.id < event.id ? getToolCalls(earlier.event.blocks) : [],
    )
    .findLast(({ id }) => id === event.callId);
  // Masked before truncation, since a truncated secret is not recognised.
  return call
    ? describeCall({ ...call, input: maskSecrets(call.input) }, event, log).replace(RESULT_HANDLE, '')
    : event.name;
}

function formatItemLabel(item: ContextItem, agent: Agent): string {
  const subject = truncateToLine(maskSecrets(getItemSubject(item, agent)), MAX_LABEL_CHARS);
  return `${KINDS[item.kind].name}${subject && `: ${subject}`}`;
}

function selectLargest(items: readonly ContextItem[]): ContextItem[] {
  return items.toSorted((a, b) => b.chars - a.chars).slice(0, MAX_LISTED_ITEMS);
}

function buildItemRows(agent: Agent, used: number): ReportRow[] {
  const { items } = agent.getContextContents();
  const { pins } = agent.getBranchSnapshot();
  const shares = apportionTokens(agent, used);
  return selectLargest(items).map((item) => {
    const { id } = item.event;
    const pinned = pins.some((pin) => pin.source === id);
    const actions: ReportAction[] = [];
    if (canTrim(item)) actions.push({ label: 'Fold away', command: `/context fold ${id}`, icon: 'fold' });
    if (!pinned && getPinnableText(item)) actions.push({ label: 'Pin', command: `/pin message ${id}`, icon: 'pin' });
    const detail = pinned ? 'pinned' : item.trimmed ? 'shortened' : undefined;
    return {
      label: formatItemLabel(item, agent),
      icon: KINDS[item.kind].icon,
      value: `~${formatTokens(shares.of(item))}`,
      detail,
      actions,
    };
  });
}

async function buildCompactionBlocks(agent: Agent): Promise<ReportBlock[]> {
  const { fold, summary } = await agent.previewCompactions();
  const estimates = [
    fold && `Fold frees ${formatCompactionPreview(fold)}.`,
    summary && `Compact frees ${formatCompactionPreview(summary)}.`,
  ].filter(Boolean);
  const actions = [
    ...(fold ? [{ label: 'Fold', command: '/fold', icon: 'fold' }] : []),
    { label: 'Compact', command: '/compact', icon: 'archive' },
  ];
  return [
    { type: 'actions', actions },
    ...(estimates.length ? [{ type: 'text', text: estimates.join(' '), muted: true } as const] : []),
  ];
}

async function buildContextReport(agent: Agent): Promise<Report> {
  const contextStatus = await agent.getContextStatus();
  const { contextUsage, limits } = contextStatus;
  const rows = buildItemRows(agent, contextUsage.tokens);
  const chart = buildRequestChart(agent.log.branch);
  const compaction = readValidSettings(agent.services.host.settings).settings.autoCompact
    ? `Automatic compaction starts at ${formatTokens(limits.threshold)}.`
    : 'Automatic compaction is off.';
  const blocks: ReportBlock[] = [
    {
      type: 'text',
      text: `${formatContextSize(contextUsage)} tokens, ${formatPercent(contextUsage.tokens / contextUsage.limit)} full. ${compaction}`,
    },
    ...(rows.length ? await buildCompactionBlocks(agent) : []),
    buildUsageStack(agent, contextStatus),
  ];
  if (rows.length) blocks.push(...(chart ? [chart] : []), { type: 'rows', heading: 'Largest items', rows });
  return { title: 'Context', blocks };
}

export const contextCommand: Command = {
  name: 'context',
  description: 'Show what fills the context, and how it grew',
  arguments: '[fold ID]',
  palette: 'Show Context (/context)',
  async complete(typed, agent) {
    // With nothing typed, Enter must show the report, not accept a suggestion that changes the context.
    if (!typed) return [];
    return selectLargest(agent.getContextContents().items.filter(canTrim))
      .map((item) => ({ value: `fold ${item.event.id}`, detail: formatItemLabel(item, agent) }))
      .filter(({ value }) => value.startsWith(typed));
  },
  async run(argument, agent) {
    if (!argument) return { type: 'report', report: await buildContextReport(agent) };
    const [verb, rest] = splitWord(argument);
    const id = parseEventId(rest);
    if (verb.toLowerCase() !== 'fold' || id === undefined)
      throw createUsageError(contextCommand, 'An ID is an item that /context lists.');
    const before = agent.getContextContents().tokens;
    await agent.trimItem(id);
    const after = agent.getContextContents().tokens;
    return {
      type: 'logged',
      text: `Folded the item away: ${formatTokens(before)} to ~${formatTokens(after)} tokens.`,
    };
  },
};
