import type { Agent } from '../agent/types';
import type { ReportBlock } from '../protocol/report';
import { normalizeSearchText } from '../session/search-index';
import { describeDirectoryMismatch, listSessions, openSession } from '../session/store';
import { splitKeyword } from './line';
import { buildSessionList, formatTime } from './session-list';
import type { Command, CommandResult, Completion } from './types';

export async function completeSession(typed: string, agent: Agent): Promise<Completion[]> {
  const words = normalizeSearchText(typed).split(/\s+/);
  return listSessions(agent.services.host.workspace.folders)
    .filter(({ id, title }) => words.every((word) => normalizeSearchText(`${id} ${title}`).includes(word)))
    .map(({ id, title, updatedAt }) => ({ value: id, label: title, detail: formatTime(updatedAt) }));
}

function resumeSession(id: string, isConfirmed: boolean, agent: Agent): CommandResult {
  // Opening it here turns a missing or unreadable session into this command's error.
  const log = openSession(id, { save: false });
  const { workspace, interactive } = agent.services.host;
  const mismatch = describeDirectoryMismatch(log, workspace.folders);
  // The command line runs no tool for this command; it warns before each run instead.
  if (!mismatch || isConfirmed || !interactive || id === agent.log.id) return { type: 'session', id };
  const blocks: ReportBlock[] = [
    { type: 'text', text: mismatch },
    { type: 'actions', actions: [{ label: 'Resume here', command: `/resume ${id} confirm`, icon: 'history' }] },
  ];
  return { type: 'report', report: { title: 'Resume a session from another folder?', blocks } };
}

export const resumeCommand: Command = {
  name: 'resume',
  description: "List this folder's saved sessions, search all titles and prompts, or open one",
  arguments: '[ID|WORDS|all]',
  palette: 'Resume Session (/resume)',
  // Without its own entry, Enter after "all" would accept a session whose title contains that word.
  complete: async (typed, agent) => [
    ...(typed === 'all' ? [{ value: 'all', detail: 'Sessions of every folder' }] : []),
    ...(await completeSession(typed, agent)),
  ],
  async run(argument, agent) {
    const [keyword, rest] = splitKeyword(argument);
    if (/^\d{8}-\S+$/.test(keyword) && /^(confirm)?$/i.test(rest)) return resumeSession(keyword, Boolean(rest), agent);
    const hasScope = keyword === '--folder' || keyword === '--all' || (keyword === 'all' && !rest);
    const scope = !argument || keyword === '--folder' ? 'folder' : 'all';
    return { type: 'report', report: await buildSessionList(scope, hasScope ? rest : argument, agent) };
  },
};
