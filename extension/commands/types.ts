import type { Agent } from '../agent/types';
import type { Report } from '../protocol/report';
import type { Attachment, Prompt } from '../session/content';

/** The editor opens it as an untitled document, or read-only under `readOnlyName`. The command line prints it. */
export interface GeneratedDocument {
  type: 'document';
  language: string;
  text: string;
  readOnlyName?: string;
}

/** What the panel or the command line does once a command has run. */
export type CommandResult =
  /** `failure` makes the command line exit with an error after it prints the report. */
  | { type: 'report'; report: Report; failure?: string }
  | { type: 'notice'; text: string }
  /** The panel shows the appended events; the command line prints `text`. */
  | { type: 'logged'; text: string }
  | { type: 'prompt'; prompt: Prompt }
  /** Switch to a saved session, or to a new one. `deleted`: the current one is closed and gone. */
  | { type: 'session'; id?: string; deleted?: boolean }
  /** Put text in the message box. */
  | { type: 'draft'; text: string; attachments?: Attachment[] }
  | GeneratedDocument;

export interface Completion {
  /** The whole argument text to put after the command's name. */
  value: string;
  label?: string;
  detail?: string;
}

export interface Command {
  name: string;
  description: string;
  /** Such as `[focus]`. */
  arguments?: string;
  /** Its title in the palette, after `Longwick: `. Absent when it has no entry there. */
  palette?: string;
  /** A skill or custom command of the same name replaces it. */
  isOverridable?: boolean;
  /** Hidden from the palette, completion and `/help` while this is false. */
  available?(agent: Agent): Promise<boolean>;
  complete?(typed: string, agent: Agent): Promise<Completion[]>;
  /** Throws a `UserError` for a bad argument or a failure. */
  run(argument: string, agent: Agent): Promise<CommandResult>;
}
