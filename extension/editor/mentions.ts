import { posix, resolve } from 'node:path';
import * as vscode from 'vscode';
import type { Attachment } from '../session/content';
import { toWorkspacePath } from '../base/workspace-path';
import type { Workspace } from '../workspace/types';
import { createFileAttachment, createProblemsAttachment } from './attachments';
import { searchPaths } from './file-index';
import { formatMention, type MentionTarget, parseMentions } from '../base/mention-syntax';
import { findExistingPath } from './paths';
import { listOpenTabs } from './text-editors';
import { createTerminalAttachment } from './terminal-output';
import { loadReadDenialCheck } from '../permissions/restrictions';
import { getWorkingDirectory } from '../workspace/paths';

const MAX_SUGGESTIONS = 20;
/** More than are shown, since `Read` denials remove some. */
const MAX_CANDIDATES = 200;
/** Each costs a file system lookup after every pause in typing. */
const MAX_HIGHLIGHTED_MENTIONS = 200;

interface Suggestion {
  /** The text to insert, including the `@`. */
  mention: string;
  label: string;
  detail?: string;
  /** A codicon's name. */
  icon: string;
}

const SOURCES = [
  { name: 'problems', detail: "The editor's errors and warnings", icon: 'warning', attach: createProblemsAttachment },
  {
    name: 'terminal',
    detail: 'The last commands and their output',
    icon: 'terminal',
    attach: createTerminalAttachment,
  },
];

function suggestPath(path: string): Suggestion {
  const directory = posix.dirname(path);
  return {
    mention: formatMention(SOURCES.some(({ name }) => name === path) ? `./${path}` : path),
    label: posix.basename(path),
    detail: directory === '.' ? undefined : directory,
    icon: path.endsWith('/') ? 'folder' : 'file',
  };
}

function listOpenFiles(workspace: Workspace): string[] {
  return listOpenTabs()
    .sort((a, b) => Number(b.isActive) - Number(a.isActive))
    .flatMap(({ input }) =>
      input instanceof vscode.TabInputText && input.uri.scheme === 'file'
        ? [toWorkspacePath(workspace, input.uri.fsPath)]
        : [],
    );
}

/** Returns completions for the text after an `@`. For an empty `query`, open files come first. */
export async function searchMentions(workspace: Workspace, query: string): Promise<Suggestion[]> {
  const typed = query.replaceAll('"', '').replaceAll('\\', '/').trim();
  const paths = new Set([
    ...(typed ? [] : listOpenFiles(workspace)),
    ...(await searchPaths(workspace, typed, MAX_CANDIDATES)),
  ]);
  const isReadDenied = await loadReadDenialCheck(workspace);
  const readablePaths = [...paths].filter((path) => !isReadDenied(resolve(getWorkingDirectory(workspace), path)));
  return [
    ...SOURCES.filter(({ name }) => name.startsWith(typed.toLowerCase())).map(({ name, detail, icon }) => ({
      mention: `@${name}`,
      label: name,
      detail,
      icon,
    })),
    ...readablePaths.slice(0, MAX_SUGGESTIONS).map(suggestPath),
  ];
}

/** Returns the first of `candidates` that names a source or an existing path. */
function resolveMention(
  workspace: Workspace,
  candidates: MentionTarget[],
): { target: MentionTarget; path?: string; attach: () => Attachment | Promise<Attachment> } | undefined {
  for (const target of candidates) {
    const source = SOURCES.find(({ name }) => name === target.name);
    if (source) return { target, attach: () => source.attach(workspace) };
    const path = findExistingPath(workspace, target.name);
    if (path) return { target, path, attach: () => createFileAttachment(workspace, path, target.lines) };
  }
  return undefined;
}

/** Returns the offsets of the mentions in `text` that will attach. Reads no file's content. */
export async function findMentionRanges(workspace: Workspace, text: string): Promise<[start: number, end: number][]> {
  const isReadDenied = await loadReadDenialCheck(workspace);
  return parseMentions(text)
    .slice(0, MAX_HIGHLIGHTED_MENTIONS)
    .flatMap((candidates) => resolveMention(workspace, candidates) ?? [])
    .filter(({ path }) => !path || !isReadDenied(path))
    .map(({ target: { start, length } }) => [start, start + length]);
}

/**
 * Returns the attachments for the mentions in `text`. A mention that matches nothing, such as `@Override`, stays plain
 * text.
 */
export async function resolveMentions(workspace: Workspace, text: string): Promise<Attachment[]> {
  const byLabel = new Map<string, Attachment>();
  for (const candidates of parseMentions(text)) {
    const attachment = await resolveMention(workspace, candidates)?.attach();
    if (attachment) byLabel.set(attachment.label, attachment);
  }
  return [...byLabel.values()];
}
