import type { ToolCall } from '../session/content';
import type { SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';

/** An item on the current branch that has a handle. */
export interface HistoryEntry {
  handle: string;
  /** A fixed description, such as `shell result` or `user message`. */
  label: string;
  /** The event whose text holds it. */
  event: SessionEvent;
  /** The text in the log. A result that has a stored file has more there. */
  text(): string;
}

/** Formats one argument per line with strings unescaped, so that a written file can be read back by line number. */
function formatArguments({ input }: ToolCall): string {
  try {
    return Object.entries(JSON.parse(input) as object)
      .map(([name, value]) => {
        const text = typeof value === 'string' ? value : JSON.stringify(value);
        return `${name}:${text.includes('\n') ? '\n' : ' '}${text}`;
      })
      .join('\n');
  } catch {
    return input;
  }
}

function createMessageEntry(
  event: SessionEvent,
  summaryEdits: Map<number, string>,
): Omit<HistoryEntry, 'handle' | 'event'> | undefined {
  switch (event.type) {
    case 'user':
      return {
        label: 'user message',
        text: () =>
          [
            event.text,
            ...(event.attachments ?? []).map(
              (item) => `[Attached: ${item.label}]${item.type === 'text' ? `\n${item.text}` : ''}`,
            ),
          ].join('\n'),
      };
    case 'reply':
      return {
        label: 'your reply',
        text: () => event.blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n'),
      };
    case 'summary':
      return {
        label: 'summary',
        text: () => [event.before, summaryEdits.get(event.id) ?? event.text, event.after].filter(Boolean).join('\n'),
      };
    case 'note':
      return { label: 'note', text: () => event.text };
    default:
      return undefined;
  }
}

/** Oldest first. */
export function listHistoryEntries(log: SessionLog): HistoryEntry[] {
  const entries: HistoryEntry[] = [];
  const summaryEdits = new Map<number, string>();
  let reply: SessionEvent<'reply'> | undefined;
  let pendingCalls: ToolCall[] = [];
  for (const event of log.branch) {
    const message = createMessageEntry(event, summaryEdits);
    if (message) entries.push({ handle: `m${event.id}`, event, ...message });
    if (event.type === 'summary_edit') summaryEdits.set(event.target, event.text);
    if (event.type === 'reply') {
      reply = event;
      pendingCalls = event.blocks.filter((block) => block.type === 'call');
    }
    if (event.type !== 'tool_result') continue;

    const call = pendingCalls.find(({ id }) => id === event.callId);
    if (reply && call) {
      pendingCalls = pendingCalls.filter((other) => other !== call);
      const handle = `c${event.handle.slice(1)}`;
      entries.push({ handle, label: `${event.name} arguments`, event: reply, text: () => formatArguments(call) });
    }
    entries.push({ handle: event.handle, label: `${event.name} result`, event, text: () => event.text });
  }
  return entries;
}
