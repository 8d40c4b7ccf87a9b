import { homedir } from 'node:os';
import type { Node } from 'web-tree-sitter';
import { loadBashParser } from './bash';
import { type ScannedCommand, UNKNOWN_TEXT } from './types';

/** Applies quote removal, and expands `~` and the variables in `variables`. */
function evaluateWord(node: Node, variables: Map<string, string>): string {
  const { text } = node;
  switch (node.type) {
    case 'word':
    case 'number':
      return text
        .replace(/^~(?=\/|$)/, homedir)
        .replace(/^~[\w+-]+/, UNKNOWN_TEXT)
        .replace(/\\([^])/g, '$1');
    case 'raw_string':
      return text.slice(1, -1);
    case 'ansi_c_string':
      return text.includes('\\') ? UNKNOWN_TEXT : text.slice(2, -1);
    case 'string_content':
      return text.replace(/\\([$`"\\])/g, '$1');
    case 'simple_expansion':
    case 'expansion':
      return variables.get(text.replace(/^\s*\$\{?|\}$/g, '')) ?? UNKNOWN_TEXT;
    case 'string':
    case 'command_name':
    case 'concatenation':
      return node.namedChildren.map((child) => evaluateWord(child, variables)).join('');
    default:
      return UNKNOWN_TEXT;
  }
}

/** Lists the simple commands and file redirections at any depth of `line`, in source order. */
export async function scanBash(line: string): Promise<ScannedCommand[]> {
  const tree = (await loadBashParser()).parse(line.replaceAll('\\\n', ''));
  const variables = new Map([['HOME', homedir()]]);
  const commands: ScannedCommand[] = [];
  const evaluateField = (node: Node, field: string): string[] =>
    node.childrenForFieldName(field).map((child) => evaluateWord(child, variables));
  const types = ['command', 'file_redirect', 'variable_assignment', 'for_statement', 'heredoc_redirect'];
  for (const node of tree?.rootNode.descendantsOfType(types) ?? []) {
    if (node.type === 'command') {
      commands.push({
        words: [...evaluateField(node, 'name'), ...evaluateField(node, 'argument')],
        isPiped: node.previousSibling?.type === '|' && !line.includes('<'),
      });
    } else if (node.type === 'file_redirect') {
      // The grammar also lists the arguments that follow a redirection as its destinations.
      const [path = '', ...trailingWords] = evaluateField(node, 'destination');
      commands.findLast(({ words }) => words.length)?.words.push(...trailingWords);
      if (!/[<>]&\s*[\d-]/.test(node.text))
        commands.push({ words: [], redirect: { path, isWrite: /^[\d&]*>/.test(node.text) } });
    } else if (node.type === 'heredoc_redirect') {
      // A here-document that is passed to a shell is a script.
      const body = node.children.find(({ type }) => type === 'heredoc_body')?.text;
      if (body && /^(?:\S*\/)?(?:ba|da|z)?sh\b/.test(node.parent?.text ?? '')) commands.push({ words: ['eval', body] });
    } else {
      const name = (node.childForFieldName('name') ?? node.childForFieldName('variable'))?.text ?? '';
      const values = evaluateField(node, 'value');
      // A loop variable becomes a brace pattern, which path expansion resolves to each value.
      const value = values.length > 1 ? `{${values.join(',')}}` : (values[0] ?? '');
      variables.set(name, variables.has(name) || value.length > line.length ? UNKNOWN_TEXT : value);
    }
  }
  tree?.delete();
  return commands;
}
