import { completeCommand } from '../../commands';
import { findResourceMentions, searchResourceMentions } from '../../commands/mcp-mentions';
import type { Query } from '../../protocol/from-panel';
import type { QueryResults } from '../../protocol/to-panel';
import { getTurnChanges } from './actions';
import { buildApprovalView } from './approval-view';
import { findMatches } from './find';
import { countChangedLines } from './line-counts';
import { MAX_LISTED_FILES } from './rows';
import type { SessionView } from './session-view';
import type { EditorServices } from './types';

const MAX_HISTORY_PROMPTS = 100;
const MAX_SUGGESTIONS = 100;

export async function handleQuery(
  query: Query,
  view: SessionView,
  editorServices: EditorServices,
): Promise<QueryResults[keyof QueryResults]> {
  switch (query.kind) {
    case 'detail':
      return view.loadStepDetail(query);
    case 'commands': {
      const completions = await completeCommand(query.line, view.agent);
      return completions.slice(0, MAX_SUGGESTIONS).map(({ line, label, detail }) => ({ text: line, label, detail }));
    }
    case 'mentions':
      return (
        await Promise.all([editorServices.searchMentions(query.typed), searchResourceMentions(query.typed, view.agent)])
      )
        .flat()
        .slice(0, MAX_SUGGESTIONS);
    case 'mentionRanges':
      return [
        ...(await editorServices.findMentionRanges(query.text)),
        ...(await findResourceMentions(query.text, view.agent)).map(({ range }) => range),
      ].sort(([a], [b]) => a - b);
    case 'find':
      return findMatches(view, query.text);
    case 'addProvider':
      return (await import('./add-provider')).addProvider(query.form, view);
    case 'lineCounts':
      return countChangedLines(view.agent.log, getTurnChanges(query, view).slice(0, MAX_LISTED_FILES));
    case 'history':
      return view.agent.log
        .getEventsByType('user')
        .slice(-MAX_HISTORY_PROMPTS)
        .map(({ typed, text }) => typed ?? text);
    case 'unmaskedApproval': {
      const [pending] = view.agent.approvals.pending;
      return pending?.id === query.approval ? buildApprovalView(pending, view.folders, undefined, true) : undefined;
    }
    case 'image': {
      const event = view.agent.log.get(query.eventId);
      const attachment = event?.type === 'user' ? event.attachments?.[query.attachment] : undefined;
      if (attachment?.type !== 'image') return undefined;
      return `data:${attachment.image.mediaType};base64,${attachment.image.data}`;
    }
    case 'source':
      return view.getMessageText(query.eventId);
  }
}
