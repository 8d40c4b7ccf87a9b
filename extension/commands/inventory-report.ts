import { homedir } from 'node:os';
import { relative, sep } from 'node:path';
import { loadInventory } from '../agent/config-inventory';
import { listNestedFiles } from '../agent/nested-inventory';
import { toWorkspacePath } from '../base/workspace-path';
import type { ReportBlock } from '../protocol/report';
import { listProjectDirectories } from '../workspace/project-directories';
import type { Workspace } from '../workspace/types';

const STATUS_ORDER = ['unsupported', 'shadowed', 'loaded'];

/** Returns a function that shortens a path relative to the workspace, or else to the home directory. */
export function createPathFormatter({ folders }: Pick<Workspace, 'folders'>): (path: string) => string {
  const [first] = folders;
  const root = first && listProjectDirectories(first)[0];
  return (path) => {
    if (first && path.startsWith(root + sep)) return relative(first, path).replaceAll(sep, '/');
    const shortened = toWorkspacePath({ folders }, path);
    return shortened.startsWith(homedir() + sep) ? `~${shortened.slice(homedir().length)}` : shortened;
  };
}

/** Lists the configuration files, those that need attention first. */
export async function buildInventoryBlocks(workspace: Workspace): Promise<ReportBlock[]> {
  const formatPath = createPathFormatter(workspace);
  const entries = await loadInventory(workspace);
  const listedPaths = new Set(entries.map(({ path }) => path));
  const nestedEntries = (await listNestedFiles(workspace)).filter(({ path }) => !listedPaths.has(path));
  const rows = [...entries, ...nestedEntries]
    .sort((a, b) => STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status))
    .map(({ path, status, detail }) => ({
      label: formatPath(path),
      value: status,
      detail: status === 'shadowed' ? detail.replace(/(?<=^by ).*/, formatPath) : detail,
    }));
  return rows.length ? [{ type: 'rows', heading: 'Configuration files', rows }] : [];
}
