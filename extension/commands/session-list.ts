// The report of `/resume`: saved sessions, filtered by title and prompts, with their state.
import type { Agent } from '../agent/types';
import { sliceText, truncateToLine } from '../base/text';
import { formatPlural } from '../protocol/format';
import type { Report, ReportBlock, ReportRow } from '../protocol/report';
import { maskSecrets } from '../protocol/secrets';
import { type IndexedSession, indexSessions, normalizeSearchText, prefetchIndexes } from '../session/search-index';
import { hasSessionsOutside, isSessionLocked, listSessionFiles } from '../session/store';

/** Older sessions are reached by searching. */
const MAX_ROWS = 50;
const EXCERPT_CHARS = 90;
const EXCERPT_PREFIX_CHARS = 25;
/** Text this far around a match is masked before it is cut, so that a truncated secret is still recognised. */
const MASK_MARGIN_CHARS = 6000;

export type SessionScope = 'folder' | 'all';

/** Shared, because `toLocaleString` with options creates a formatter on every call. */
let timeFormat: Intl.DateTimeFormat | undefined;

export function formatTime(at: number): string {
  timeFormat ??= new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return timeFormat.format(at);
}

/** Returns the agent that has session `id` open in this process. */
export function findOpenAgent({ services }: Agent, id: string): Agent | undefined {
  return [...services.openAgents].find(({ log }) => log.id === id);
}

function getSessionState({ id, ending }: IndexedSession, agent: Agent): { text?: string; icon: string } {
  const openAgent = findOpenAgent(agent, id);
  const state = openAgent?.activity.state ?? 'idle';
  if (state === 'approval') return { text: 'Waiting for you', icon: 'bell-dot' };
  if (state !== 'idle') return { text: 'Running', icon: 'loading' };
  if (openAgent?.resumesAt !== undefined) return { text: 'Waiting for a limit to reset', icon: 'watch' };
  if (ending === 'open' && isSessionLocked(id)) return { text: 'Running in another window', icon: 'window' };
  if (ending === 'open' || ending === 'interrupted') return { text: 'Interrupted', icon: 'warning' };
  if (ending === 'error') return { text: 'Failed', icon: 'error' };
  return ending && ending !== 'end_turn' ? { text: 'Stopped', icon: 'stop-circle' } : { icon: 'comment' };
}

/** Returns the prompt text around the first of `words` that the title lacks. */
function buildExcerpt({ title, prompts }: IndexedSession, words: string[]): string | undefined {
  const word = words.find((candidate) => !normalizeSearchText(title).includes(candidate));
  const prompt = word && prompts.find((text) => normalizeSearchText(text).includes(word));
  if (!prompt) return undefined;
  const matchIndex = normalizeSearchText(prompt).indexOf(word);
  const masked = maskSecrets(
    prompt.normalize('NFC').slice(Math.max(0, matchIndex - MASK_MARGIN_CHARS), matchIndex + MASK_MARGIN_CHARS),
  );
  const start = Math.max(0, normalizeSearchText(masked).indexOf(word) - EXCERPT_PREFIX_CHARS);
  return `"${start ? '…' : ''}${truncateToLine(sliceText(masked, start), EXCERPT_CHARS)}"`;
}

function buildSessionRow(session: IndexedSession, words: string[], agent: Agent): ReportRow {
  const { id, title, folders, updatedAt } = session;
  const { text, icon } = getSessionState(session, agent);
  const otherDirectory = folders[0] !== agent.services.host.workspace.folders[0] && folders[0];
  const summary = [text, formatTime(updatedAt), otherDirectory].filter(Boolean).join(' · ');
  return {
    label: title,
    icon,
    detail: [summary, buildExcerpt(session, words)].filter(Boolean).join('\n'),
    current: id === agent.log.id,
    actions: [
      { label: 'Resume', command: `/resume ${id}`, icon: 'history', primary: true },
      { label: 'Delete', command: `/delete ${id}`, icon: 'trash' },
    ],
  };
}

/** Lists the sessions whose title and prompts contain every word of `query`: title matches first, then newest first. */
export async function buildSessionList(scope: SessionScope, query: string, agent: Agent): Promise<Report> {
  const words = normalizeSearchText(query).split(/\s+/).filter(Boolean);
  const files = listSessionFiles(scope === 'folder' ? agent.services.host.workspace.folders : undefined);
  const titleMatches: IndexedSession[] = [];
  const promptMatches: IndexedSession[] = [];
  let unreadCount = files.length;
  const persist = Boolean(agent.log.file);
  await indexSessions(files, persist, (session) => {
    unreadCount--;
    if (!session.isEmpty && words.every((word) => session.searchText.includes(word))) {
      const title = normalizeSearchText(session.title);
      (words.every((word) => title.includes(word)) ? titleMatches : promptMatches).push(session);
    }
    return words.length > 0 || titleMatches.length < MAX_ROWS;
  });
  // The panel's list has a filter, whose first search would otherwise read every remaining transcript.
  if (unreadCount && agent.services.host.interactive) prefetchIndexes(files.slice(-unreadCount), persist);

  const matches = [...titleMatches, ...promptMatches];
  const rows = matches.slice(0, MAX_ROWS).map((session) => buildSessionRow(session, words, agent));
  const emptyText = words.length ? 'No title or prompt has all of these words.' : 'There are none.';
  const blocks: ReportBlock[] = [rows.length ? { type: 'rows', rows } : { type: 'text', text: emptyText }];
  const omittedCount = matches.length - rows.length + unreadCount;
  if (omittedCount) {
    const text = `And ${formatPlural(omittedCount, 'other session')}. /resume WORDS searches titles and prompts.`;
    blocks.push({ type: 'text', text, muted: true });
  }
  if (scope === 'folder' && hasSessionsOutside(agent.services.host.workspace.folders)) {
    const command = query ? `/resume --all ${query}` : '/resume all';
    blocks.push({ type: 'actions', actions: [{ label: 'All folders', command }] });
  }
  return {
    title: scope === 'folder' ? 'Sessions in this folder' : 'All sessions',
    blocks,
    isPersistent: true,
    filter: { label: 'Search titles and prompts', command: `/resume --${scope}`, text: query },
  };
}
