import type { Agent } from '../agent/types';
import type { Report } from '../protocol/report';
import type { Command } from './types';

export async function filterAvailableCommands(commands: Command[], agent: Agent): Promise<Command[]> {
  const shown = await Promise.all(commands.map((command) => command.available?.(agent) ?? true));
  return commands.filter((_, index) => shown[index]);
}

export function buildCommandList(title: string, commands: Command[]): Report {
  const rows = commands.map((command) => ({
    label: `/${command.name} ${command.arguments ?? ''}`.trimEnd(),
    detail: command.description,
  }));
  return { title, blocks: [{ type: 'rows', rows }] };
}

export function createHelpCommand(table: () => Command[]): Command {
  return {
    name: 'help',
    description: 'List the built-in commands',
    palette: 'Help (/help)',
    async run(_, agent) {
      const report = buildCommandList('Commands', await filterAvailableCommands(table(), agent));
      const text = 'A slash alone also lists skills, custom commands and MCP prompts.';
      report.blocks.push({ type: 'text', text, muted: true });
      return { type: 'report', report };
    },
  };
}
