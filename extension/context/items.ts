// Converts events to messages. Changing any text here invalidates the cached prefix of every saved session.
import { isAbsolute } from 'node:path';
import type { Message, MessageBlock } from '../providers/types';
import type { FileView, Image, ReplyBlock, RetainedCall, ToolCall } from '../session/content';
import type { SessionEvent } from '../session/events';
import { quoteText } from './quote';
import type { ContextItem } from './types';

/** Providers wrap a call and its result in about 50 tokens each. */
const CALL_FRAME_CHARS = 150;
/** About 1,600 tokens, the maximum cost of an image after resizing. */
const IMAGE_CHARS = 4800;

function countBlockChars(block: ReplyBlock): number {
  if (block.type === 'call') return block.name.length + block.input.length + CALL_FRAME_CHARS;
  return block.type === 'server' ? JSON.stringify(block).length : block.text.length;
}

export function countMessageChars(message: Message): number {
  if (message.role === 'assistant') return message.blocks.reduce((sum, block) => sum + countBlockChars(block), 0);
  return (
    message.text.length + (message.images?.length ?? 0) * IMAGE_CHARS + (message.role === 'tool' ? CALL_FRAME_CHARS : 0)
  );
}

export function countChars(items: readonly ContextItem[]): number {
  return items.reduce((sum, item) => sum + item.chars, 0);
}

export function createContextItem(event: SessionEvent, kind: ContextItem['kind'], message: Message): ContextItem {
  return { event, kind, message, chars: countMessageChars(message) };
}

export function replaceMessage(item: ContextItem, message: Message): ContextItem {
  return { ...item, message, messageWithImages: undefined, chars: countMessageChars(message) };
}

export function getImages({ message }: ContextItem): Image[] {
  return (message.role !== 'assistant' && message.images) || [];
}

/** The file that a nested instruction or skill was loaded from. Undefined for any other item. */
export function getInstructionPath({ event }: ContextItem): string | undefined {
  return event.type === 'note' && event.lasting && isAbsolute(event.key) ? event.key : undefined;
}

/** Returns the file views of a result, whether or not its text was truncated or trimmed. */
export function getItemFileViews({ event, file }: ContextItem): FileView[] {
  const view = event.type === 'tool_result' ? event.file : file;
  return view ? [view, ...((event.type === 'tool_result' && event.otherFiles) || [])] : [];
}

export function getToolCalls(blocks: ReplyBlock[]): ToolCall[] {
  return blocks.filter((block) => block.type === 'call');
}

export function getReplyText(blocks: ReplyBlock[]): string {
  return blocks.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

export function createUserItem(event: SessionEvent<'user'>): ContextItem {
  const attachments = event.attachments ?? [];
  const attached = attachments.flatMap((attachment) =>
    attachment.type === 'text' ? [`Attached, ${JSON.stringify(attachment.label)}:${quoteText(attachment.text)}`] : [],
  );
  const images = attachments.flatMap((attachment) => (attachment.type === 'image' ? [attachment.image] : []));
  const text = [...attached, event.text].join('\n\n');
  return createContextItem(event, 'user', {
    role: 'user',
    text: text.trim() ? text : '(An image.)',
    ...(images.length && { images }),
  });
}

export function createResultItem(event: SessionEvent<'tool_result'>): ContextItem {
  const { callId, name, text, images, isError } = event;
  return createContextItem(event, 'result', { role: 'tool', callId, name, text, images, isError });
}

/** Creates a placeholder for a result that is missing from a damaged log. */
export function createLostResultItem(reply: SessionEvent, call: ToolCall): ContextItem {
  return createContextItem(reply, 'result', {
    role: 'tool',
    callId: call.id,
    name: call.name,
    text: 'The result of this call was lost.',
    isError: true,
  });
}

export function createSummaryItem(event: SessionEvent<'summary'>, text: string): ContextItem {
  return createContextItem(event, 'summary', {
    role: 'user',
    text: `${event.before}${quoteText(text)}\n\n${event.after}`,
  });
}

export function countRetainedCallChars(calls: RetainedCall[]): number {
  return calls.reduce(
    (sum, { name, input, text }) => sum + name.length + input.length + text.length + 2 * CALL_FRAME_CHARS,
    0,
  );
}

/** Converts the working set of `event` to one reply with all of its calls, followed by their results. */
export function createWorkingSetItems(event: SessionEvent<'fold'>): ContextItem[] {
  const { workingSet = [], through } = event;
  if (!workingSet.length) return [];
  // Nine alphanumeric characters is the strictest format that a provider requires of a call id.
  const getCallId = (index: number): string =>
    `w${through.toString(36).padStart(5, '0')}${index.toString(36).padStart(3, '0')}`;
  const blocks = workingSet.map(({ name, input }, index): ToolCall => ({
    type: 'call',
    id: getCallId(index),
    name,
    input,
  }));
  return [
    createContextItem(event, 'working-set', { role: 'assistant', blocks }),
    ...workingSet.map(({ name, text, isError, file }, index) => ({
      ...createContextItem(event, 'working-set', { role: 'tool', callId: getCallId(index), name, text, isError }),
      file,
    })),
  ];
}

/** Reduces a folded message to its images. */
export function createImagesItem(item: ContextItem): ContextItem {
  return replaceMessage(item, {
    role: 'user',
    text: `The images of message m${item.event.id}.`,
    images: getImages(item),
  });
}

/** Removes the images of `item` if `textOnly` is true, and restores them otherwise. */
export function adaptImagesForModel(item: ContextItem, { textOnly }: { textOnly?: boolean } = {}): ContextItem {
  if (!textOnly) return item.messageWithImages ? replaceMessage(item, item.messageWithImages) : item;
  if (item.message.role === 'assistant' || !item.message.images?.length) return item;
  const { images, ...rest } = item.message;
  const text = `${rest.text}\n[Images left out, as this model cannot read them: ${images.length}.]`;
  return { ...replaceMessage(item, { ...rest, text }), messageWithImages: item.message };
}

/** Removes thinking and provider-specific data from a reply, so that any model accepts it after any history. */
export function toPortableReply(item: ContextItem): ContextItem[] {
  if (item.message.role !== 'assistant') return [item];
  if (item.message.blocks.every((block) => (block.type === 'text' || block.type === 'call') && !block.native))
    return [item];
  const blocks = item.message.blocks.flatMap((block): MessageBlock[] => {
    if (block.type === 'call') return [{ type: 'call', id: block.id, name: block.name, input: block.input }];
    if (block.type !== 'text' || !block.text.trim()) return [];
    // OpenAI's models perform worse without `phase`, which does not depend on the history. Other adapters ignore it.
    const { phase = block.phase } = (block.native ?? {}) as Pick<MessageBlock, 'phase'>;
    return [{ type: 'text', text: block.text, ...(phase && { phase }) }];
  });
  return blocks.length ? [replaceMessage(item, { role: 'assistant', blocks })] : [];
}

/** Returns the original reply if `model` wrote it, and its portable form otherwise. */
export function adaptReplyForModel(item: ContextItem, model: string): ContextItem[] {
  const { event, kind } = item;
  if (kind !== 'reply' || event.type !== 'reply' || event.model !== model) return toPortableReply(item);
  return [replaceMessage(item, { role: 'assistant', blocks: event.blocks })];
}
