// Parses a command line with tree-sitter. Only allowlisted syntax is accepted and every character must belong to a
// node, so a line that a shell might parse differently needs approval.
import grammarUrl from 'tree-sitter-bash/tree-sitter-bash.wasm?url&inline';
import { Language, Parser, type Node } from 'web-tree-sitter';
import runtimeUrl from 'web-tree-sitter/web-tree-sitter.wasm?url&inline';
import { parserEvents } from './parser-events';

/** One simple command, including leading assignments. A word that the shell expands is `undefined`. */
export type CommandWords = (string | undefined)[];

const GROUPS = new Set(['program', 'list', 'pipeline', 'subshell', 'redirected_statement']);
const OPERATORS = new Set(['&&', '||', ';', '|', '|&', '(', ')', '$(']);
/** Control characters, unusual spaces, continued lines, and `((`, which starts arithmetic. */
const AMBIGUOUS_TEXT = /[^\P{Cc}\t\n]|[^\S \t\n]|\\\n|\(\(/u;
const HARMLESS_REDIRECT = /^(?:[12]?>&[12]|(?:[12&]?>>?|<) ?\/dev\/null)$/;
const PLAIN_WORD = /^[\p{L}\p{N}_@%+=:,./^~*?-]+$/u;
/** Matches words that the shell expands. Any expansion of `--include=*.ts` is still that option, so it is exempt. */
const EXPANDING_WORD = /^[~=]|[=:]~|^(?!--[\w-]+=).*[*?]/;

class UnsupportedSyntaxError extends Error {}

function expectSyntax(condition: boolean): asserts condition {
  if (!condition) throw new UnsupportedSyntaxError();
}

class CommandReader {
  readonly commands: CommandWords[] = [];

  constructor(private readonly source: string) {}

  readStatement(node: Node): void {
    if (node.type === 'command') return this.readCommand(node);
    if (node.type === 'file_redirect') return this.readRedirect(node);
    if (node.type === 'comment') return expectSyntax(this.startsWord(node));
    if (OPERATORS.has(node.type)) return expectSyntax(node.text === node.type);
    expectSyntax(GROUPS.has(node.type));
    for (const child of this.getChildren(node, /^\s*$/)) this.readStatement(child);
  }

  private readCommand(node: Node): void {
    const words: CommandWords = [];
    this.commands.push(words);
    for (const child of this.getChildren(node, /^[ \t]+$/)) {
      if (child.type === 'file_redirect') this.readRedirect(child);
      else words.push(this.readWord(child));
    }
  }

  private readRedirect(node: Node): void {
    const isDelimited = this.startsWord(node) && /^[\s;|&)]?$/.test(this.source.charAt(node.endIndex));
    // A redirection on a line of its own would belong to no command.
    expectSyntax(HARMLESS_REDIRECT.test(node.text) && isDelimited && this.source[node.startIndex - 1] !== '\n');
  }

  private readWord(node: Node): string | undefined {
    const { text } = node;
    switch (node.type) {
      case 'word':
      case 'number':
      case 'variable_name':
      case '=':
        expectSyntax(PLAIN_WORD.test(text));
        return text !== '=' && EXPANDING_WORD.test(text) ? undefined : text;
      case 'raw_string':
        expectSyntax(/^'[^']*'$/.test(text));
        return text.slice(1, -1);
      case 'string':
        return this.readQuotedString(node);
      case 'simple_expansion':
        expectSyntax(/^\$(?:\w+|\?)$/.test(text));
        return undefined;
      case 'command_substitution':
        for (const child of this.getChildren(node, /^\s*$/)) this.readStatement(child);
        return undefined;
      case 'command_name':
      case 'concatenation':
      case 'variable_assignment': {
        const parts = this.getChildren(node, /^$/).map((child) => this.readWord(child));
        return parts.includes(undefined) ? undefined : parts.join('');
      }
      default:
        throw new UnsupportedSyntaxError();
    }
  }

  private readQuotedString(node: Node): string | undefined {
    // A dollar sign before the closing quote, as in a regular expression, is literal.
    const isLiteral = (text: string): boolean => /^(?:[^"$`\\]|\\[^])*$/.test(text);
    const inner = node.text.slice(1, -1);
    expectSyntax(node.text === `"${inner}"`);
    if (isLiteral(inner) || isLiteral(inner.replace(/\$$/, ''))) return inner.replace(/\\([$`"\\])/g, '$1');
    for (const child of this.getChildren(node, /^\s*$/).slice(1, -1)) {
      if (child.type === 'string_content') expectSyntax(isLiteral(child.text));
      else this.readWord(child);
    }
    return undefined;
  }

  private startsWord(node: Node): boolean {
    return /^\s?$/.test(this.source.charAt(node.startIndex - 1));
  }

  /** Returns the children of `node` after checking that the text between them matches `gap`. */
  private getChildren(node: Node, gap: RegExp): Node[] {
    let end = node.startIndex;
    for (const [index, child] of node.children.entries()) {
      const between = this.source.slice(end, child.startIndex);
      expectSyntax(index === 0 ? between.trim() === '' : gap.test(between));
      end = child.endIndex;
    }
    expectSyntax(this.source.slice(end, node.endIndex).trim() === '');
    return node.children;
  }
}

async function createParser(): Promise<Parser> {
  parserEvents.emit('load');
  // Both WebAssembly modules are bundled as data URLs, so no file is resolved at run time.
  const decodeDataUrl = (url: string): Uint8Array<ArrayBuffer> =>
    Buffer.from(url.slice(url.indexOf(',') + 1), 'base64');
  await Parser.init({ wasmBinary: decodeDataUrl(runtimeUrl), locateFile: (name: string) => name });
  return new Parser().setLanguage(await Language.load(decodeDataUrl(grammarUrl)));
}

let parser: Promise<Parser> | undefined;

export function loadBashParser(): Promise<Parser> {
  return (parser ??= createParser());
}

/** `"$(cat <<'EOF' … EOF)"`, the usual way to pass a commit message. The quoted delimiter makes the body literal. */
const LITERAL_HERE_DOCUMENT = /"\$\(cat << ?(['"])(\w+)\1\n((?:(?!\2).*\n)*)\2\n[ \t]*\)"/g;
const HERE_DOCUMENT_MARKER = '$LONGWICK_HERE_DOCUMENT';

/** Replaces each literal here-document with a variable expansion, and returns the number replaced. */
function replaceHereDocuments(line: string): { source: string; markerCount: number } {
  let markerCount = 0;
  const source = line.replace(LITERAL_HERE_DOCUMENT, (text, _quote, _delimiter, body: string) => {
    // The bash 3.2 of macOS ends the substitution at a parenthesis in the body, and interprets what follows.
    if (
      line.includes(HERE_DOCUMENT_MARKER) ||
      (process.platform === 'darwin' && /["$`]/.test(body) && body.includes(')'))
    )
      return text;
    markerCount++;
    return `"${HERE_DOCUMENT_MARKER}"`;
  });
  return { source, markerCount };
}

/**
 * Returns every simple command in `line`. Returns `undefined` for unsupported syntax such as a redirection to a file,
 * or if the line has over `maxChars` characters outside literal here-documents.
 */
export async function parseBash(line: string, maxChars = Infinity): Promise<CommandWords[] | undefined> {
  const { source: replacedLine, markerCount } = replaceHereDocuments(line);
  if (replacedLine.length > maxChars || AMBIGUOUS_TEXT.test(replacedLine)) return undefined;
  const source = replacedLine.trim();
  const tree = (await loadBashParser()).parse(source);
  try {
    expectSyntax(tree !== null && !tree.rootNode.hasError && tree.rootNode.text === source);
    // A marker inside single quotes or a comment was not a here-document, so its text must not be skipped.
    const expansions = tree.rootNode.descendantsOfType('simple_expansion');
    expectSyntax(expansions.filter(({ text }) => text === HERE_DOCUMENT_MARKER).length === markerCount);
    const reader = new CommandReader(source);
    reader.readStatement(tree.rootNode);
    return reader.commands;
  } catch (error) {
    if (error instanceof UnsupportedSyntaxError) return undefined;
    throw error;
  } finally {
    tree?.delete();
  }
}
