import { readFileSync, statSync } from 'node:fs';
import { UserError } from '../base/errors';
import { decodeText, encodeText } from './encodings';
import { applyNotebookText, EMPTY_NOTEBOOK, formatNotebook, hasCellHeaders } from './notebook';
import { resolveAndClassifyPath } from './paths';
import { extractPdfText } from './pdf';
import type { Workspace } from './types';

/** Far above any source file, and small enough to hold, hash and compare at once. */
export const MAX_TEXT_BYTES = 20_000_000;
export const BOM = '\uFEFF';

export interface FileText {
  /** The text that tools read and edit, with its byte-order mark and line endings. For a notebook, its cells. */
  raw: string;
  /** The file's bytes, or the text of its unsaved document. */
  content: Buffer | string;
  /** It comes from a document with unsaved changes. */
  unsaved: boolean;
  /** Set if `raw` cannot be converted back to `content`. */
  readOnlyReason?: string;
  /** Why `raw` is not in the usual form for the file's type. */
  formatNotice?: string;
  /** Absent for UTF-8. */
  encoding?: string;
  notebookJson?: string;
}

export function stripBom(raw: string): string {
  return raw.startsWith(BOM) ? raw.slice(1) : raw;
}

/** The text as the model sees it: no byte-order mark, and every line ends in a line feed. */
export function normalizeText(raw: string): string {
  return stripBom(raw).replaceAll(raw.includes('\n') ? '\r\n' : '\r', '\n');
}

/** A regular file's bytes, or nothing when there is no such file. */
export function readBytes(path: string, limit: { bytes: number; hint: string }): Buffer | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isDirectory())
    throw new UserError('unsupported_file_type', `${path} is a folder. list_files shows what is in it.`);
  if (!stats.isFile()) throw new UserError('unsupported_file_type', `${path} is a device, pipe or socket, not a file.`);
  if (stats.size > limit.bytes) {
    const formatMegabytes = (bytes: number): string => `${Number((bytes / 1e6).toFixed(2))} MB`;
    throw new UserError(
      'file_too_large',
      `${path} is ${formatMegabytes(stats.size)}, over the limit of ${formatMegabytes(limit.bytes)}. ${limit.hint}`,
    );
  }
  return readFileSync(path);
}

/** Returns the text of the unsaved document at the resolved `path`, or else the file's bytes. */
export function readCurrentContent(workspace: Workspace, path: string): FileText['content'] | undefined {
  return (
    workspace.documents?.getUnsavedText(path) ??
    readBytes(path, { bytes: MAX_TEXT_BYTES, hint: 'Use grep or the shell on it.' })
  );
}

const isNotebookPath = (path: string): boolean => /\.ipynb$/i.test(path);

/** PDF readers accept up to 1,024 bytes before the header. In a file with another name, such a header is quoted text. */
function isPdf(path: string, content: Buffer): boolean {
  const headerIndex = content.subarray(0, 1029).indexOf('%PDF-');
  return headerIndex === 0 || (headerIndex > 0 && /\.pdf$/i.test(path));
}

async function decodeContent(workspace: Workspace, path: string, content: Buffer | string): Promise<FileText> {
  if (typeof content === 'string') return { raw: content, content, unsaved: true };
  if (isPdf(path, content)) {
    const readOnlyReason = 'it is a PDF, of which only the text is shown';
    return { raw: await extractPdfText(content, path), content, unsaved: false, readOnlyReason };
  }
  // The notebook format prescribes UTF-8.
  const configured = isNotebookPath(path) ? undefined : workspace.getEncodings?.(path);
  const { text, encoding, lossy } = await decodeText(content, configured ?? {});
  if (text.includes('\0')) throw new UserError('binary_file', `${path} is binary. Use the shell on it.`);
  const readOnlyReason = lossy
    ? `it is not valid ${encoding ?? 'UTF-8'}, so some characters are wrong; the user can name its legacy encoding in the fallbackEncoding setting`
    : undefined;
  return { raw: text, content, unsaved: false, encoding, readOnlyReason };
}

/** Returns the unsaved document's text, or else the file's. `path` must be resolved. */
export async function readCurrentText(workspace: Workspace, path: string): Promise<FileText | undefined> {
  const content = readCurrentContent(workspace, path);
  if (content === undefined) return undefined;
  const text = await decodeContent(workspace, path, content);
  if (!isNotebookPath(path)) return text;
  const notebookJson = stripBom(text.raw);
  // An invalid notebook, such as one with conflict markers, stays plain text so that it can be repaired.
  const cells = formatNotebook(notebookJson);
  return cells
    ? { ...text, raw: cells, notebookJson }
    : { ...text, formatNotice: 'This is not a valid notebook of format 4, so its stored text is shown' };
}

/** The inverse of `readCurrentText`: returns the content that gives `path` the text `raw`, in its present format. */
export async function encodeFileText(
  workspace: Workspace,
  path: string,
  current: FileText | undefined,
  raw: string,
): Promise<FileText['content']> {
  const hasCells = isNotebookPath(path) && (hasCellHeaders(raw) || (current?.notebookJson && !/^\s*\{/.test(raw)));
  const text = (hasCells ? applyNotebookText(current?.notebookJson ?? EMPTY_NOTEBOOK, raw) : raw).toWellFormed();
  const { encoding } = current ?? (await decodeContent(workspace, path, Buffer.alloc(0)));
  return encoding ? encodeText(text, encoding) : text;
}

export async function readExistingText(workspace: Workspace, path: string): Promise<FileText> {
  return requireText(path, await readCurrentText(workspace, path));
}

export function requireText(path: string, text: FileText | undefined): FileText {
  if (!text) throw new UserError('no_such_file', `There is no file ${path}. list_files finds files by name.`);
  return text;
}

export async function readText(workspace: Workspace, path: string): Promise<string> {
  return normalizeText((await readExistingText(workspace, resolveAndClassifyPath(workspace, path).path)).raw);
}
