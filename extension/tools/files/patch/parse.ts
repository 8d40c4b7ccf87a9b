// Parses the patch format that OpenAI trains its models on.
import { UserError } from '../../../base/errors';
import { truncateToLine } from '../../../base/text';

/** In Lark syntax, for providers that constrain sampling. `parsePatch` accepts a superset. */
export const PATCH_GRAMMAR = `start: "*** Begin Patch" LF (add | delete | update)+ "*** End Patch" LF?
add: "*** Add File: " TEXT LF ("+" TEXT? LF)*
delete: "*** Delete File: " TEXT LF
update: "*** Update File: " TEXT LF ("*** Move to: " TEXT LF)? line* ("*** End of File" LF)?
line: ("@@" | "+" | "-" | " ") TEXT? LF
TEXT: /.+/
%import common.LF`;

const MAX_QUOTED_LINE_CHARS = 80;
const FILE_HEADER = /^\*\*\* (Add|Delete|Update) File: *(\S.*)/s;
const MOVE_HEADER = /^\*\*\* Move to: *(\S.*)/s;
/** The line numbers of a unified diff, which models get wrong. */
const LINE_NUMBERS = /^-\d+(?:,\d+)? \+\d+(?:,\d+)? @@/;

export interface Hunk {
  /** The texts after `@@`: lines that precede the hunk in the file, in order. */
  anchors: string[];
  /** Each starts with ` `, `-` or `+`. */
  lines: string[];
  isAtEnd?: boolean;
}

export interface PatchSection {
  operation: 'Add' | 'Delete' | 'Update';
  path: string;
  moveTo?: string;
  hunks: Hunk[];
}

/** Returns the paths in the headers of `patch`, which may be invalid. */
export function listPatchPaths(patch: string): string[] {
  const paths = patch.split('\n').flatMap((line) => FILE_HEADER.exec(line)?.[2] ?? MOVE_HEADER.exec(line)?.[1] ?? []);
  return [...new Set(paths.map((path) => path.trim()))];
}

/** Adds `line` to `section`, and returns whether it is valid there. */
function addLine(section: PatchSection, line: string): boolean {
  const { operation, hunks } = section;
  if (operation === 'Delete' || (operation === 'Add' && line && !line.startsWith('+'))) return false;
  const moveTo = hunks.length ? undefined : MOVE_HEADER.exec(line)?.[1];
  if (moveTo) return Boolean((section.moveTo = moveTo.trim()));
  const isAnchor = line.startsWith('@@');
  if (!hunks.length || (isAnchor && hunks.at(-1)?.lines.length)) hunks.push({ anchors: [], lines: [] });
  const hunk = hunks.at(-1) as Hunk;
  if (isAnchor) hunk.anchors.push(...[line.slice(2).trim().replace(LINE_NUMBERS, '').trim()].filter(Boolean));
  else if (line.trimEnd() === '*** End of File') hunk.isAtEnd = true;
  // Models omit the prefix of an empty line.
  else if (/^(?:[ +-]|$)/.test(line)) hunk.lines.push(line || (operation === 'Add' ? '+' : ' '));
  else return false;
  return true;
}

/** Ignores text around the envelope, such as a code fence or a here-document. */
export function parsePatch(patch: string): PatchSection[] {
  const createError = (reason: string): UserError =>
    new UserError('invalid_arguments', `Nothing was changed: ${reason}`);
  const lines = patch.split(/\r?\n/);
  const start = lines.findIndex((line) => line.trim() === '*** Begin Patch');
  const end = lines.findLastIndex((line) => line.trimEnd() === '*** End Patch');
  if (start < 0 || end < start)
    throw createError('a patch starts with the line "*** Begin Patch" and ends with the line "*** End Patch".');

  const sections: PatchSection[] = [];
  let emptyLineCount = 0;
  for (let index = start + 1; index < end; index++) {
    const line = lines[index] as string;
    const [, operation, path] = FILE_HEADER.exec(line) ?? [];
    const section = sections.at(-1);
    if (path) sections.push({ operation: operation as PatchSection['operation'], path: path.trim(), hunks: [] });
    else if (line) {
      // Empty lines before a header only separate parts of the patch.
      for (; section && emptyLineCount && /^[ +-]/.test(line); emptyLineCount--) addLine(section, '');
      if (!section || !addLine(section, line))
        throw createError(
          `line ${index + 1} of the patch is invalid: ${JSON.stringify(truncateToLine(line, MAX_QUOTED_LINE_CHARS))}. Expected "*** Add File: PATH" with "+" lines, "*** Delete File: PATH" alone, or "*** Update File: PATH" with lines that start with "@@", " ", "-" or "+".`,
        );
    }
    emptyLineCount = line ? 0 : emptyLineCount + 1;
  }
  if (!sections.length) throw createError('the patch names no file.');
  return sections;
}

/** A run of `-` and `+` lines, without their prefixes. */
export interface LineReplacement {
  /** The context line directly before the run. */
  previousLine?: string;
  oldLines: string[];
  newLines: string[];
}

/** Returns the runs of every file in `patch`, which may be invalid. */
export function listReplacements(patch: string): LineReplacement[] {
  const replacements: LineReplacement[] = [];
  let previous = '';
  for (const line of patch.split(/\r?\n/)) {
    if (/^[+-]/.test(line)) {
      const previousLine = previous.startsWith(' ') ? previous.slice(1) : undefined;
      if (!/^[+-]/.test(previous)) replacements.push({ previousLine, oldLines: [], newLines: [] });
      replacements.at(-1)?.[line.startsWith('-') ? 'oldLines' : 'newLines'].push(line.slice(1));
    }
    previous = line;
  }
  return replacements;
}
