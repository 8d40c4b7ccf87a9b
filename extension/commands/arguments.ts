// Argument parsing and completion shared by the commands.
import type { Agent } from '../agent/types';
import { UsageError, UserError } from '../base/errors';
import type { Command, Completion } from './types';

export function createUsageError(command: Command, problem: string): UsageError {
  return new UsageError(`${problem} Usage: /${command.name} ${command.arguments ?? ''}`.trimEnd());
}

export function expectNoArgument(command: Command, argument: string): void {
  if (argument) throw createUsageError(command, `/${command.name} takes no argument.`);
}

export function expectIdle(agent: Agent): void {
  if (agent.activity.state !== 'idle')
    throw new UserError('session_busy', 'Longwick is still working. Wait, or stop it first.');
}

/** `12`, `#12` as lists show it, or the handle `m12`. */
export function parseEventId(text: string): number | undefined {
  return /^[#m]?\d+$/i.test(text) ? Number(text.replace(/^\D/, '')) : undefined;
}

/** Returns the `choices` that contain `typed`, prefix matches first. */
export function filterCompletions<Choice extends Completion>(typed: string, choices: Choice[]): Choice[] {
  const query = typed.toLowerCase();
  const begins = (choice: Choice): number => Number(choice.value.toLowerCase().startsWith(query));
  return choices
    .filter(({ value, label = '' }) => `${value}\n${label}`.toLowerCase().includes(query))
    .sort((a, b) => begins(b) - begins(a));
}

/** Creates a completer from a map of words to descriptions. */
export function createWordCompleter(words: Record<string, string>): NonNullable<Command['complete']> {
  const choices = Object.entries(words).map(([value, detail]) => ({ value, detail }));
  return async (typed) => filterCompletions(typed, choices);
}
