import type { Approvals } from '../../permissions/approvals';
import type { Rule } from '../../permissions/rules';
import type { SessionLog } from '../../session/log';
import type { SessionWorkspace } from '../../workspace/session-workspace';
import type { HookEvent, HookInput } from './dialects';
import type { HookOutput } from './output';

/** The limit on a hook's text in a notice, warning or approval request. */
export const MAX_MESSAGE_CHARS = 1000;

/** The part of `AgentContext` that running a hook needs. */
export interface HookContext {
  log: SessionLog;
  workspace: SessionWorkspace;
  approvals: Approvals;
  parent?: { agentContext: { log: SessionLog }; agent: string; definition?: { name: string } };
  emit(event: { type: 'warning' | 'notice'; text: string }): void;
}

/** One occurrence of an event. */
export interface HookTrigger {
  event: HookEvent;
  fields: HookInput;
  /** What matchers are tested against, such as a tool's names. Without it, matchers are ignored. */
  subjects?: string[];
  /** Evaluates a hook's `if` rule. Without it, a hook that has one does not run. */
  matchesCondition?(rule: Rule): Promise<boolean>;
  /** The call that the hooks' file changes are credited to. */
  callId?: string;
}

export interface HookResult extends HookOutput {
  /** Names the event and the command, for messages. */
  name: string;
}
