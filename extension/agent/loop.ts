import { getToolCalls, getReplyText } from '../context/items';
import { imitatesRecord } from '../compaction/record';
import { getErrorMessage } from '../base/errors';
import { logError, logger } from '../base/logger';
import { truncateToLine } from '../base/text';
import type { ReplyStop } from '../session/content';
import type { SessionEvent } from '../session/events';
import type { Tool } from '../tools/types';
import type { Compactor } from '../compaction/compactor';
import { createCompactor } from './compaction-host';
import { type CompletedCall, type DetectedLoop, LoopDetector } from './loop-detector';
import { runStopHooks } from './hooks/lifecycle';
import { runStep } from './step';
import { containsTextToolCall } from './text-tool-call';
import { toTurnFailure, resolveStepContext, type AgentContext, type Turn, TurnAbortedError } from './agent-context';
import { recoverPendingChange } from '../workspace/change-journal';
import { closeOpenCalls, runOpenCalls } from './tool-round';
import type { TurnOutcome } from './types';

/** Stop reasons that end the turn. The tool calls of such a reply must not run. */
const TERMINAL_STOP_REASONS: Partial<Record<ReplyStop, ConstructorParameters<typeof TurnAbortedError>>> = {
  length: [
    'max_tokens',
    'The reply was cut off at the output limit. Ask the model to go on, or raise maxOutputTokens.',
  ],
  window: [
    'max_tokens',
    'The reply was cut off because the context window is full. Run /compact, then ask the model to go on.',
    'compact',
  ],
  refusal: ['refusal', 'The model declined to go on. Reword the request, or choose another model.', 'model'],
};

/** Limit on consecutive replies with stop reason `pause` or `invalid`. A long web search pauses a few times. */
const MAX_UNFINISHED_REPLIES = 20;

const RECORD_IMITATION_CORRECTION =
  '[That reply described a tool call the way a record does, but no tool was called and nothing ran. Make the call itself.]';

const TEXT_CALL_CORRECTION =
  '[That reply has a tool call written as text, so no tool was called and nothing ran. Make the call through the tool-calling interface. If it was only an example, say so without repeating it.]';

const LOOP_CORRECTION =
  '[You are repeating the same tool calls, and their results have not changed. Do not make them again: take a different approach, or end your turn and say what blocks you. To wait for something, use one call that blocks until it is done. If the repetition continues, the turn is stopped.]';

const MAX_TOOL_LIST_CHARS = 100;

/** Closes the tool calls and turn that a crash or a branch switch left open, without running any call again. */
export function closeInterruptedTurn(agentContext: AgentContext): void {
  recoverPendingChange(agentContext.log);
  closeOpenCalls(agentContext, 'the session was interrupted first');
  if (agentContext.conversation.openTurn) agentContext.log.append({ type: 'turn_end', ending: 'interrupted' });
}

/** Pairs each call of `reply` with its result among `events`. */
function getCompletedCalls(reply: SessionEvent<'reply'>, events: SessionEvent[]): CompletedCall[] {
  const results = new Map(events.flatMap((event) => (event.type === 'tool_result' ? [[event.callId, event]] : [])));
  return getToolCalls(reply.blocks).flatMap((call) => {
    const result = results.get(call.id);
    return result ? [{ call, result }] : [];
  });
}

/** Appends the corrective note or ends the turn, as `action` says. */
function handleLoop(agentContext: AgentContext, { action, toolNames, callCount }: DetectedLoop): void {
  logger.warn('Tool call loop detected', { session: agentContext.log.id, action, callCount });
  if (action === 'correct') return void agentContext.log.append({ type: 'note', key: 'loop', text: LOOP_CORRECTION });
  const calls = callCount === 1 ? 'the same call' : `the same ${callCount} calls`;
  throw new TurnAbortedError(
    'loop',
    `The turn stopped: the model kept repeating ${calls} (${truncateToLine(toolNames.join(', '), MAX_TOOL_LIST_CHARS)}) with unchanged results, even after a correction. Tell it what to do differently, or continue.`,
    'retry',
  );
}

/** Asks the model to make the call that it wrote as text, or ends the turn if `wasCorrected` already. */
function handleTextToolCall(agentContext: AgentContext, modelName: string, wasCorrected: boolean): void {
  if (!wasCorrected)
    return void agentContext.log.append({ type: 'note', key: 'correction', text: TEXT_CALL_CORRECTION });
  throw new TurnAbortedError(
    'error',
    `${modelName} wrote a tool call as text twice in a row, so the call did not run. Enable tool calling on its server (llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or choose a model that supports tools.`,
    'model',
  );
}

async function runSteps(turn: Turn, compactor: Compactor, outcome: TurnOutcome): Promise<void> {
  const { agentContext, signal } = turn;
  const { conversation } = agentContext;
  let wasImitationCorrected = false;
  let unfinishedCount = 0;
  let wasTextCallCorrected = false;
  const loopDetector = new LoopDetector();
  let promptCount = 0;
  let continuationCount = 0;
  for (;;) {
    const { reply, stepContext } = await runStep(turn, compactor);
    outcome.text = getReplyText(reply.blocks);
    const stop = TERMINAL_STOP_REASONS[reply.stop];
    if (stop) {
      closeOpenCalls(agentContext, 'your reply was cut off or withheld');
      throw new TurnAbortedError(...stop);
    }
    if (reply.stop === 'invalid') closeOpenCalls(agentContext, 'the arguments did not match the schema');
    unfinishedCount = reply.stop === 'pause' || reply.stop === 'invalid' ? unfinishedCount + 1 : 0;
    if (unfinishedCount >= MAX_UNFINISHED_REPLIES)
      throw new TurnAbortedError(
        'error',
        `The provider left ${unfinishedCount} replies in a row unfinished. Try again, or choose another model.`,
        'retry',
      );

    // A steering message starts the count again, since it may ask for the repetition.
    if (promptCount !== agentContext.log.getEventsByType('user').length) loopDetector.reset();
    promptCount = agentContext.log.getEventsByType('user').length;

    const toolNames = turn.tools.map(({ name }) => name);
    if (conversation.openCalls.length) {
      wasTextCallCorrected = false;
      const eventCount = agentContext.log.events.length;
      await runOpenCalls(turn, stepContext);
      signal.throwIfAborted();
      const loop = loopDetector.recordStep(getCompletedCalls(reply, agentContext.log.events.slice(eventCount)));
      if (loop) handleLoop(agentContext, loop);
    } else if (!wasImitationCorrected && conversation.compactions.length && imitatesRecord(outcome.text)) {
      wasImitationCorrected = true;
      agentContext.log.append({ type: 'note', key: 'correction', text: RECORD_IMITATION_CORRECTION });
    } else if (reply.stop === 'end' && containsTextToolCall(outcome.text, toolNames)) {
      handleTextToolCall(agentContext, stepContext.model.name, wasTextCallCorrected);
      wasTextCallCorrected = true;
    } else if (!unfinishedCount && !(await runStopHooks(turn, outcome.text, continuationCount++))) break;
  }
  signal.throwIfAborted();
  if (!outcome.text.trim())
    agentContext.emit({ type: 'warning', text: 'The model ended its turn with an empty reply.' });
}

/** Runs the open turn to completion and appends its `turn_end`. Failures are returned in the outcome. */
export async function runTurn(
  agentContext: AgentContext,
  resolveTools: (agentContext: AgentContext, signal: AbortSignal) => Promise<Tool[]>,
  signal: AbortSignal,
): Promise<TurnOutcome> {
  const outcome: TurnOutcome = { ending: 'end_turn', text: '' };
  const compactor = createCompactor(agentContext, signal);
  const checkpoints = agentContext.parent ? undefined : agentContext.workspace.checkpoints;
  try {
    checkpoints?.beginTurn();
    await runSteps({ agentContext, tools: await resolveTools(agentContext, signal), signal }, compactor, outcome);
  } catch (error) {
    Object.assign(outcome, toTurnFailure(error, signal));
  }
  await checkpoints?.endTurn();
  const { text, ...end } = outcome;
  const quota = agentContext.parent || signal.aborted ? undefined : await agentContext.quota.readCurrentWindows();
  try {
    closeOpenCalls(agentContext, 'the turn ended first');
    agentContext.log.append({ type: 'turn_end', ...end, ...(quota && { quota }) });
  } catch (error) {
    logError('Saving the end of the turn failed', error);
    return { ending: 'error', text, message: getErrorMessage(error), remedy: 'retry' };
  }

  try {
    if (outcome.ending === 'end_turn' && !agentContext.parent)
      await compactor.compactAfterTurn(await resolveStepContext(agentContext));
  } catch (error) {
    // The reply is complete, so this is only a warning. The next turn retries the compaction.
    if (signal.aborted) return outcome;
    logError('Compaction after the turn failed', error);
    agentContext.emit({ type: 'warning', text: getErrorMessage(error) });
  }
  return outcome;
}
