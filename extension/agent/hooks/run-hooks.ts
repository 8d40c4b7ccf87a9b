// Runs the hooks that match one occurrence of an event. Loaded when the first hook matches.
import { getErrorMessage } from '../../base/errors';
import { truncateToLine } from '../../base/text';
import type { ApprovalMode } from '../../permissions/session-mode';
import { addLoginPath, waitForLoginPath } from '../../workspace/processes/login-path';
import { runWithInput } from '../../workspace/processes/run-with-input';
import type { Hook } from './config';
import type { HookInput } from './dialects';
import { type HookOutput, parseHookOutput } from './output';
import { type HookResult, type HookContext, MAX_MESSAGE_CHARS } from './types';

const MAX_COMMAND_CHARS = 80;
const PERMISSION_MODES: Record<ApprovalMode, string> = {
  ask: 'default',
  acceptEdits: 'acceptEdits',
  auto: 'auto',
  allowAll: 'bypassPermissions',
};

function buildInput({ log, approvals, workspace, parent }: HookContext, hook: Hook, fields: HookInput): string {
  const sessionLog = parent?.agentContext.log ?? log;
  const input = workspace.redactor.redactValue({
    session_id: sessionLog.id,
    transcript_path: sessionLog.file?.path ?? '',
    cwd: workspace.folders[0] ?? hook.cwd,
    permission_mode: approvals.isPlanMode() ? 'plan' : PERMISSION_MODES[approvals.mode],
    hook_event_name: hook.event,
    ...(parent && { agent_id: parent.agent, agent_type: parent.definition?.name ?? 'general-purpose' }),
    ...fields,
  });
  return `${JSON.stringify({ ...input, ...hook.dialect.getExtraInput?.(input) })}\n`;
}

async function runHook(
  agentContext: HookContext,
  hook: Hook,
  fields: HookInput,
  signal: AbortSignal,
): Promise<HookOutput> {
  const { redactor } = agentContext.workspace;
  const env: NodeJS.ProcessEnv = {
    ...addLoginPath(redactor.createChildEnvironment()),
    ELECTRON_RUN_AS_NODE: undefined,
    CLAUDE_PROJECT_DIR: hook.projectDirectory,
  };
  const expandVariables = (text: string): string =>
    text.replace(/\$\{(\w+)\}|\$(\w+)/g, (reference, braced, bare) => env[braced ?? bare] ?? reference);
  const expandProjectDirectory = (text: string): string =>
    text.replaceAll('${CLAUDE_PROJECT_DIR}', () => hook.projectDirectory);
  for (const [name, value] of Object.entries(hook.env ?? {})) env[name] = expandVariables(value);
  const timeout = AbortSignal.timeout(Math.ceil(hook.timeoutSeconds * 1000));
  try {
    const result = await runWithInput({
      command: hook.args ? expandProjectDirectory(hook.command) : hook.command,
      args: hook.args?.map(expandProjectDirectory),
      cwd: hook.cwd,
      env,
      input: buildInput(agentContext, hook, fields),
      signal: AbortSignal.any([signal, timeout]),
    });
    return redactor.redactValue(parseHookOutput(hook.event, result));
  } catch (error) {
    if (signal.aborted) return {};
    return {
      error: timeout.aborted
        ? `timed out after ${hook.timeoutSeconds} s`
        : `could not start in ${hook.cwd}: ${getErrorMessage(error)}`,
    };
  }
}

function reportOutput({ emit }: HookContext, { name, error, systemMessage }: HookResult): void {
  if (error) emit({ type: 'warning', text: truncateToLine(`The ${name} ${error}`, MAX_MESSAGE_CHARS) });
  if (systemMessage)
    emit({ type: 'notice', text: truncateToLine(`From the ${name}: ${systemMessage}`, MAX_MESSAGE_CHARS) });
}

/** Runs `hooks` in parallel. */
export async function runHooks(
  agentContext: HookContext,
  hooks: Hook[],
  fields: HookInput,
  signal: AbortSignal,
): Promise<HookResult[]> {
  const { redactor } = agentContext.workspace;
  await waitForLoginPath();
  const results = await Promise.all(
    hooks.map(async (hook) => ({
      name: `${hook.event} hook \`${truncateToLine(redactor.redactText(hook.command), MAX_COMMAND_CHARS)}\``,
      ...(await runHook(agentContext, hook, fields, signal)),
    })),
  );
  signal.throwIfAborted();
  for (const result of results) reportOutput(agentContext, result);
  return results;
}
