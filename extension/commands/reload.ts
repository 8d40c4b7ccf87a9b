import { formatPlural } from '../protocol/format';
import type { ReportBlock } from '../protocol/report';
import { expectNoArgument } from './arguments';
import type { Command } from './types';

export const reloadCommand: Command = {
  name: 'reload',
  description: 'Read instruction files, skills and MCP servers again',
  palette: 'Reload Instructions, Skills and MCP Servers (/reload)',
  async run(argument, agent) {
    expectNoArgument(reloadCommand, argument);
    await agent.reload();
    const text = 'If anything changed, the next request cannot use the prompt cache.';
    const rows = agent.services.mcp.getStatus().map(({ name, state, tools, error }) => ({
      label: name,
      value: state === 'ready' ? formatPlural(tools, 'tool') : state,
      detail: error,
    }));
    const blocks: ReportBlock[] = [{ type: 'text', text, muted: true }];
    if (rows.length) blocks.unshift({ type: 'rows', heading: 'MCP servers', rows });
    return { type: 'report', report: { title: 'Reloaded instructions, skills and MCP servers', blocks } };
  },
};
