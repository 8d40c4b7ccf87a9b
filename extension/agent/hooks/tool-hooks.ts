// Runs a tool call between its `PreToolUse` and `PostToolUse` hooks.
import { truncateToLine } from '../../base/text';
import { quoteText } from '../../context/quote';
import { matchPermission } from '../../permissions/restrictions';
import { matchesWildcard, type Rule } from '../../permissions/rules';
import { type HookDecision, type Permission, PermissionDeniedError } from '../../permissions/types';
import { describeToolCall, getToolKind } from '../../tools/describe';
import { parseJsonString } from '../../tools/mcp/arguments';
import type { Tool, ToolContext, ToolOutput } from '../../tools/types';
import { getWorkingDirectory } from '../../workspace/paths';
import { SHELL_KIND } from '../../workspace/processes/launch';
import type { Workspace } from '../../workspace/types';
import type { AgentContext, Turn } from '../agent-context';
import type { HookInput } from './dialects';
import { appendHookNote, throwIfStopped } from './lifecycle';
import { toAbsolutePath, toHookInput, toToolArguments } from './tool-input';
import { type HookResult, MAX_MESSAGE_CHARS } from './types';

/** A call as a hook sees it. The first of `names` is its `tool_name`. */
interface HookCall {
  names: string[];
  input: HookInput;
}

/** The kind of permission that a tool's own arguments determine, and that a hook's decision therefore applies to. */
const PERMISSION_KINDS = new Map<string, Permission['kind']>([
  ['Bash', 'command'],
  ['Edit', 'edit'],
  ['Write', 'edit'],
  ['Read', 'read'],
  ['Grep', 'read'],
  ['Glob', 'read'],
  ['WebFetch', 'host'],
]);

/** The results whose notes follow the current round of calls, because a note cannot come between two tool results. */
const pendingResults = new WeakMap<AgentContext, (HookResult & { handle: string })[]>();

/** A call that edits several files is presented as one `Edit` for each, so that a hook finds `file_path`. */
function listHookCalls(workspace: Workspace, { name, peerNames }: Tool, input: HookInput): HookCall[] {
  if (name === 'mcp_call_tool') return [{ names: [String(input.name)], input: parseMcpArguments(input.arguments) }];
  const [primaryName = name, ...aliases] = peerNames?.claudeCode ?? [];
  const names = [primaryName, name, ...aliases.filter((alias) => alias !== 'Bash' && alias !== 'PowerShell')];
  const fields = toHookInput(workspace, name, input);
  const paths =
    getToolKind(name) === 'edit' && !fields.file_path
      ? describeToolCall({ type: 'call', id: '', name, input: JSON.stringify(input) }).paths
      : [];
  if (!paths.length) return [{ names, input: fields }];
  return paths.map((path) => ({ names, input: { ...fields, file_path: toAbsolutePath(workspace, path) } }));
}

function parseMcpArguments(value: unknown): HookInput {
  return { ...(parseJsonString(value) as object) };
}

async function matchesCondition(workspace: Workspace, rule: Rule, { names, input }: HookCall): Promise<boolean> {
  const [name = ''] = names;
  if (!matchesWildcard(rule.tool, name === 'Write' ? 'Edit' : name)) return false;
  const path = String(input.file_path);
  const permissions: Record<string, Permission> = {
    Bash: { kind: 'command', command: String(input.command), cwd: getWorkingDirectory(workspace), shell: SHELL_KIND },
    Read: { kind: 'read', path, concern: 'rule' },
    Edit: { kind: 'edit', path, before: null, after: '' },
  };
  const permission = rule.specifier && permissions[rule.tool];
  // A specifier that cannot be evaluated must not skip a guard.
  return !permission || (await matchPermission([{ ...rule, effect: 'ask' }], permission, workspace)).length > 0;
}

/** Returns the results for each of `calls`. */
async function triggerToolHooks(
  { agentContext }: Turn,
  calls: HookCall[],
  context: ToolContext,
  output?: ToolOutput,
): Promise<HookResult[][]> {
  const event = output ? 'PostToolUse' : 'PreToolUse';
  const resultsByCall: HookResult[][] = [];
  for (const call of calls) {
    const { names, input } = call;
    const response = output && {
      success: true,
      output: output.text,
      filePath: input.file_path,
      ...(names[0] === 'Bash' && { stdout: output.text, stderr: '', interrupted: false }),
    };
    const results = await agentContext.hooks.trigger(
      agentContext,
      {
        event,
        subjects: names,
        fields: { tool_name: names[0], tool_input: input, tool_use_id: context.callId, tool_response: response },
        matchesCondition: (rule) => matchesCondition(context.workspace, rule, call),
        callId: context.changes.callId,
      },
      context.signal,
    );
    resultsByCall.push(results);
    // The reason for a blocked call is in its result, and needs no note.
    const notes = results.map((result) => ({
      ...result,
      handle: context.handle,
      ...(!output && { blockReason: undefined }),
    }));
    pendingResults.set(agentContext, [...(pendingResults.get(agentContext) ?? []), ...notes]);
  }
  return resultsByCall;
}

/** `ask` takes precedence, and `allow` must cover every file of the call. */
function combineDecisions(resultsByCall: HookResult[][]): HookDecision | undefined {
  const asking = resultsByCall.flat().find(({ permission }) => permission?.effect === 'ask');
  const reason = asking?.permission?.reason;
  if (asking)
    return {
      effect: 'ask',
      source: `the ${asking.name}${reason ? ` (${truncateToLine(reason, MAX_MESSAGE_CHARS)})` : ''}`,
    };
  return resultsByCall.every((results) => results.some(({ permission }) => permission))
    ? { effect: 'allow' }
    : undefined;
}

function applyUpdatedInput({ name }: Tool, input: HookInput, call: HookCall, updatedInput: HookInput): HookInput {
  const fields = { ...call.input, ...updatedInput };
  return name === 'mcp_call_tool' ? { ...input, arguments: fields } : toToolArguments(name, fields);
}

function formatUpdatedOutput(value: unknown): string {
  const { stdout, output } = Object(value) as HookInput;
  const text = [value, stdout, output].find((candidate) => typeof candidate === 'string');
  return text ?? JSON.stringify(value);
}

/** Replaces `tool.run` and the `tool` permission before it. Rules and plan mode apply to the input that hooks leave. */
export async function runToolWithHooks(
  turn: Turn,
  tool: Tool,
  modelInput: unknown,
  context: ToolContext,
): Promise<ToolOutput> {
  const { workspace } = context;
  if (pendingResults.get(turn.agentContext)?.some(({ stopReason }) => stopReason))
    return { text: 'Not run: a hook stopped the turn.', isError: true, outcome: 'not run' };
  let input: HookInput = { ...(modelInput as object) };
  let calls = listHookCalls(workspace, tool, input);
  const resultsByCall = await triggerToolHooks(turn, calls, context);
  const results = resultsByCall.flat();
  const block = results.find(({ blockReason, stopReason }) => blockReason ?? stopReason);
  if (block)
    throw new PermissionDeniedError(
      `Not done: the ${block.name} blocked this. Its output:${quoteText(block.blockReason ?? block.stopReason ?? '')}`,
    );
  const updates = results.filter(({ updatedInput }) => updatedInput);
  if (updates.length && calls[0]) {
    input = applyUpdatedInput(
      tool,
      input,
      calls[0],
      Object.assign({}, ...updates.map(({ updatedInput }) => updatedInput)),
    );
    calls = listHookCalls(workspace, tool, input);
    const note = {
      name: updates[0]?.name ?? '',
      handle: context.handle,
      context: `The call ran with changed arguments: ${JSON.stringify(input)}`,
    };
    pendingResults.get(turn.agentContext)?.push(note);
  }

  const hookDecision = combineDecisions(resultsByCall);
  const toolName = calls[0]?.names[0] ?? '';
  const ownKind = toolName.startsWith('mcp__') ? 'mcp_tool' : PERMISSION_KINDS.get(toolName);
  // An ordinary read requests no permission of its own, so the question is asked about the call.
  const asksAboutCall = hookDecision?.effect === 'ask' && (!ownKind || ownKind === 'read');
  const isCovered = (permission: Permission): boolean =>
    !asksAboutCall &&
    permission.kind === ownKind &&
    // The hook has not seen the target of a redirect.
    (permission.kind !== 'host' || permission.host === URL.parse(String(input.url))?.host);
  await context.requestPermission({ kind: 'tool', name: tool.name, input, ...(asksAboutCall && { hookDecision }) });
  const output = await tool.run(input, {
    ...context,
    requestPermission: (permission, withdrawal) =>
      context.requestPermission(
        hookDecision && isCovered(permission) ? { ...permission, hookDecision } : permission,
        withdrawal,
      ),
  });
  if (output.isError) return output;

  // The call has taken effect, so stopping its hooks must not discard its result.
  const postResults = await triggerToolHooks(turn, calls, context, output).catch((error: unknown) => {
    if (context.signal.aborted) return [];
    throw error;
  });
  const updatedOutput = postResults.flat().findLast((result) => result.updatedOutput != null)?.updatedOutput;
  return updatedOutput === undefined
    ? output
    : { text: formatUpdatedOutput(updatedOutput), outcome: output.outcome, instructions: output.instructions };
}

/** Appends the notes of this round's hooks, then ends the turn if one of them asked for that. */
export async function applyToolHookResults(agentContext: AgentContext): Promise<void> {
  const results = pendingResults.get(agentContext) ?? [];
  pendingResults.delete(agentContext);
  for (const { name, handle, blockReason, context } of results) {
    const text = [blockReason, context].filter(Boolean).join('\n');
    if (text) await appendHookNote(agentContext, `The ${name} reports on ${handle}`, text);
  }
  throwIfStopped(results);
}
