import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { tryStat } from '../base/file-system';
import { formatCount } from '../protocol/format';
import type { Instruction } from '../session/content';
import { type Origin } from '../workspace/config-file';
import { resolveAndClassifyPath, resolveRealPath } from '../workspace/paths';
import type { Workspace } from '../workspace/types';
import { getRootPath, InstructionFileReader, type InstructionRoot, type ReadDenialCheck } from './reader';
import type { Template } from './template';

/** Maximum depth of nested imports, as in Claude Code. */
const MAX_IMPORT_DEPTH = 5;
/** Limit for all instruction files combined: over 100k tokens in every request. */
const MAX_TOTAL_CHARS = 400_000;
/** Personal instructions, which load in addition to the shared ones. */
const LOCAL_NAME = 'CLAUDE.local.md';
const NESTED_NAMES = ['AGENTS.override.md', 'AGENTS.md', 'CLAUDE.md', LOCAL_NAME];

const getImportDepth = (path: string): number => (basename(path).startsWith('CLAUDE.') ? MAX_IMPORT_DEPTH : 0);

/** Returns the `@path` imports in the Markdown `text`, excluding code spans and fenced blocks. */
export function findImports(text: string): string[] {
  const paths: string[] = [];
  let fence: string | undefined;
  for (const line of text.split('\n')) {
    const marker = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (fence) {
      if (marker?.startsWith(fence)) fence = undefined;
    } else if (marker) {
      fence = marker;
    } else {
      for (const [, path] of line.matchAll(/`[^`]*`|(?<![^\s(])@((?:\\ |[^\s`]){1,500})/g))
        if (path) paths.push(path.replaceAll('\\ ', ' ').replace(/[.,;:!?)]+$/, ''));
    }
  }
  return paths;
}

/** Collects instruction files, deduplicated by real path. */
class InstructionFileSet {
  readonly instructions: Instruction[] = [];
  private readonly seen = new Set<string>();
  private totalChars = 0;

  constructor(private readonly reader: InstructionFileReader) {}

  /** Adds the first group of instruction files that has any text, and the local file. */
  addRoot(root: InstructionRoot): void {
    const { directory, origin } = root;
    const clineRules = this.reader
      .listEntries(join(directory, '.clinerules'))
      .filter((name) => /[.](?:md|txt)$/i.test(name));
    const groups = [['AGENTS.override.md'], ['AGENTS.md'], ['.claude/CLAUDE.md', 'CLAUDE.md']];
    if (origin === 'project')
      groups.push(
        ['.github/copilot-instructions.md'],
        ['.clinerules', ...clineRules.map((name) => join('.clinerules', name))],
        ['.cursorrules'],
      );
    let selectedPath: string | undefined;
    for (const names of groups) {
      const paths = names.map((name) => getRootPath(root, name)).filter((path) => tryStat(path)?.isFile());
      if (selectedPath) for (const path of paths) this.reader.recordFile(path, 'shadowed', `by ${selectedPath}`);
      else [selectedPath] = paths.filter((path) => this.addFile(path, origin, getImportDepth(path)));
    }
    this.addFile(join(directory, LOCAL_NAME), origin, MAX_IMPORT_DEPTH);
  }

  addText(path: string, text: string, detail: string): boolean {
    if (this.totalChars + text.length > MAX_TOTAL_CHARS) {
      this.reader.rejectFile(
        path,
        `the instruction files pass ${formatCount(MAX_TOTAL_CHARS)} characters. Shorten them.`,
      );
      return false;
    }
    this.totalChars += text.length;
    this.instructions.push({ key: path, text: `Instructions from ${path}:\n\n${text.trim()}` });
    this.reader.recordFile(path, 'loaded', detail);
    return true;
  }

  /** Returns whether `path` contains instructions, even if they were already added. */
  addFile(path: string, origin: Origin, importDepth: number): boolean {
    const file = this.reader.readFile(path, origin);
    if (!file) return false;
    if (this.seen.has(file.realPath)) {
      this.reader.recordFile(path, 'shadowed', `by ${file.realPath}`);
      return true;
    }
    this.seen.add(file.realPath);
    if (!this.addText(path, file.text, 'instructions')) return true;

    for (const target of importDepth > 0 ? new Set(findImports(file.text)) : []) {
      // On Windows, accessing a network path sends the user's credentials to its host.
      if (/^[/\\]{2}/.test(target)) continue;
      const imported = target.startsWith('~/') ? join(homedir(), target.slice(2)) : resolve(dirname(path), target);
      this.addFile(imported, origin, importDepth - 1);
    }
    return true;
  }
}

/** Loads each root's instruction files and unconditional `rules`, outermost root first. */
export function loadRootInstructions(reader: InstructionFileReader, rules: Template[]): Instruction[] {
  const fileSet = new InstructionFileSet(reader);
  for (const root of reader.roots) {
    fileSet.addRoot(root);
    for (const {
      path,
      body,
      root: { directory, origin },
    } of rules)
      if (directory === root.directory && origin === root.origin) fileSet.addText(path, body, 'rule, always on');
  }
  return fileSet.instructions;
}

/** Lists the directories from below the workspace folder down to `path`, excluding those in `node_modules`. */
export function listAncestorDirectories(workspace: Workspace, path: string): string[] {
  const target = resolveAndClassifyPath(workspace, path);
  if (!target.inside) return [];
  const roots = new Set(workspace.folders.map(resolveRealPath));
  const directories: string[] = [];
  let directory = target.path;
  for (; !roots.has(directory) && directory !== dirname(directory); directory = dirname(directory))
    directories.unshift(directory);
  return directories.filter((below) => !relative(directory, below).split(sep).includes('node_modules'));
}

/** Returns the instruction files that count in the subdirectory `directory`: the first shared one, and the local one. */
export function findNestedInstructionFiles(directory: string): string[] {
  const first = NESTED_NAMES.map((name) => join(directory, name)).find((file) => tryStat(file)?.isFile());
  return first ? [...new Set([first, join(directory, LOCAL_NAME)])] : [];
}

/** Loads the nested instruction files that apply to `path` and are not in the context, outermost first. */
export async function loadNestedInstructions(
  workspace: Workspace,
  path: string,
  isLoaded: (key: string) => boolean,
  isReadDenied?: ReadDenialCheck,
): Promise<Instruction[]> {
  return listAncestorDirectories(workspace, path).flatMap((directory) => {
    const files = findNestedInstructionFiles(directory);
    const [key] = files;
    if (!key || isLoaded(key)) return [];
    const reader = new InstructionFileReader(workspace, isReadDenied);
    const fileSet = new InstructionFileSet(reader);
    for (const file of files) fileSet.addFile(file, 'project', getImportDepth(file));
    const texts = [
      ...fileSet.instructions.map(({ text }) => text),
      ...reader.warnings.map((warning) => `Tell the user: ${warning}`),
    ];
    return texts.length > 0 ? [{ key, text: [`For work under ${directory}:`, ...texts].join('\n\n') }] : [];
  });
}

/** Rereads the nested instruction files in `keys`. Other keys are ignored. */
export async function reloadNestedInstructions(
  workspace: Workspace,
  keys: string[],
  isReadDenied?: ReadDenialCheck,
): Promise<Instruction[]> {
  const nested = keys.filter((key) => NESTED_NAMES.includes(basename(key)));
  const reread = async (key: string): Promise<Instruction> =>
    (await loadNestedInstructions(workspace, dirname(key), (other) => other !== key, isReadDenied))[0] ?? {
      key,
      text: `[The instructions from ${key} no longer apply.]`,
    };
  return Promise.all(nested.map(reread));
}
