import type { Agent } from '../agent/types';
import { getReplyText } from '../context/items';
import { UsageError } from '../base/errors';
import { truncateToLine } from '../base/text';
import { createUsageError, createWordCompleter, parseEventId } from './arguments';
import { splitKeyword } from './line';
import type { Command, CommandResult } from './types';

const MAX_LABEL_CHARS = 200;
/** An incomplete or mistyped subcommand, as opposed to a note that starts with the same word. */
const MALFORMED_SUBCOMMAND = /^(?:remove|message|delete|unpin|rm|clear)(?:[\s,.#m\d-]|all|and|id)*$/i;

function listPins(agent: Agent): CommandResult {
  const { pins } = agent.getBranchSnapshot();
  if (!pins.length)
    return { type: 'notice', text: 'Nothing is pinned. /pin NOTE keeps a note through every compaction.' };
  const rows = pins.map(({ id, text }) => ({
    id: `#${id}`,
    label: truncateToLine(text, MAX_LABEL_CHARS),
    icon: 'pinned',
    actions: [{ label: 'Remove', command: `/pin remove ${id}`, icon: 'close' }],
  }));
  return { type: 'report', report: { title: 'Pins', blocks: [{ type: 'rows', rows }] } };
}

function getMessageText({ log }: Agent, id: number): string {
  const event = log.get(id);
  const text = event?.type === 'user' ? event.text : getReplyText(event?.type === 'reply' ? event.blocks : []);
  if (!text.trim()) throw new UsageError('That is not a message with text. /tree lists your messages.');
  return text;
}

function addPin(agent: Agent, text: string, source?: number): CommandResult {
  if (agent.getBranchSnapshot().pins.some((pin) => pin.text === text))
    return { type: 'notice', text: 'That is already pinned.' };
  agent.pin(text, source);
  return { type: 'logged', text: `Pinned: ${truncateToLine(text, MAX_LABEL_CHARS)}` };
}

function removePin(agent: Agent, id: number): CommandResult {
  const pin = agent.getBranchSnapshot().pins.find((candidate) => candidate.id === id || candidate.source === id);
  if (!pin) throw new UsageError('There is no such pin. /pin lists them.');
  agent.unpin(pin.id);
  return { type: 'notice', text: `Unpinned: ${truncateToLine(pin.text, MAX_LABEL_CHARS)}` };
}

export const pinCommand: Command = {
  name: 'pin',
  description: 'Keep a note or a message through every compaction; alone, list the pins',
  arguments: '[NOTE|message ID|remove ID]',
  palette: 'Show Pins (/pin)',
  async complete(typed, agent) {
    // Anything else may be the start of a note, which Enter must not replace.
    if (splitKeyword(typed)[0] !== 'remove') return [];
    const pins = agent
      .getBranchSnapshot()
      .pins.map(({ id, text }) => [`remove ${id}`, truncateToLine(text, MAX_LABEL_CHARS)]);
    return createWordCompleter(Object.fromEntries(pins))(typed, agent);
  },
  async run(argument, agent) {
    if (!argument || argument.toLowerCase() === 'list') return listPins(agent);
    const [verb, rest] = splitKeyword(argument);
    const id = parseEventId(rest);
    if (id !== undefined && verb === 'message') return addPin(agent, getMessageText(agent, id), id);
    if (id !== undefined && verb === 'remove') return removePin(agent, id);
    if (MALFORMED_SUBCOMMAND.test(argument))
      throw createUsageError(pinCommand, '"remove" takes one ID from /pin, and "message" one from /tree.');
    return addPin(agent, argument);
  },
};
