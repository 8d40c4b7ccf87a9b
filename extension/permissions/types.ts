import { UserError } from '../base/errors';

/** What a call is about to do. `path` is absolute, with symlinks resolved; `linkPath` is the path before resolution, if it differs. */
type Action =
  | { kind: 'read'; path: string; linkPath?: string; concern: 'outside' | 'secret' | 'rule' }
  /** `before` is `null` for a new file, and `after` for a deletion. A `protected` file can trigger code execution or change permissions. */
  | {
      kind: 'edit';
      path: string;
      linkPath?: string;
      before: string | null;
      after: string | null;
      movedFrom?: string;
      concern?: 'outside' | 'secret' | 'protected';
    }
  /** With `unsandboxedReason`, the model requests that the command run outside the sandbox. */
  | { kind: 'command'; command: string; cwd: string; shell: 'posix' | 'powershell'; unsandboxedReason?: string }
  /** `command` is the sandboxed command that connects to `host`. */
  | { kind: 'host'; host: string; url: string; command?: string }
  | { kind: 'mcp_tool'; server: string; tool: string; input: string; readOnly: boolean }
  /** `launch` is the command line or URL that a workspace file configures. */
  | { kind: 'mcp_server'; server: string; launch: string }
  /** `definition` is the whole text of the hooks or `allow` rules that `file` declares. */
  | { kind: 'definition'; subject: 'hooks' | 'allow rules'; file: string; definition: string }
  /** Any tool call, before it runs. Allowed unless a rule matches its name or arguments. */
  | { kind: 'tool'; name: string; input: unknown };

export type EditPermission = Extract<Permission, { kind: 'edit' }>;

/** The combined edits of one reply to one file. `rule` describes the `ask` rule that covers the file. */
export type ProposedEdit = EditPermission & {
  rule?: string;
  /** The text to write instead of `after`, if the user changed the proposal. */
  revisedText?: string;
};

/** A `PreToolUse` hook's decision. `source` names the hook in the approval request. */
export type HookDecision = { effect: 'allow' } | { effect: 'ask'; source: string };

export type Permission = Action & { hookDecision?: HookDecision };

export type DefinitionPermission = Extract<Permission, { kind: 'definition' }>;

export type CommandPermission = Extract<Permission, { kind: 'command' }>;

/** Replaces the part of a scanned word whose value is known only at run time. */
export const UNKNOWN_TEXT = '\uFFFF';

export interface ScannedCommand {
  /** After quote removal, without leading assignments. Empty for a redirection. */
  words: string[];
  /** Whether standard input is a pipe, which `rg` then searches instead of the working directory. */
  isPiped?: boolean;
  redirect?: { path: string; isWrite: boolean };
}

/** The user or a rule denied a permission. `message` is for the model; `reason` is the user's text. */
export class PermissionDeniedError extends UserError {
  constructor(
    message: string,
    readonly reason?: string,
    readonly isUserResponse = false,
  ) {
    super('permission_denied', message);
  }
}
