import { ConfigState } from '../context/config-state';
import type { Agent } from '../agent/types';
import { formatPercent } from '../protocol/format-totals';
import { formatContextSize, formatTokens, formatPlural } from '../protocol/format';
import type { ReportBlock, ReportRow } from '../protocol/report';
import { maskSecrets } from '../protocol/secrets';
import type { PromptSection } from '../session/content';
import type { SessionEvent } from '../session/events';
import { getSessionTitle } from '../session/store';
import { buildTokenRows } from '../usage/cost-report';
import { getTelemetryError } from '../usage/telemetry';
import type { Command } from './types';
import { buildInventoryBlocks, createPathFormatter } from './inventory-report';

const MAX_LISTED_TOOLS = 4;
const MAX_LISTED_SKILLS = 12;

function formatSectionDetail({ kind, text }: PromptSection): string | undefined {
  if (kind !== 'skills') return kind === 'instructions' ? 'instruction file' : undefined;
  const names = text.match(/(?<=^- )\S+(?=: )/gm) ?? [];
  const listed = names.slice(0, MAX_LISTED_SKILLS).join(', ') + (names.length > MAX_LISTED_SKILLS ? ', …' : '');
  return `${formatPlural(names.length, 'skill')}, without their bodies: ${listed}`;
}

/** Returns the prefix of the latest request, ignoring any created since by `/reload` or a model switch. */
function findLastSentPrefix(branch: readonly SessionEvent[]): SessionEvent<'prefix'> | undefined {
  const sent = branch.findLast((event) => event.type === 'usage' && !event.agent);
  const sentEvents = branch.filter(({ id }) => id < (sent?.id ?? 0));
  const prefix = sentEvents.findLast((event) => event.type === 'prefix');
  if (!prefix) return undefined;
  const config = new ConfigState(prefix);
  for (const event of sentEvents) if (event.type === 'config_update' && event.id > prefix.id) config.applyUpdate(event);
  return { ...prefix, tools: config.tools };
}

function buildOverheadBlock(agent: Agent, limitTokens: number): ReportBlock {
  const { log } = agent;
  const prefix = findLastSentPrefix(log.branch);
  if (!prefix) {
    return { type: 'text', muted: true, text: 'No request has been sent yet, so there is no prompt overhead to show.' };
  }
  const measure = <Part>(parts: Part[], getText: (part: Part) => string): (Part & { tokens: number })[] =>
    parts
      .map((part) => ({ ...part, tokens: agent.estimateTokens(getText(part).length) }))
      .sort((a, b) => b.tokens - a.tokens);
  const sum = (parts: { tokens: number }[]): number => parts.reduce((total, part) => total + part.tokens, 0);
  const formatEstimate = (tokens: number): string => `~${formatTokens(tokens)}`;

  const formatPath = createPathFormatter(log);
  const sections = measure(prefix.sections, (section) => section.text);
  const tools = measure(prefix.tools, (tool) => JSON.stringify(tool));
  const total = sum(sections) + sum(tools);
  const largest = tools.slice(0, MAX_LISTED_TOOLS).map(({ name, tokens }) => `${name} ${formatTokens(tokens)}`);
  return {
    type: 'rows',
    rows: [
      {
        label: 'Prompt overhead',
        value: `${formatEstimate(total)} tokens`,
        detail: `${formatPercent(total / limitTokens)} of ${formatTokens(limitTokens)} · estimated`,
      },
      { label: 'Instructions', value: formatEstimate(sum(sections)), depth: 1 },
      ...sections.map((section) => ({
        label: formatPath(section.label),
        value: formatEstimate(section.tokens),
        detail: formatSectionDetail(section),
        depth: 2,
      })),
      {
        label: 'Tool schemas',
        value: formatEstimate(sum(tools)),
        detail: formatPlural(tools.length, 'tool'),
        depth: 1,
      },
      { label: 'Largest', detail: largest.join(' · '), depth: 2 },
    ],
  };
}

function buildServerRows({ services }: Agent): ReportRow[] {
  return services.mcp.getStatus().map(({ name, state, tools, error }) => ({
    label: name,
    value: state,
    detail: error ?? formatPlural(tools, 'tool'),
  }));
}

export const statusCommand: Command = {
  name: 'status',
  description: 'Show the model, the session and what every request carries',
  palette: 'Show Status (/status)',
  async run(_, agent) {
    const { model, effort, limits, contextUsage } = await agent.getContextStatus();
    const { log, ledger } = agent;
    const blocks: ReportBlock[] = [
      {
        type: 'rows',
        rows: [
          {
            label: 'Model',
            value: model?.ref ?? 'none',
            detail: model ? effort && `${effort} effort` : 'choose one with /model',
          },
          { label: 'Session', value: log.id, detail: log.file ? maskSecrets(getSessionTitle(log)) : 'not saved' },
          { label: 'Context', value: formatContextSize(contextUsage) },
          ...buildTokenRows(ledger.total),
        ],
      },
      buildOverheadBlock(agent, limits.limit),
      ...(await buildInventoryBlocks(agent.workspace)),
    ];
    const servers = buildServerRows(agent);
    if (servers.length) blocks.push({ type: 'rows', heading: 'MCP servers', rows: servers });
    const failure = await getTelemetryError();
    if (failure) {
      const text = `The last OpenTelemetry export failed (${failure}). Check the openTelemetry.endpoint setting.`;
      blocks.push({ type: 'text', text });
    }
    return { type: 'report', report: { title: 'Status', blocks } };
  },
};
