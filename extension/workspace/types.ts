import type { ConfiguredEncodings } from './encodings';
import type { SandboxProbe } from './sandbox/types';

/** The editor's view of files. The command line has none. */
export interface Documents {
  /** The text of an open document that has unsaved changes. */
  getUnsavedText(path: string): string | undefined;
  /** The real paths of the documents that have unsaved changes. */
  listUnsavedPaths(): string[];
  /** Changes such a document as an edit that the user can undo, and leaves it unsaved. */
  replaceUnsaved(path: string, text: string): Promise<void>;
  /** Call before changing a file. The returned function waits briefly and lists the errors that are new. */
  watchErrors(path: string): Promise<() => Promise<string[]>>;
}

export interface Workspace {
  /** Absolute. The first is where commands run and relative paths start; there may be none. */
  folders: string[];
  trusted: boolean;
  documents?: Documents;
  getEncodings?(path: string): ConfiguredEncodings | undefined;
  /** The path of `rg`. */
  getRipgrepPath(): Promise<string>;
  /** Finds the operating system's sandbox. Without this, there is none. */
  probeSandbox?(): Promise<SandboxProbe>;
}
