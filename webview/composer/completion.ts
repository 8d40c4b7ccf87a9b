import type { Query } from '../../extension/protocol/from-panel';
import type { Suggestion } from '../../extension/protocol/to-panel';

/** Maximum length of the text before the caret that is examined for completion. */
const MAX_COMPLETION_CHARS = 500;

export interface CompletionTarget {
  query: Extract<Query, { kind: 'commands' | 'mentions' }>;
  /** The text that a suggestion replaces. `start` is its offset. */
  typed: string;
  start: number;
}

/** Returns the mention or command line that ends at `caret`. */
export function findCompletionTarget(text: string, caret: number): CompletionTarget | undefined {
  const before = text.slice(Math.max(0, caret - MAX_COMPLETION_CHARS), caret);
  const [typed, name = ''] = /(?<![^\s(,;[])@("[^"\n]*|(?:(?![,;]@)[^\s"])*)$/.exec(before) ?? [];
  if (typed) return { query: { kind: 'mentions', typed: name.replace('"', '') }, typed, start: caret - typed.length };
  const isCommand = before === text && /^\/.*$/.test(text);
  return isCommand ? { query: { kind: 'commands', line: text }, typed: text, start: 0 } : undefined;
}

export function applySuggestion(
  text: string,
  target: CompletionTarget,
  { text: replacement }: Suggestion,
): [string, caret: number] {
  const before = text.slice(0, target.start);
  const rest = text.slice(target.start + target.typed.length);
  const after = target.typed.startsWith('@"') ? rest.replace(/^"/, '') : rest;
  // The caret stays within a directory's path, before any closing quote, so that completion continues.
  if (target.query.kind === 'mentions' && /\/"?$/.test(replacement))
    return [before + replacement + after, before.length + replacement.lastIndexOf('/') + 1];
  const head = before + replacement + (/[\s/]$/.test(replacement) ? '' : ' ');
  return [head + after.replace(/^ /, ''), head.length];
}

/**
 * Returns the index of the suggestion that is highlighted, and that Enter accepts, before any arrow key is pressed.
 * There is none, and Enter sends, if the text equals a suggestion or no character of an argument has been typed.
 */
export function getDefaultSuggestionIndex(
  { query, typed }: CompletionTarget,
  suggestions: Suggestion[],
): number | undefined {
  const normalize = (text: string): string => text.trim().replaceAll('"', '').toLowerCase();
  if (suggestions.some(({ text }) => normalize(text) === normalize(typed))) return undefined;
  return query.kind === 'commands' && typed.endsWith(' ') ? undefined : 0;
}
