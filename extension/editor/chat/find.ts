import type { MarkedToken, Token } from 'marked';
import { logError } from '../../base/logger';
import type { Match } from '../../protocol/to-panel';
import { type Entry, type StepEntry, getSourceText } from './entries';
import type { SessionView } from './session-view';

/** Only the newest matches are returned. */
const MAX_MATCHES = 1000;
const INLINE_MARKUP = /[*_~`\\]/g;

interface Passage {
  location: Omit<Match, 'nth'>;
  text: string;
  isMarkdown: boolean;
}

/** Returns the text that the panel renders for `tokens`. */
function getRenderedText(tokens: Token[]): string {
  return (tokens as MarkedToken[])
    .map((token) => {
      if (token.type === 'list') return getRenderedText(token.items);
      if (token.type === 'table')
        return [token.header, ...token.rows]
          .flatMap((row) => row.map((cell) => getRenderedText(cell.tokens)))
          .join('\n');
      const text =
        'tokens' in token && token.tokens ? getRenderedText(token.tokens) : 'text' in token ? token.text : '\n';
      return ['list_item', 'paragraph', 'heading', 'code'].includes(token.type) ? `${text}\n` : text;
    })
    .join('');
}

function getStepText(step: StepEntry): string {
  if (step.kind !== 'call') return step.kind === 'thinking' ? step.text : step.label;
  // The arguments are JSON, and are displayed unescaped.
  return `${step.call.input.replace(/\\(["\\])/g, '$1')}\n${step.result?.text ?? step.output}`;
}

function getEntryText(entry: Entry): string {
  if (entry.kind === 'ending') return entry.event.message?.replaceAll('`', '') ?? '';
  if (entry.kind === 'choice') return entry.event.type === 'pin' ? entry.event.text : '';
  return getSourceText(entry) ?? '';
}

/** Yields the searchable texts of `entries`, newest first. A delegation yields its sub-agent's rows. */
function* listPassages(entries: Entry[], view: SessionView): Generator<Passage> {
  for (let index = entries.length - 1; index >= 0; index--) {
    const entry = entries[index] as Entry;
    if (entry.kind !== 'work') {
      const isMarkdown = entry.kind === 'reply' || entry.kind === 'compaction';
      yield { location: { index }, text: getEntryText(entry), isMarkdown };
      continue;
    }
    for (const step of entry.steps.toReversed()) {
      const location = { index, step: step.key };
      const subEntries = step.kind === 'call' && step.agent && readSubAgentEntries(step.agent.name, view);
      if (!subEntries) yield { location, text: getStepText(step), isMarkdown: step.kind === 'thinking' };
      else
        for (const passage of listPassages(subEntries, view))
          yield { ...passage, location: { ...location, inner: passage.location } };
    }
  }
}

/** A missing sub-agent log must not prevent searching the rest of the session. */
function readSubAgentEntries(name: string, view: SessionView): Entry[] | undefined {
  try {
    return view.subAgents.getTranscript(name).entries;
  } catch (error) {
    logError('Reading a sub-agent log failed', error);
    return undefined;
  }
}

/** Returns each case-insensitive occurrence of `searchText` in the displayed text, oldest first. */
export async function findMatches(view: SessionView, searchText: string): Promise<Match[]> {
  const { lexer } = await import('marked');
  const needle = searchText.toLowerCase();
  const words = needle.replace(INLINE_MARKUP, '').match(/[\p{L}\p{N}]+/gu) ?? [];
  /** Parsing is slow, so it is skipped for Markdown that lacks one of `words`. */
  const renderMarkdown = (source: string): string => {
    const plainText = source.replace(INLINE_MARKUP, '').toLowerCase();
    if (!words.every((word) => plainText.includes(word))) return '';
    try {
      return getRenderedText(lexer(source, { gfm: true, breaks: true }));
    } catch {
      // The panel also shows the source if deep nesting overflows the parser's stack.
      return source;
    }
  };
  const matches: Match[] = [];
  for (const { location, text, isMarkdown } of listPassages(view.transcript.entries, view)) {
    const count = (isMarkdown ? renderMarkdown(text) : text).toLowerCase().split(needle, MAX_MATCHES + 1).length - 1;
    for (let nth = count - 1; nth >= 0; nth--) matches.push({ ...location, nth });
    if (matches.length >= MAX_MATCHES) break;
  }
  return matches.slice(0, MAX_MATCHES).reverse();
}
