import type { GeneratedDocument } from '../../commands/types';
import type { Agent } from '../../agent/types';
import type { Suggestion } from '../../protocol/to-panel';
import type { Attachment } from '../../session/content';
import type { ProposedEdit } from '../../permissions/types';
import type { FileChangeSet } from '../../workspace/changes';

export type TextAttachment = Extract<Attachment, { type: 'text' }>;

export type ViewLocation = 'side' | 'tab';

/** The editor features that the chat uses. The interface lets the chat be tested without VS Code. */
export interface EditorServices {
  getActiveAgent(): Agent;
  listRunningAgents(): readonly Agent[];
  /** Without an id, a new session. */
  openSession(id?: string): void;
  getGitBranch(): string | undefined;
  searchMentions(typed: string): Promise<Suggestion[]>;
  findMentionRanges(text: string): Promise<[start: number, end: number][]>;
  resolveMentions(text: string): Promise<Attachment[]>;
  /** The cursor position in a workspace file. The position is in `label`; `text` is constant. */
  getEditorContext(): TextAttachment | undefined;
  setUpProvider(how: 'key' | 'local' | 'editor' | 'chatgpt' | 'cloud'): Promise<void>;
  manageTrust(): Promise<void>;
  pickModel(): Promise<void>;
  /** Opens the settings at `key`, or at all of Longwick's. */
  openSettings(key?: string, isWorkspaceSetting?: boolean): Promise<void>;
  openFile(path: string, line?: number): Promise<void>;
  openDocument(document: GeneratedDocument): Promise<void>;
  openLink(url: string): Promise<void>;
  showChanges(agent: Agent, sets: FileChangeSet[], title: string): Promise<void>;
  showProposal(agent: Agent, approvalId: number, edit: ProposedEdit): Promise<void>;
  copy(text: string): Promise<void>;
  insert(text: string): Promise<void>;
}
