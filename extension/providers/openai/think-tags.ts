export type ThinkTags = readonly [opening: string, closing: string];

const STANDARD_TAGS: ThinkTags = ['<think>', '</think>'];
/** Reasoning delimiters that reach `content` when the server has no reasoning parser for the model. */
const DELIMITERS: ThinkTags[] = [
  STANDARD_TAGS,
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'],
  ['<seed:think>', '</seed:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
];

/**
 * Splits streamed content into thinking and text, wherever the chunk boundaries fall. Only a tag that starts the
 * content opens thinking, so a reply that quotes such a tag is unchanged.
 */
export class ThinkTagSplitter {
  /** The tags that enclosed the thinking, once the opening one has been read. */
  tags: ThinkTags | undefined;
  private state: 'start' | 'thinking' | 'after-thinking' | 'text' = 'start';
  /** Content that may be the beginning of a tag. */
  private pending = '';

  constructor(private readonly emit: (channel: 'text' | 'thinking', text: string) => void) {}

  write(chunk: string): void {
    this.pending += chunk;
    if (this.state === 'start') this.readOpeningTag();
    if (this.state === 'thinking') this.readThinking();
    if (this.state === 'after-thinking') {
      this.pending = this.pending.trimStart();
      if (this.pending) this.state = 'text';
    }
    if (this.state === 'text') this.flush();
  }

  /** Emits the pending content, at the end of the stream. */
  flush(): void {
    if (this.pending) this.emit(this.state === 'thinking' ? 'thinking' : 'text', this.pending);
    this.pending = '';
  }

  private readOpeningTag(): void {
    const content = this.pending.trimStart();
    const delimiter = DELIMITERS.find(([openingTag]) => content.startsWith(openingTag));
    if (delimiter) {
      this.state = 'thinking';
      this.tags = delimiter;
      this.pending = content.slice(delimiter[0].length);
    } else if (!DELIMITERS.some(([openingTag]) => openingTag.startsWith(content))) this.state = 'text';
  }

  private readThinking(): void {
    const { pending } = this;
    const [, closingTag] = this.tags!;
    const tagIndex = pending.indexOf(closingTag);
    let endIndex = tagIndex >= 0 ? tagIndex : Math.max(0, pending.length - closingTag.length);
    if (tagIndex < 0) while (!closingTag.startsWith(pending.slice(endIndex))) endIndex++;
    if (endIndex > 0) this.emit('thinking', pending.slice(0, endIndex));
    this.pending = pending.slice(tagIndex < 0 ? endIndex : endIndex + closingTag.length);
    if (tagIndex >= 0) this.state = 'after-thinking';
  }
}

/**
 * Splits complete `content` at a `</think>` line that has no opening tag. Some chat templates put `<think>` in the
 * prompt, so the thinking cannot be recognized while it streams.
 */
export function splitAtUnopenedTag(content: string): { thinking: string; text: string; tags: ThinkTags } | undefined {
  const match = /^<\/think>$/m.exec(content);
  if (!match) return undefined;
  const thinking = content.slice(0, match.index);
  const isInCodeBlock = thinking.split('```').length % 2 === 0;
  if (isInCodeBlock || thinking.includes(STANDARD_TAGS[0])) return undefined;
  return { thinking, text: content.slice(match.index + match[0].length).trimStart(), tags: STANDARD_TAGS };
}
