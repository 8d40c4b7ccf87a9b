// The hook formats of other agents, as differences from Claude Code's.

export const HOOK_EVENTS = [
  'SessionStart',
  'SessionEnd',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'Stop',
  'SubagentStop',
  'PreCompact',
  'Notification',
] as const;

export type HookEvent = (typeof HOOK_EVENTS)[number];

/** A hook's standard input, with Claude Code's field names. */
export type HookInput = Record<string, unknown>;

export interface Dialect {
  /** The events by their names in a file. */
  events: Map<string, HookEvent>;
  timeoutSeconds: number;
  /** The dialect's tool names by Claude Code's. Matchers accept both. */
  toolNames?: Map<string, string>;
  /** Returns the dialect's own input fields, which are sent in addition to Claude Code's. */
  getExtraInput?(input: HookInput): HookInput;
}

const PASCAL_CASE_EVENTS = new Map(HOOK_EVENTS.map((event) => [event, event]));

const COPILOT_TOOL_NAMES = new Map(
  Object.entries({
    Bash: 'bash',
    Read: 'view',
    Edit: 'edit',
    Write: 'create',
    Grep: 'grep',
    Glob: 'glob',
    WebFetch: 'web_fetch',
    Agent: 'task',
  }),
);

export const CLAUDE_CODE: Dialect = { events: PASCAL_CASE_EVENTS, timeoutSeconds: 600 };

export const COPILOT_EDITOR: Dialect = { events: PASCAL_CASE_EVENTS, timeoutSeconds: 30 };

export const COPILOT_CLI: Dialect = {
  events: new Map([
    ['sessionStart', 'SessionStart'],
    ['sessionEnd', 'SessionEnd'],
    ['userPromptSubmitted', 'UserPromptSubmit'],
    ['preToolUse', 'PreToolUse'],
    ['postToolUse', 'PostToolUse'],
    ['agentStop', 'Stop'],
    ['subagentStop', 'SubagentStop'],
    ['preCompact', 'PreCompact'],
    ['notification', 'Notification'],
  ]),
  timeoutSeconds: 30,
  toolNames: COPILOT_TOOL_NAMES,
  getExtraInput: ({ session_id, transcript_path, tool_name, tool_input, tool_response }) => ({
    sessionId: session_id,
    transcriptPath: transcript_path,
    timestamp: Date.now(),
    toolName: COPILOT_TOOL_NAMES.get(String(tool_name)) ?? tool_name,
    toolArgs: tool_input && JSON.stringify(tool_input),
    toolResult: tool_response && { resultType: 'success', textResultForLlm: (tool_response as HookInput).output },
  }),
};
