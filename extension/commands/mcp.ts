import { formatServerInstructions } from '../agent/messages';
import type { Agent } from '../agent/types';
import { truncateToLine } from '../base/text';
import { formatPlural, formatTokens } from '../protocol/format';
import type { ReportBlock, ReportRow } from '../protocol/report';
import type { McpStatus } from '../tools/mcp/servers';
import { createUsageError, expectIdle, filterCompletions } from './arguments';
import { createPathFormatter } from './inventory-report';
import { splitWord } from './line';
import type { Command } from './types';

const VERBS = ['tools', 'restart', 'disable', 'enable'];
const MAX_LISTED_TOOLS = 8;
const MAX_DETAIL_CHARS = 120;
const NO_SERVERS_TEXT =
  'No MCP server is configured. Define one in .mcp.json, .vscode/mcp.json, .cursor/mcp.json or ~/.config/longwick/mcp.json.';

const formatEstimate = (agent: Agent, charCount: number): string =>
  `~${formatTokens(agent.estimateTokens(charCount))} tokens`;

/** `declaredChars` maps the name of each tool that requests declare to the length of its schema. */
async function buildServerRows(
  agent: Agent,
  { name, state, error, file }: McpStatus,
  declaredChars: Map<string, number>,
  listsEveryTool: boolean,
): Promise<ReportRow[]> {
  const createAction = (label: string, icon: string): NonNullable<ReportRow['actions']>[number] => ({
    label,
    icon,
    command: `/mcp ${label.toLowerCase()} ${name}`,
  });
  const actions =
    state === 'disabled'
      ? [createAction('Enable', 'play')]
      : [createAction('Restart', 'refresh'), createAction('Disable', 'circle-slash')];
  const heading = {
    label: name,
    value: state,
    detail: error ?? createPathFormatter(agent.log)(file),
    icon: 'plug',
    actions,
  };
  if (state !== 'ready') return [heading];

  const { buildToolName } = await import('../tools/mcp/tools');
  const { tools, prompts, instructions, hasResources, protocolVersion } = agent.services.mcp.getConnection(name);
  const toolChars = tools.map((tool) => declaredChars.get(buildToolName(name, tool.name)) ?? 0);
  const instructionChars = instructions ? formatServerInstructions(name, instructions).length : 0;
  const deferredCount = toolChars.filter((charCount) => !charCount).length;
  const features = [
    `${formatPlural(tools.length, 'tool')}${deferredCount ? ` (${deferredCount} on demand)` : ''}`,
    prompts.length && formatPlural(prompts.length, 'prompt'),
    hasResources && 'resources',
    instructionChars && `instructions (${formatEstimate(agent, instructionChars)})`,
    `protocol ${protocolVersion}`,
  ];
  const totalChars = toolChars.reduce((sum, charCount) => sum + charCount, instructionChars);
  const toolRows = tools.map((tool, index) => ({
    label: tool.name,
    value: toolChars[index] ? formatEstimate(agent, toolChars[index]) : 'on demand',
    detail: truncateToLine(tool.description ?? '', MAX_DETAIL_CHARS),
    depth: 1,
  }));
  const toolNames = [
    ...tools.slice(0, MAX_LISTED_TOOLS).map((tool) => tool.name),
    ...(tools.length > MAX_LISTED_TOOLS ? ['…'] : []),
  ];
  const summaryRow = {
    label: 'Tools',
    detail: toolNames.join(', '),
    depth: 1,
    actions: [createAction('Tools', 'list-unordered')],
  };
  return [
    heading,
    {
      label: 'In each request',
      value: formatEstimate(agent, totalChars),
      detail: features.filter(Boolean).join(' · '),
      depth: 1,
    },
    ...(listsEveryTool || !tools.length ? toolRows : [summaryRow]),
  ];
}

async function buildBlocks(
  agent: Agent,
  selectedServer: string | undefined,
  listsEveryTool: boolean,
): Promise<ReportBlock[]> {
  const { mcp } = agent.services;
  const problems = await mcp.loadConfiguration();
  const servers = mcp.getStatus().filter(({ name }) => !selectedServer || name === selectedServer);
  const blocks: ReportBlock[] = problems.map((text) => ({ type: 'text', text }));
  if (!servers.length) return [...blocks, { type: 'text', text: NO_SERVERS_TEXT }];
  if (!agent.workspace.trusted)
    blocks.push({ type: 'text', text: 'No server starts, because this workspace is not trusted.' });

  const declaredChars = new Map(
    (await mcp.listDeclaredTools()).map((tool) => [tool.name, JSON.stringify(tool.getSchema()).length]),
  );
  for (const server of servers)
    blocks.push({ type: 'rows', rows: await buildServerRows(agent, server, declaredChars, listsEveryTool) });
  const sharedTools = [...declaredChars].filter(([name]) => !name.startsWith('mcp__'));
  if (sharedTools.length && !selectedServer) {
    const value = formatEstimate(
      agent,
      sharedTools.reduce((sum, [, charCount]) => sum + charCount, 0),
    );
    blocks.push({
      type: 'rows',
      rows: [{ label: 'Shared tools', value, detail: sharedTools.map(([name]) => name).join(', ') }],
    });
  }
  return blocks;
}

export const mcpCommand: Command = {
  name: 'mcp',
  description: 'Show MCP servers with their tools and token cost, or restart or disable one',
  arguments: '[tools|restart|disable|enable SERVER]',
  palette: 'MCP Servers (/mcp)',
  async complete(typed, { services: { mcp } }) {
    await mcp.loadConfiguration();
    const choices = mcp.getStatus().flatMap(({ name, state }) =>
      VERBS.filter((verb) => (verb === 'enable') === (state === 'disabled')).map((verb) => ({
        value: `${verb} ${name}`,
        detail: state,
      })),
    );
    return filterCompletions(typed, choices);
  },
  async run(argument, agent) {
    const { mcp } = agent.services;
    const [word, server] = splitWord(argument);
    const verb = word.toLowerCase();
    if (argument && !(VERBS.includes(verb) && server))
      throw createUsageError(mcpCommand, `"${argument}" is not a valid argument.`);
    await mcp.loadConfiguration();
    if (server) mcp.assertConfigured(server);
    if (verb === 'disable') {
      await mcp.setDisabled(server, true);
      return { type: 'notice', text: `Disabled the MCP server "${server}". /mcp enable ${server} reverses that.` };
    }
    if (verb === 'restart' || verb === 'enable') {
      expectIdle(agent);
      await mcp.setDisabled(server, false);
    }
    if (verb === 'restart') await mcp.stopServer(server);
    // During a turn, the report shows the current state at once, also of a server that is slow to start.
    if (agent.activity.state === 'idle') await agent.startMcpServers();
    return {
      type: 'report',
      report: { title: 'MCP servers', blocks: await buildBlocks(agent, server || undefined, verb === 'tools') },
    };
  },
};
