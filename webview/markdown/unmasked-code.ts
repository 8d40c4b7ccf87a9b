// Displayed code has its secrets masked, so Copy and Insert fetch the unmasked source.
import { type Token, type Tokens, walkTokens } from 'marked';
import { createContext } from 'svelte';
import { IncrementalMarkdownParser } from './blocks';

/** Returns a function that fetches the unmasked code of `block`, or `undefined` if it is unavailable. */
type CodeSource = (block: Tokens.Code) => (() => Promise<string | undefined>) | undefined;

export const [getCodeSource, setCodeSource] = createContext<CodeSource>();

function collectCodeBlocks(blocks: Token[]): Tokens.Code[] {
  const found: Tokens.Code[] = [];
  void walkTokens(blocks, (token) => void (token.type === 'code' && found.push(token as Tokens.Code)));
  return found;
}

/** Returns the code block of `source` that has the same index as `block` has among the displayed blocks. */
export function findUnmaskedCode(block: Tokens.Code, displayedBlocks: Token[], source: string): string | undefined {
  return collectCodeBlocks(new IncrementalMarkdownParser().parseBlocks(source))[
    collectCodeBlocks(displayedBlocks).indexOf(block)
  ]?.text;
}
