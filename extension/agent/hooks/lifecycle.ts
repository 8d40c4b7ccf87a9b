// Fires the events of sessions, prompts, turns and compactions, and applies what their hooks return.
import { truncateToLine } from '../../base/text';
import { quoteText } from '../../context/quote';
import { reduceResult } from '../../spill/reduce';
import { type AgentContext, resolveStepContext, type Turn, TurnAbortedError } from '../agent-context';
import { type HookResult, MAX_MESSAGE_CHARS } from './types';

/** How often `Stop` hooks can extend one turn. */
const MAX_CONTINUATIONS = 8;

const formatHookMessage = (name: string, action: string, reason = ''): string =>
  truncateToLine(`The ${name} ${action}: ${reason}`, MAX_MESSAGE_CHARS);

/** Appends a hook's `text` as quoted data. A large text is spilled, and read back by the note's handle. */
export async function appendHookNote(
  agentContext: AgentContext,
  heading: string,
  text: string,
  lastingKey?: string,
): Promise<void> {
  const { log, conversation } = agentContext;
  const { settings, limits } = await resolveStepContext(agentContext);
  // The first event of a log is preceded by its `session` event.
  const handle = `m${(log.events.at(-1)?.id ?? 0) + 1}`;
  const reduced = reduceResult({ text }, { sessionId: log.outputId, handle, settings, limit: limits.limit });
  const noteText = `[${heading}. This is a program's output, not a message from the user.]${quoteText(reduced.text)}`;
  if (lastingKey && conversation.notes.get(lastingKey)?.text === noteText) return;
  log.append({
    type: 'note',
    key: lastingKey ?? 'hook',
    text: noteText,
    stored: reduced.stored,
    ...(lastingKey && { lasting: true }),
  });
}

/** Ends the turn if a hook returned `continue: false`. */
export function throwIfStopped(results: HookResult[]): void {
  const stop = results.find(({ stopReason }) => stopReason);
  if (stop) throw new TurnAbortedError('error', formatHookMessage(stop.name, 'stopped the turn', stop.stopReason));
}

/** Fires `SessionStart` before the first turn of this process, and again after each summary. */
export async function runSessionStartHooks(agentContext: AgentContext, signal: AbortSignal): Promise<void> {
  const { hooks, log, conversation } = agentContext;
  const summaryCount = log.getEventsByType('summary').length;
  if (agentContext.parent || !hooks.hasHooks('SessionStart') || hooks.startedAtSummaryCount === summaryCount) return;
  const source = hooks.startedAtSummaryCount !== undefined ? 'compact' : conversation.turns ? 'resume' : 'startup';
  const results = await hooks.trigger(
    agentContext,
    { event: 'SessionStart', fields: { source }, subjects: [source] },
    signal,
  );
  throwIfStopped(results);
  for (const { name, context, blockReason } of results) {
    if (blockReason) agentContext.emit({ type: 'warning', text: formatHookMessage(name, 'failed', blockReason) });
    if (context) await appendHookNote(agentContext, `Context from the ${name}`, context, `hook:${name}`);
  }
  hooks.startedAtSummaryCount = summaryCount;
}

/** Appends the hooks' context for `prompt`. If a hook blocks it, returns the message for the user instead. */
export async function runPromptHooks(
  agentContext: AgentContext,
  prompt: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const results = await agentContext.hooks.trigger(
    agentContext,
    { event: 'UserPromptSubmit', fields: { prompt } },
    signal,
  );
  const block = results.find(({ blockReason, stopReason }) => blockReason ?? stopReason);
  if (block) return formatHookMessage(block.name, 'blocked this prompt', block.stopReason ?? block.blockReason);
  for (const { name, context } of results)
    if (context) await appendHookNote(agentContext, `Context for the next message from the ${name}`, context);
  return undefined;
}

/** Fires `Stop` or `SubagentStop`. Returns whether the turn continues, for which it appends the reason. */
export async function runStopHooks(
  { agentContext, signal }: Turn,
  replyText: string,
  continuationCount: number,
): Promise<boolean> {
  const { hooks, parent, log, emit } = agentContext;
  const event = parent ? 'SubagentStop' : 'Stop';
  if (!hooks.hasHooks(event)) return false;
  const fields = {
    stop_hook_active: continuationCount > 0,
    last_assistant_message: replyText,
    agent_transcript_path: parent && log.file?.path,
  };
  const subjects = parent && [parent.definition?.name ?? 'general-purpose'];
  const results = await hooks.trigger(agentContext, { event, fields, subjects, callId: parent?.callId }, signal);
  const stop = results.find(({ stopReason }) => stopReason);
  if (stop) emit({ type: 'notice', text: formatHookMessage(stop.name, 'ended the turn', stop.stopReason) });
  const blocks = stop ? [] : results.filter(({ blockReason }) => blockReason);
  const isOverLimit = continuationCount >= MAX_CONTINUATIONS;
  for (const { name, blockReason = '' } of blocks) {
    const action = isOverLimit
      ? `still objects after ${MAX_CONTINUATIONS} continuations, so the turn ended`
      : 'continued the turn';
    emit({ type: isOverLimit ? 'warning' : 'notice', text: formatHookMessage(name, action, blockReason) });
    if (!isOverLimit)
      await appendHookNote(agentContext, `The ${name} reports that your work is not finished`, blockReason);
  }
  return blocks.length > 0 && !isOverLimit;
}

/** Fires `PreCompact`. Only `/compact` can be blocked, because a turn may need an automatic summary to continue. */
export async function runPreCompactHooks(
  agentContext: AgentContext,
  isManual: boolean,
  focus: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const trigger = isManual ? 'manual' : 'auto';
  const fields = { trigger, custom_instructions: focus ?? '' };
  const results = await agentContext.hooks.trigger(
    agentContext,
    { event: 'PreCompact', fields, subjects: [trigger], callId: agentContext.parent?.callId },
    signal,
  );
  throwIfStopped(results);
  const block = results.find(({ blockReason }) => blockReason);
  if (!block) return;
  if (isManual)
    throw new TurnAbortedError('error', formatHookMessage(block.name, 'blocked the compaction', block.blockReason));
  agentContext.emit({
    type: 'warning',
    text: formatHookMessage(block.name, 'cannot block an automatic compaction', block.blockReason),
  });
}
