import { existsSync } from 'node:fs';
import { loadPromptCommands } from '../instructions';
import type { Agent } from '../agent/types';
import { formatSuggestion } from '../base/suggestions';
import { UsageError, UserError } from '../base/errors';
import { hooksCommand } from './hooks';
import { approvalsCommand } from './approvals';
import { filterCompletions } from './arguments';
import { autocompactCommand } from './autocompact';
import { compactCommand } from './compact';
import { configCommand } from './config';
import { contextCommand } from './context';
import { costCommand } from './cost';
import { deleteCommand } from './delete';
import { diffCommand } from './diff';
import { doctorCommand } from './doctor';
import { exportCommand } from './export';
import { foldCommand } from './fold';
import { filterAvailableCommands, buildCommandList, createHelpCommand } from './help';
import { splitWord } from './line';
import { jobsCommand } from './jobs';
import { loginCommand } from './login';
import { mcpCommand } from './mcp';
import { modelCommand } from './model';
import { newCommand } from './new';
import { pinCommand } from './pin';
import { planCommand } from './plan';
import { reloadCommand } from './reload';
import { renameCommand } from './rename';
import { resumeCommand } from './resume';
import { statusCommand } from './status';
import { treeCommand } from './tree';
import type { Command, CommandResult } from './types';
import { redoCommand, undoCommand } from './undo';
import { usageCommand } from './usage';
import { initCommand, reviewCommand } from './prompts';
import { createInstructionReader } from '../tools/instruction-reader';
import { createTemplateHost } from '../tools/template-host';

export { isSlashCommand } from './line';

/** Typing narrows the list, so more are of no use. */
const MAX_COMPLETIONS = 200;

/** The one table behind the panel, the palette, the command line and the reference page. */
export const builtInCommands: Command[] = [
  compactCommand,
  foldCommand,
  autocompactCommand,
  statusCommand,
  contextCommand,
  costCommand,
  usageCommand,
  treeCommand,
  pinCommand,
  undoCommand,
  redoCommand,
  diffCommand,
  jobsCommand,
  planCommand,
  approvalsCommand,
  hooksCommand,
  modelCommand,
  loginCommand,
  newCommand,
  resumeCommand,
  renameCommand,
  deleteCommand,
  exportCommand,
  configCommand,
  reloadCommand,
  mcpCommand,
  doctorCommand,
  initCommand,
  reviewCommand,
  createHelpCommand(() => builtInCommands),
];

/** Other agents' command names and their equivalents. A skill or custom command of such a name takes precedence. */
const ALIASES = new Map(
  Object.entries({
    clear: 'new',
    reset: 'new',
    continue: 'resume',
    effort: 'model',
    permissions: 'approvals',
    rewind: 'tree',
    settings: 'config',
    agents: 'status',
    skills: 'status',
    memory: 'status',
  }),
);

const findByName = (commands: Command[], name: string): Command | undefined =>
  commands.find((command) => command.name.toLowerCase() === name.toLowerCase());

const findByAlias = (name: string): Command | undefined =>
  findByName(builtInCommands, ALIASES.get(name.toLowerCase()) ?? '');

/** Loads skills, custom commands and MCP prompts as commands. */
async function loadAddedCommands(agent: Agent): Promise<Command[]> {
  const builtInNames = builtInCommands.filter(({ isOverridable }) => !isOverridable).map(({ name }) => name);
  const reader = await createInstructionReader(agent.workspace);
  const host = createTemplateHost(agent, (work) => agent.runWithToolContext(work));
  return (await loadPromptCommands(reader, agent.services.mcp, builtInNames)).map((added) => ({
    name: added.name,
    description: added.description,
    arguments: added.arguments,
    run: async (argument) => ({ type: 'prompt', prompt: await added.expand(argument, host) }),
  }));
}

async function loadAllCommands(agent: Agent): Promise<Command[]> {
  const [builtIn, added] = await Promise.all([
    filterAvailableCommands(builtInCommands, agent),
    loadAddedCommands(agent),
  ]);
  return [...builtIn.filter(({ name }) => !findByName(added, name)), ...added];
}

/** Starts the MCP servers if `name` may be `SERVER:PROMPT`, since they otherwise start with the first turn. */
async function findPromptCommand(name: string, agent: Agent): Promise<Command | undefined> {
  const found = findByName(await loadAddedCommands(agent), name);
  if (found || !name.includes(':')) return found;
  const { mcp } = agent.services;
  await mcp.loadConfiguration();
  if (!mcp.getStatus().length) return undefined;
  await agent.startMcpServers();
  const server = mcp.getStatus().find((each) => each.error && name.startsWith(`${each.name}:`));
  if (server) throw new UserError('mcp_unavailable', `The MCP server "${server.name}" is not in use: ${server.error}`);
  return findByName(await loadAddedCommands(agent), name);
}

export async function runCommand(line: string, agent: Agent): Promise<CommandResult> {
  const [name, argument] = splitWord(line.trim().slice(1));
  if (!name) return { type: 'report', report: buildCommandList('All commands', await loadAllCommands(agent)) };

  await agent.services.redactor.refreshKeys();
  const builtIn = findByName(builtInCommands, name);
  const added = builtIn && !builtIn.isOverridable ? undefined : await findPromptCommand(name, agent);
  const command = added ?? builtIn ?? findByAlias(name);
  if (command) return command.run(argument, agent);
  // A prompt that starts with a top-level path, such as "/tmp is full".
  if (argument && existsSync(`/${name}`)) return { type: 'prompt', prompt: { text: line } };
  const names = (await loadAllCommands(agent)).map((known) => `/${known.name}`);
  throw new UsageError(
    `There is no command /${name}.${formatSuggestion(name, names)} A slash alone lists them all; to send this as a message, put the first word in quotes.`,
  );
}

export async function completeCommand(
  line: string,
  agent: Agent,
): Promise<{ line: string; label: string; detail?: string }[]> {
  const typed = line.trimStart().slice(1);
  const [name, argument] = splitWord(typed);
  if (name === typed) {
    const commands = await loadAllCommands(agent);
    // Without this, Enter on a complete alias would select some other command that resembles it.
    const aliased = findByName(commands, name) ? undefined : findByAlias(name);
    if (aliased) return [{ line: `/${name}`, label: `/${name}`, detail: `Same as /${aliased.name}` }];
    const choices = commands.map((command) => ({ value: command.name, command }));
    return filterCompletions(name, choices)
      .slice(0, MAX_COMPLETIONS)
      .map(({ command }) => ({
        line: `/${command.name}${command.arguments ? ' ' : ''}`,
        label: `/${command.name} ${command.arguments ?? ''}`.trimEnd(),
        detail: command.description,
      }));
  }
  const choices = (await findByName(builtInCommands, name)?.complete?.(argument, agent)) ?? [];
  return choices
    .slice(0, MAX_COMPLETIONS)
    .map(({ value, label = value, detail }) => ({ line: `/${name} ${value}`, label, detail }));
}
