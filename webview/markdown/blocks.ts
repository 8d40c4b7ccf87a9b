import { Lexer, type Links, type MarkedToken, type Token } from 'marked';

/**
 * Trailing blocks that are parsed again, because appended text can merge the last block into the previous one, as a
 * list item does.
 */
const OPEN_BLOCK_COUNT = 2;
/** `[text][label]`, but not `array[row][column]`. */
const REFERENCE_LINK = /(?<![\w\]])\[[^[\]\n]+\]\[([^[\]\n]+)\]/g;

function createLexer(): Lexer {
  return new Lexer({ gfm: true, breaks: true });
}

/**
 * Reuses the unchanged parts of `old` in a reparsed token, so that they keep their identity and are not rendered again.
 */
function reuseUnchangedTokens(token: MarkedToken, old: MarkedToken | undefined): Token {
  if (old?.type === token.type && old.raw === token.raw) return old;
  if (token.type === 'list' && old?.type === 'list') {
    token.items = token.items.map((item, index) => {
      const before = old.items[index];
      return before?.raw === item.raw && before.loose === item.loose ? before : item;
    });
  } else if (token.type === 'table' && old?.type === 'table' && token.raw.startsWith(old.raw)) {
    token.rows = [...old.rows.slice(0, -1), ...token.rows.slice(Math.max(0, old.rows.length - 1))];
  }
  return token;
}

/** Parses append-only Markdown. Closed blocks keep their identity, so they are neither parsed nor rendered again. */
export class IncrementalMarkdownParser {
  private closedBlocks: Token[] = [];
  private closedSource = '';
  private openBlocks: Token[] = [];
  /**
   * Inline tokens of the open blocks, by source text. Inline lexing dominates the cost, and in a long list only the
   * last item changes.
   */
  private inlines = new Map<string, Token[]>();

  /** The link definitions in the closed blocks. */
  private closedLinks: Links = {};
  /** The link definitions with which the current tokens were parsed. */
  private links: Links = {};
  /** An empty definition for each reference link seen while streaming, since the real one usually comes last. */
  private pendingLinks: Links = {};

  parseBlocks(source: string, isStreaming = false): Token[] {
    const text = source.replace(/\r\n?/g, '\n');
    if (!text.startsWith(this.closedSource)) [this.closedBlocks, this.closedSource, this.closedLinks] = [[], '', {}];

    const rest = text.slice(this.closedSource.length);
    if (!isStreaming) this.pendingLinks = {};
    else
      for (const [, label = ''] of rest.matchAll(REFERENCE_LINK)) this.pendingLinks[label.toLowerCase()] = { href: '' };
    const lexer = createLexer();
    const blockTokens = lexer.blockTokens(rest, lexer.tokens);
    const openLinks = lexer.tokens.links;
    this.updateLinks({ ...this.pendingLinks, ...openLinks, ...this.closedLinks });
    this.inlines = this.lexInlines(lexer, this.inlines);
    const tokens = blockTokens.map((token, index) =>
      reuseUnchangedTokens(token as MarkedToken, this.openBlocks[index] as MarkedToken | undefined),
    );
    this.openBlocks = tokens;
    const starts = tokens.flatMap(({ type }, index) => (type === 'space' ? [] : [index]));
    const closed = tokens.slice(0, starts.at(-OPEN_BLOCK_COUNT) ?? 0);
    const closedText = closed.map(({ raw }) => raw).join('');
    const blocks = [...this.closedBlocks, ...tokens];
    // The lexer drops or rewrites some input, such as a repeated link definition. The offset is then unknown, so no
    // block is closed.
    if (rest.startsWith(closedText)) {
      this.closedBlocks.push(...closed);
      this.closedSource += closedText;
      for (const [label, link] of Object.entries(openLinks))
        if (closedText.toLowerCase().includes(`[${label}]:`)) this.closedLinks[label] ??= link;
      this.openBlocks = tokens.slice(closed.length);
    }
    return blocks.filter(({ type }) => type !== 'space' && type !== 'def');
  }

  /** Parses again the blocks that use a label whose definition differs in `links`. */
  private updateLinks(links: Links): void {
    const labels = Object.keys({ ...this.links, ...links }).filter(
      (label) => this.links[label]?.href !== links[label]?.href || this.links[label]?.title !== links[label]?.title,
    );
    this.links = links;
    if (!labels.length) return;
    this.openBlocks = [];
    this.inlines = new Map();
    this.closedBlocks = this.closedBlocks.flatMap((block) => {
      const source = block.raw.toLowerCase();
      if (!labels.some((label) => source.includes(`[${label}]`))) return [block];
      const lexer = createLexer();
      const tokens = lexer.blockTokens(block.raw, lexer.tokens);
      this.lexInlines(lexer, new Map());
      return tokens;
    });
  }

  /** Fills in the inline tokens of the blocks that `lexer` has parsed, and returns them by source text. */
  private lexInlines(lexer: Lexer, cache: Map<string, Token[]>): Map<string, Token[]> {
    lexer.tokens.links = Object.assign(Object.create(null) as Links, this.links);
    const inlines = new Map<string, Token[]>();
    for (const { src, tokens } of lexer.inlineQueue) {
      lexer.state.inLink = lexer.state.inRawBlock = false;
      const inline = cache.get(src) ?? lexer.inlineTokens(src);
      inlines.set(src, inline);
      tokens.push(...inline);
    }
    return inlines;
  }
}

const CHUNK_LINES = 30;

/**
 * Splits `code` into chunks of 1 to 2 times `CHUNK_LINES` lines, preferably at a blank line, so that each highlights
 * quickly.
 */
export function splitCodeIntoChunks(code: string): string[] {
  const chunks: string[] = [];
  let lines = 0;
  for (const line of code.split(/(?<=\n)/)) {
    if (lines++ === 0) chunks.push('');
    chunks[chunks.length - 1] += line;
    if (lines >= (line.trim() ? 2 * CHUNK_LINES : CHUNK_LINES)) lines = 0;
  }
  return chunks;
}
