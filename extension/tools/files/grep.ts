import { join, relative, sep } from 'node:path';
import * as z from 'zod';
import type { Redactor } from '../../base/redaction';
import { sliceText } from '../../base/text';
import { formatCountOutcome } from '../outcome';
import { runRipgrep } from '../../workspace/ripgrep';
import { defineTool, type ToolContext } from '../types';
import {
  createGlobFilter,
  resolveSearchRoots,
  buildWalkArguments,
  stripDotPrefix,
  getSearchPath,
  type SearchRoot,
  walkFiles,
} from './file-walk';
import { resolveAndClassifyPath, createPathShortener } from '../../workspace/paths';

/** The search stops at this many output lines. */
const MAX_OUTPUT_LINES = 2000;
const MAX_LINE_CHARS = 300;
/** Much larger than `MAX_LINE_CHARS`, so that keys near the displayed part are intact when they are redacted. */
const REDACTION_MARGIN_CHARS = 4000;
/** Ripgrep prints only the start of a longer line. */
const RIPGREP_LINE_BYTES = 64_000_000;
const MAX_CONTEXT_LINES = 50;

const input = z.object({
  pattern: z.string(),
  path: z.string().optional(),
  glob: z.string().optional(),
  ignore_case: z.boolean().optional(),
  context: z.int().optional().describe('Lines around each match'),
  files_only: z.boolean().optional(),
});

function buildSearchArguments({
  pattern,
  glob,
  ignore_case,
  context = 0,
  files_only,
}: z.infer<typeof input>): string[] {
  const contextLines = files_only ? 0 : Math.max(0, Math.min(context, MAX_CONTEXT_LINES));
  // A file type spares ripgrep the files that the glob would reject anyway.
  const extension = /^[^!,][^,]*?(\.\w+)$/.exec(glob ?? '')?.[1];
  return [
    ...['--null', '--with-filename', '--column', '--no-heading', '--crlf', '--engine=auto'],
    ...[`--max-columns=${RIPGREP_LINE_BYTES}`, '--max-columns-preview', `--context=${contextLines}`],
    ...(extension ? [`--type-add=selected:*${extension}`, '--type=selected'] : []),
    ...(ignore_case ? ['--ignore-case'] : []),
    ...(files_only ? ['--max-count=1'] : []),
    ...(pattern.includes('\\n') && !pattern.includes('\\\\n') ? ['--multiline'] : []),
    `--regexp=${pattern}`,
  ];
}

/** `12:text` for a match and `12-text` for a line around one. A long line shows the part with its first match. */
function formatRow(row: string, redactor: Redactor): string {
  const [head = '', number = '', column] = /^(\d+[:-])(?:(?<=:)(\d+):)?/.exec(row) ?? [];
  const rawLine = row.slice(head.length);
  const rawMatchAt = Buffer.from(rawLine).toString('utf8', 0, Number(column ?? 0)).length;
  const from = Math.max(0, rawMatchAt - REDACTION_MARGIN_CHARS);
  const line = redactor.redactText(sliceText(rawLine, from, rawMatchAt + REDACTION_MARGIN_CHARS)).trimEnd();
  if (line.length <= MAX_LINE_CHARS) return number + line;
  const matchAt = redactor.redactText(rawLine.slice(from, rawMatchAt)).length;
  const start = Math.max(0, Math.min(matchAt - MAX_LINE_CHARS / 2, line.length - MAX_LINE_CHARS));
  const end = start + MAX_LINE_CHARS;
  return `${number}${start ? '…' : ''}${sliceText(line, start, end)}${end < line.length ? '…' : ''}`;
}

/** Returns the text of the unsaved documents that a search of `root` covers, by their paths as ripgrep prints them. */
async function readUnsavedDocuments(
  { workspace, signal }: ToolContext,
  root: SearchRoot,
): Promise<Map<string, string>> {
  const { documents } = workspace;
  const texts = new Map<string, string>();
  const paths = (documents?.listUnsavedPaths() ?? []).map((path) => relative(root.directory, path));
  const remaining = new Set(paths.filter((path) => !path.startsWith(`..${sep}`)));
  // The walk applies the ignore files.
  if (remaining.size)
    await walkFiles(workspace, root, signal, (path) => {
      const text = remaining.delete(path) ? documents?.getUnsavedText(join(root.directory, path)) : undefined;
      if (text !== undefined) texts.set(`.${sep}${path}`, text);
      return remaining.size > 0;
    });
  return texts;
}

export const grep = defineTool({
  name: 'grep',
  peerNames: { claudeCode: ['Grep'], copilot: ['search', 'textSearch', 'codebase', 'usages'] },
  description:
    'Search file contents with a ripgrep regex, in the workspace or under path. Ignored files and files of secrets are skipped.',
  input,
  concurrent: true,
  kind: 'search',
  labels: { icon: 'search', pending: 'Search for', done: 'Searched for', record: 'searched for' },
  describe: ({ pattern, path, glob }) => ({ subject: pattern, paths: [getSearchPath(path, glob)] }),
  async run(query, context) {
    const { workspace, signal } = context;
    const roots = await resolveSearchRoots(context, query.path, 'Grep');
    const [program, matchesGlob] = await Promise.all([workspace.getRipgrepPath(), createGlobFilter(query.glob)]);
    const shorten = createPathShortener(workspace);
    const files = new Map<string, string[]>();
    let lines = 0;
    let matches = 0;

    for (const root of roots) {
      const { directory, target, secret, isRestricted } = root;
      const unsavedTexts = await readUnsavedDocuments(context, root);
      // Without --text, a single NUL would suppress the matches in an explicitly named file.
      const asText = target === '.' ? [] : ['--text'];
      const args = [...buildSearchArguments(query), ...buildWalkArguments(directory), ...asText, '--', target];
      // Ripgrep prints a file's lines together, so each file is judged once.
      let file: { printed: string; rows?: string[] } | undefined;
      const handleRecord = (record: string, unsavedPath?: string): boolean => {
        const separatorIndex = record.indexOf('\0');
        if (separatorIndex < 0) return true;
        const printed = unsavedPath ?? record.slice(0, separatorIndex);
        if (!unsavedPath && unsavedTexts.has(printed)) return true;
        if (printed !== file?.printed) {
          const path = join(directory, printed);
          const name = shorten(path);
          const shown =
            !files.has(name) &&
            !isRestricted(printed) &&
            matchesGlob(stripDotPrefix(printed), name) &&
            (secret || !resolveAndClassifyPath(workspace, path).secret);
          file = { printed, rows: shown ? [] : undefined };
          if (file.rows) files.set(name, file.rows);
        }
        if (!file.rows) return true;
        const row = record.slice(separatorIndex + 1);
        // Without the separator, text copied from two nearby groups would look contiguous.
        if (query.context && parseInt(row) > parseInt(file.rows.at(-1) ?? row) + 1) file.rows.push('--');
        file.rows.push(formatRow(row, workspace.redactor));
        if (/^\d+:/.test(row)) matches++;
        return ++lines < MAX_OUTPUT_LINES;
      };
      const run = { program, cwd: directory, signal };
      for (const [path, text] of unsavedTexts)
        await runRipgrep({ ...run, args: [...buildSearchArguments(query), '-'], input: text }, (record) =>
          handleRecord(record, path),
        );
      await runRipgrep({ ...run, args }, handleRecord);
      if (lines >= MAX_OUTPUT_LINES) break;
    }

    if (!files.size) {
      const hint = query.pattern.includes('\\|') ? ' Here \\| is a literal bar; alternatives take a plain |.' : '';
      return { text: `No matches.${hint}`, outcome: formatCountOutcome(0, 'match') };
    }
    const found = [...files.keys()]
      .sort()
      .flatMap((name) => [name, ...(query.files_only ? [] : (files.get(name) ?? []))]);
    const matchCount = formatCountOutcome(matches, 'match');
    const stopped = lines >= MAX_OUTPUT_LINES;
    if (stopped) found.push(`[Stopped after ${MAX_OUTPUT_LINES} lines. Narrow the pattern, path or glob.]`);
    return { text: found.join('\n'), outcome: stopped ? `over ${matchCount}` : matchCount };
  },
});
