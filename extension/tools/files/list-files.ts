import { join, sep } from 'node:path';
import * as z from 'zod';
import { formatPlural } from '../../protocol/format';
import { formatCountOutcome } from '../outcome';
import { defineTool } from '../types';
import { createGlobFilter, resolveSearchRoots, walkFiles, getSearchPath } from './file-walk';
import { createPathShortener } from '../../workspace/paths';

/** Above this many rows, deeper directories are shown as file counts. */
const MAX_ROWS = 200;
/** Bounds the traversal of a very large tree, such as a file system root. */
const MAX_FILES = 500_000;

/** Returns one row per file or directory, expanding level by level up to `MAX_ROWS`. `files` are split paths. */
function summarizeTree(files: string[][]): string[] {
  let rows: string[] = [];
  for (let depth = 1; ; depth++) {
    const counts = new Map<string, number>();
    for (const parts of files) {
      const name = parts.slice(0, depth).join(sep) + (parts.length > depth ? sep : '');
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    if (counts.size > MAX_ROWS && rows.length > 1) return rows;
    rows = [...counts].map(([name, count]) => (name.endsWith(sep) ? `${name} (${formatPlural(count, 'file')})` : name));
    if (files.every((parts) => parts.length <= depth)) return rows;
  }
}

export const listFiles = defineTool({
  name: 'list_files',
  peerNames: { claudeCode: ['Glob', 'LS'], copilot: ['search', 'fileSearch', 'listDirectory', 'codebase'] },
  description:
    'List files that are not ignored, in the workspace or under path, optionally by a glob such as *.ts. A long list shows deeper folders as counts.',
  input: z.object({ path: z.string().optional(), glob: z.string().optional() }),
  concurrent: true,
  kind: 'search',
  labels: { icon: 'list-tree', pending: 'List', done: 'Listed', record: 'listed' },
  describe: ({ path, glob }) => ({ subject: path, subjectType: 'directory', paths: [getSearchPath(path, glob)] }),
  async run({ path, glob }, context) {
    const { workspace, signal } = context;
    const roots = await resolveSearchRoots(context, path, 'Glob');
    const matchesGlob = await createGlobFilter(glob);
    const shorten = createPathShortener(workspace);
    const rows = new Set<string>();
    let total = 0;
    let walked = 0;
    for (const root of roots) {
      const prefix = join(root.directory, sep);
      const files: string[][] = [];
      await walkFiles(workspace, root, signal, (file) => {
        if (!root.isRestricted(file) && (!glob || matchesGlob(file, shorten(prefix + file))))
          files.push(file.split(sep));
        return ++walked < MAX_FILES;
      });
      total += files.length;
      for (const row of summarizeTree(files).sort()) rows.add(shorten(prefix + row));
    }
    if (walked >= MAX_FILES) rows.add(`[Stopped after ${MAX_FILES} files. Give a narrower path.]`);
    return { text: [...rows].join('\n') || 'No files.', outcome: formatCountOutcome(total, 'file') };
  },
});
