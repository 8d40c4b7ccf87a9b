// Interprets a hook's exit code and output.
import * as z from 'zod';
import type { ProcessResult } from '../../workspace/processes/run-with-input';
import type { HookEvent } from './dialects';

export interface HookOutput {
  /** Set if the hook blocks. What that means depends on the event. */
  blockReason?: string;
  /** Set if the hook ends the turn with `continue: false`. */
  stopReason?: string;
  permission?: { effect: 'allow' | 'ask'; reason?: string };
  updatedInput?: Record<string, unknown>;
  updatedOutput?: unknown;
  /** For the model. */
  context?: string;
  /** For the user. */
  systemMessage?: string;
  /** Describes a failure that does not block. */
  error?: string;
}

const BLOCKING_EXIT_CODE = 2;
const NO_REASON = 'No reason was given.';
/** The events whose plain standard output is context for the model. */
const PLAIN_CONTEXT_EVENTS: HookEvent[] = ['SessionStart', 'UserPromptSubmit'];

// One invalid field must not discard a denial in another.
const text = z.string().optional().catch(undefined);
const object = z.record(z.string(), z.unknown()).optional().catch(undefined);
const outputSchema = z.object({
  continue: z.boolean().optional().catch(undefined),
  stopReason: text,
  systemMessage: text,
  decision: text,
  reason: text,
  additionalContext: text,
  permissionDecision: text,
  permissionDecisionReason: text,
  updatedInput: object,
  modifiedArgs: object,
  updatedToolOutput: z.unknown().optional(),
  updatedMCPToolOutput: z.unknown().optional(),
});

/** Claude Code nests the fields of an event in `hookSpecificOutput`, and Copilot's command line does not. */
function parseJsonOutput(stdout: string): z.output<typeof outputSchema> | undefined {
  if (!stdout.startsWith('{')) return undefined;
  try {
    const value = JSON.parse(stdout);
    return outputSchema.parse({ ...value, ...value.hookSpecificOutput });
  } catch {
    return undefined;
  }
}

export function parseHookOutput(event: HookEvent, result: ProcessResult): HookOutput {
  const { exitCode } = result;
  const [stdout, stderr] = [result.stdout.trim(), result.stderr.trim()];
  const json = parseJsonOutput(stdout);
  const decision = (json?.permissionDecision ?? json?.decision)?.toLowerCase();
  const reason = json?.permissionDecisionReason || json?.reason;
  const isBlocked = exitCode === BLOCKING_EXIT_CODE || decision === 'deny' || json?.decision === 'block';
  const isPlainContext = !json && exitCode === 0 && PLAIN_CONTEXT_EVENTS.includes(event);
  const output: HookOutput = {
    blockReason: isBlocked ? reason || stderr || (!json && stdout) || NO_REASON : undefined,
    stopReason: json?.continue === false ? json.stopReason || NO_REASON : undefined,
    updatedInput: json?.updatedInput ?? json?.modifiedArgs,
    updatedOutput: json?.updatedToolOutput ?? json?.updatedMCPToolOutput,
    context: isPlainContext ? stdout : json?.additionalContext,
    systemMessage: json?.systemMessage,
  };
  if (isBlocked) return output;
  if (decision === 'ask') output.permission = { effect: 'ask', reason };
  if (exitCode !== 0)
    output.error = `${exitCode === null ? 'was killed' : `exited with code ${exitCode}`}${stderr && `: ${stderr}`}`;
  else if (decision === 'allow' || decision === 'approve') output.permission = { effect: 'allow' };
  else if (decision === 'defer') output.error = 'returned "defer", which is not supported';
  else if (!json && !isPlainContext && stdout.startsWith('{')) output.error = 'printed invalid JSON';
  return output;
}
