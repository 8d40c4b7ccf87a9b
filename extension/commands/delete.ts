import type { Agent } from '../agent/types';
import { UserError } from '../base/errors';
import type { Report } from '../protocol/report';
import { deleteSession, listSessionFiles, readListing, type SessionListing } from '../session/store';
import { archiveSessionUsage } from '../usage/deleted-sessions';
import { createUsageError } from './arguments';
import { splitWord } from './line';
import { completeSession } from './resume';
import { findOpenAgent, formatTime } from './session-list';
import type { Command } from './types';

/** `stop` also confirms stopping a session that is running in this window. */
const CONFIRMATIONS = ['confirm', 'stop'];

/** Returns what `agent` is doing, or `undefined` if it is idle. */
function describeActivity({ activity, resumesAt }: Agent): string | undefined {
  if (activity.state === 'approval') return 'It is waiting for you in this window.';
  if (activity.state !== 'idle') return 'It is running in this window.';
  return resumesAt === undefined ? undefined : 'It is waiting in this window for a limit to reset.';
}

function buildConfirmation({ id, title, updatedAt }: SessionListing, activity: string | undefined): Report {
  const action = activity
    ? { label: 'Stop and delete', command: `/delete ${id} stop` }
    : { label: 'Delete', command: `/delete ${id} confirm` };
  const text = `${activity ?? `Last used ${formatTime(updatedAt)}.`} Its conversation, stored tool output and undo history go for good. The files in your project stay, and its spend stays in the dashboard.`;
  return {
    title: `Delete "${title}"?`,
    blocks: [
      { type: 'text', text },
      { type: 'actions', actions: [{ ...action, icon: 'trash' }] },
    ],
  };
}

export const deleteCommand: Command = {
  name: 'delete',
  description: 'Delete this session or a saved one, after you confirm',
  arguments: '[ID] [confirm|stop]',
  palette: 'Delete Session (/delete)',
  complete: completeSession,
  async run(argument, agent) {
    const keywords = argument.toLowerCase();
    const [requestedId, confirmation] = CONFIRMATIONS.includes(keywords) ? ['', keywords] : splitWord(keywords);
    if (confirmation && !CONFIRMATIONS.includes(confirmation))
      throw createUsageError(deleteCommand, 'Name one session at a time.');
    const id = requestedId || agent.log.id;
    const file = listSessionFiles().find((saved) => saved.id === id);
    if (!file) {
      const cause = requestedId ? `There is no saved session "${id}".` : 'Nothing of this session has been saved.';
      throw new UserError('session_not_found', `${cause} /resume lists the saved ones.`);
    }
    const session = { ...file, ...readListing(id) };
    const openAgent = findOpenAgent(agent, id);
    const activity = openAgent && describeActivity(openAgent);
    if (!confirmation || (activity && confirmation !== 'stop'))
      return { type: 'report', report: buildConfirmation(session, activity) };
    if (openAgent && activity) {
      openAgent.scheduleResume(false);
      // Closing waits for the turn to end, so that its usage is in the log before it is archived.
      await openAgent.close();
    }
    archiveSessionUsage(session);
    if (openAgent && !activity) await openAgent.delete();
    else deleteSession(id);
    if (id === agent.log.id) return { type: 'session', deleted: true };
    return { type: 'notice', text: `Deleted "${session.title}".` };
  },
};
