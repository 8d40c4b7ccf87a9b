// Fills in the placeholders of a command or skill, and resolves its !`command` and @file references.
import { dirname } from 'node:path';
import { UserError } from '../base/errors';
import { splitArguments } from '../base/text';
import type { Attachment } from '../session/content';
import { SHELL_KIND } from '../workspace/processes/launch';
import { findImports } from './files';
import { parseList } from './front-matter';
import type { Template } from './template';

const PLACEHOLDER =
  /(\\?)\$(?:ARGUMENTS\[(?<index>\d+)\]|(?<digit>\d)(?!\d|[.,]\d)|\{(?<variable>CLAUDE_\w+)\}|(?<name>[A-Za-z_]\w*(?:-\w+)*))/g;
/** Captures the command of !`command`. */
const INLINE_COMMAND = /(?<![^\s(:"'*])!`([^`\n]+)`/g;
const AWK_PROGRAM = /'[^'\n{]*\{[^'\n]*\}[^'\n]*'/g;
const FENCED_BLOCK = /^[ \t]*```[^]*?^[ \t]*```/gm;

/** Performs a template's side effects under the session's approvals. */
export interface TemplateHost {
  sessionId: string;
  workingDirectory: string;
  /** Returns the output. Throws if the command is not approved. */
  runCommand(command: string): Promise<string>;
  /** Returns nothing if `path` names no file in any of `baseDirectories`. */
  attachFile(path: string, baseDirectories: string[]): Promise<Attachment[]>;
}

/** Escapes `value` for the position in a command that follows `precedingText`, so that it cannot add shell syntax. */
function escapeShellValue(value: string, precedingText: string, isWordList: boolean): string {
  if (/^[\w./:=+-]*$/.test(value)) return value;
  const openQuote = /["']/.exec(precedingText.replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'/g, ''))?.[0] ?? '';
  // Quoting restarts inside a command substitution, so `openQuote` does not describe this position.
  if (precedingText.includes('$(') && precedingText.includes('"') && /["'`$\\]/.test(value))
    throw new UserError(
      'unsafe_argument',
      `The argument ${value} cannot be used after "$(" in a command: it contains a quote, \\ or $.`,
    );
  if (SHELL_KIND !== 'posix' && /["'`$\u2018-\u201E]/.test(value))
    throw new UserError(
      'unsafe_argument',
      `The argument ${value} cannot be used in a PowerShell command: it contains a quote or $.`,
    );
  if (SHELL_KIND !== 'posix' && openQuote) return value;
  const words = isWordList && !openQuote ? splitArguments(value) : [value];
  return openQuote + words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ') + openQuote;
}

interface FillOptions {
  argumentNames?: string[];
  variables?: Record<string, string>;
  /** Leaves `$1` in fenced code as it is. */
  preservesCode?: boolean;
  /** Replaces `$ARGUMENTS` in text if there are no arguments. */
  fallbackArgument?: string;
}

/**
 * Returns `body` with its placeholders filled in, as alternating text and commands, and the arguments that no
 * placeholder consumed. Splitting precedes substitution, so an argument cannot introduce a command.
 */
export function fillTemplate(
  body: string,
  argument: string,
  { argumentNames = [], variables = {}, preservesCode, fallbackArgument = '' }: FillOptions = {},
): { segments: string[]; unusedArguments: string } {
  const words = splitArguments(argument);
  const literalRanges = [...body.matchAll(AWK_PROGRAM), ...(preservesCode ? body.matchAll(FENCED_BLOCK) : [])];
  const isLiteral = (offset: number): boolean =>
    literalRanges.some((range) => offset >= range.index && offset < range.index + range[0].length);
  const isZeroBased =
    argumentNames.length > 0 ||
    [...body.matchAll(PLACEHOLDER)].some(
      (match) => !match[1] && (match.groups?.index || (match.groups?.digit === '0' && !isLiteral(match.index))),
    );
  let consumedCount = 0;

  /** Returns the argument index, or `Infinity` for `$ARGUMENTS`, and the text after it that is not part of the name. */
  const parsePlaceholder = ({ index, digit, name = '' }: Record<string, string | undefined>): [number, string] => {
    if (index ?? digit) return [index ? Number(index) : Number(digit) - (isZeroBased ? 0 : 1), ''];
    const known = [name, name.replace(/-.*/, '')].find((each) => each === 'ARGUMENTS' || argumentNames.includes(each));
    if (!known) return [-1, ''];
    return [known === 'ARGUMENTS' ? Infinity : argumentNames.indexOf(known), name.slice(known.length)];
  };

  let segmentOffset = 0;
  const segments = body.split(INLINE_COMMAND).map((segment, segmentIndex) => {
    const isCommand = segmentIndex % 2 === 1;
    const start = segmentOffset;
    segmentOffset += segment.length + (isCommand ? '`' : '!`').length;
    return segment.replace(PLACEHOLDER, (source: string, backslash: string, ...rest: unknown[]) => {
      const groups = rest.at(-1) as Record<string, string | undefined>;
      const offset = rest.at(-3) as number;
      const escape = (value: string, isWordList = false): string =>
        isCommand ? escapeShellValue(value, segment.slice(0, offset), isWordList) : value;
      const variable = variables[groups.variable ?? ''];
      if (variable !== undefined) return backslash ? source.slice(1) : escape(variable);
      const [index, suffix] = parsePlaceholder(groups);
      if (index < 0 || (groups.digit && isLiteral(start + offset))) return source;
      if (backslash) return isCommand ? source : source.slice(1);
      consumedCount = Math.max(consumedCount, index + 1);
      const absentArgumentText = isCommand ? '' : fallbackArgument;
      const value =
        index === Infinity ? argument || absentArgumentText : (words[index] ?? (groups.name ? '' : undefined));
      return value === undefined ? source : escape(value, index === Infinity) + suffix;
    });
  });
  return { segments, unusedArguments: consumedCount === 0 ? argument : words.slice(consumedCount).join(' ') };
}

/** Expands `template` with `argument`. The output of a command is not searched for further references. */
export async function expandTemplate(
  { path, root, body, fields }: Template,
  kind: 'command' | 'skill',
  argument: string,
  host: TemplateHost,
): Promise<{ text: string; unusedArguments: string; attachments: Attachment[] }> {
  const projectDirectory = root.origin === 'project' ? root.directory : host.workingDirectory;
  const argumentNames = parseList(fields.arguments).flatMap(
    (item) => item.replace(/^name:\s*|^\S+:.*/, '').match(/[\w-]+/g) ?? [],
  );
  const { segments, unusedArguments } = fillTemplate(body, argument, {
    argumentNames,
    variables: {
      CLAUDE_SKILL_DIR: dirname(path),
      CLAUDE_PROJECT_DIR: projectDirectory,
      CLAUDE_SESSION_ID: host.sessionId,
    },
    fallbackArgument: kind === 'skill' ? "(see the user's request)" : '',
    // A skill that declares no arguments uses `$1` in its shell examples.
    preservesCode: kind === 'skill' && !argumentNames.length && !fields['argument-hint'],
  });
  let text = '';
  for (const [index, segment] of segments.entries()) text += index % 2 ? await host.runCommand(segment) : segment;
  const baseDirectories = [...(kind === 'skill' ? [dirname(path)] : []), host.workingDirectory, projectDirectory];
  const attachments: Attachment[] = [];
  for (const reference of new Set(findImports(segments.filter((_, index) => index % 2 === 0).join(' '))))
    attachments.push(...(await host.attachFile(reference, baseDirectories)));
  return { text, unusedArguments, attachments };
}
