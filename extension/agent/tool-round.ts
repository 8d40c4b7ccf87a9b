import { logError } from '../base/logger';
import { quoteText } from '../context/quote';
import { getErrorMessage, UserError } from '../base/errors';
import { PermissionDeniedError } from '../permissions/types';
import type { Instruction, ToolCall } from '../session/content';
import type { SessionEvent } from '../session/events';
import { reduceResult } from '../spill/reduce';
import { selectTools } from '../tools';
import { describeToolCall, getToolKind } from '../tools/describe';
import type { Tool, ToolContext, ToolKind, ToolOutput } from '../tools/types';
import { loadPathInstructions } from '../instructions';
import { EditBatch } from './edit-batch';
import { applyToolHookResults, runToolWithHooks } from './hooks/tool-hooks';
import { appendInstructions } from './messages';
import type { StepContext, AgentContext, Turn } from './agent-context';
import { loadReadDenialCheck } from '../permissions/restrictions';

const MAX_CONCURRENT_TOOL_CALLS = 8;
/** These tools write nothing, or take their own checkpoint. */
const KINDS_WITHOUT_SCAN: ToolKind[] = ['read', 'search', 'command'];

function startCall({ log }: AgentContext, { id: callId, name }: ToolCall): string {
  // Incrementing the last handle, instead of counting calls, keeps handles unique in a log with damaged lines.
  const handleNumber = Number(log.getEventsByType('tool_start').at(-1)?.handle.slice(1) ?? 0) + 1;
  return log.append({ type: 'tool_start', callId, name, handle: `r${handleNumber}` }).handle;
}

/** Appends an error result for every open call without running it. `reason` is shown for calls that had not started. */
export function closeOpenCalls(agentContext: AgentContext, reason: string): void {
  const { conversation, log } = agentContext;
  for (const call of conversation.openCalls) {
    const startEvent = log.branch.findLast(
      (event): event is SessionEvent<'tool_start'> => event.type === 'tool_start' && event.callId === call.id,
    );
    log.append({
      type: 'tool_result',
      callId: call.id,
      name: call.name,
      handle: startEvent?.handle ?? startCall(agentContext, call),
      text: startEvent
        ? 'The session was interrupted during this call. It may have taken effect in whole or in part: check before you repeat it.'
        : `Not run: ${reason}.`,
      isError: true,
      outcome: startEvent ? 'interrupted' : 'not run',
    });
  }
}

function parseCallInput({ name, input }: ToolCall): unknown {
  try {
    return JSON.parse(input.trim() || '{}');
  } catch (error) {
    throw new UserError(
      'invalid_arguments',
      `The arguments for ${name} are not valid JSON (${getErrorMessage(error)}); nothing was run.`,
      { cause: error },
    );
  }
}

export function createToolContext(
  turn: Turn,
  { settings, limits }: StepContext,
  callId: string,
  handle: string,
): ToolContext {
  const { agentContext, signal } = turn;
  const { workspace, log, conversation, approvals, parent } = agentContext;
  const context: ToolContext = {
    workspace,
    settings,
    log,
    changes: parent ? { log: parent.agentContext.log, callId: parent.callId } : { log, callId },
    callId,
    handle,
    limit: limits.limit,
    signal,
    requestPermission: (permission, withdrawal) =>
      approvals.ask(permission, {
        callId,
        agent: parent?.agent,
        signal: withdrawal ? AbortSignal.any([signal, withdrawal]) : signal,
      }),
    askQuestion: async (question, withdrawal = signal) =>
      agentContext.services.host.interactive && agentContext.questions
        ? agentContext.questions.askQuestion(
            workspace.redactor.redactValue(question),
            AbortSignal.any([signal, withdrawal]),
          )
        : { type: 'skipped' },
    reportProgress: (text) => agentContext.emit({ type: 'progress', callId, text }),
    getFileViews: (path) => conversation.getFileViews(path),
    isInContext: (eventId) => conversation.isInContext(eventId),
    isToolAvailable: (name) => turn.tools.some((tool) => tool.name === name),
    runSubAgent: (task) => agentContext.runSubAgent(turn, task, context),
  };
  return context;
}

async function executeTool(turn: Turn, call: ToolCall, tools: Tool[], context: ToolContext): Promise<ToolOutput> {
  try {
    const tool = tools.find(({ name }) => name === call.name);
    if (!tool)
      throw new UserError(
        'unknown_tool',
        `There is no tool named ${JSON.stringify(call.name)}. The tools are: ${tools.map(({ name }) => name).join(', ')}.`,
      );
    const input = parseCallInput(call);
    if (turn.agentContext.hooks.hasHooks('PreToolUse', 'PostToolUse'))
      return await runToolWithHooks(turn, tool, input, context);
    await context.requestPermission({ kind: 'tool', name: tool.name, input });
    return await tool.run(input, context);
  } catch (error) {
    if (error instanceof PermissionDeniedError) {
      const userReason = error.reason && context.workspace.redactor.redactText(error.reason);
      return {
        text: userReason ? `${error.message} The user's reason:${quoteText(userReason)}` : error.message,
        isError: true,
        outcome: 'refused',
        userReason,
      };
    }
    if (context.signal.aborted) return { text: 'The user stopped this call.', isError: true, outcome: 'stopped' };
    logError('Tool call failed', error, { handle: context.handle });
    return { text: getErrorMessage(error), isError: true };
  }
}

/** Runs `call`, appends its result, and returns the instructions that it activates. */
async function runCall(
  turn: Turn,
  stepContext: StepContext,
  call: ToolCall,
  editBatch: EditBatch,
): Promise<Instruction[]> {
  const { log, conversation, workspace } = turn.agentContext;
  const handle = startCall(turn.agentContext, call);
  const output = await executeTool(
    turn,
    call,
    selectTools(turn.tools, stepContext),
    editBatch.wrapContext(createToolContext(turn, stepContext, call.id, handle)),
  );
  const { images, isError, outcome, status, file, otherFiles, stays, userReason } = output;
  // Redacted before `reduceResult` truncates it or writes it to a spill file.
  const text = workspace.redactor.redactText(output.text.trim() ? output.text : '(The tool returned nothing.)');
  const isRefetch = file?.lines && conversation.evictedFilePaths.has(file.path);
  log.append({
    type: 'tool_result',
    callId: call.id,
    name: call.name,
    handle,
    ...{ images, isError, outcome, status, file, otherFiles, userReason },
    ...reduceResult(
      { ...output, text },
      { sessionId: log.outputId, handle, settings: stepContext.settings, limit: stepContext.limits.limit },
    ),
    stays: stays ?? (isRefetch ? 'turn' : undefined),
  });
  const { paths } = describeToolCall(call);
  const isLoaded = (key: string): boolean => conversation.notes.has(key);
  const nestedInstructions = paths.length
    ? await loadPathInstructions(workspace, paths, isLoaded, await loadReadDenialCheck(workspace))
    : [];
  return [...(output.instructions ?? []), ...nestedInstructions];
}

/** Groups consecutive concurrent calls into batches. Any other call is a batch of its own, and order is preserved. */
function groupIntoBatches(calls: ToolCall[], tools: Tool[]): ToolCall[][] {
  const isConcurrent = (call: ToolCall): boolean => tools.find(({ name }) => name === call.name)?.concurrent ?? true;
  const batches: ToolCall[][] = [];
  for (const call of calls) {
    const batch = batches.at(-1);
    if (batch && batch.length < MAX_CONCURRENT_TOOL_CALLS && [...batch, call].every(isConcurrent)) batch.push(call);
    else batches.push([call]);
  }
  return batches;
}

/** Runs the last reply's calls and saves a result for each. */
export async function runOpenCalls(turn: Turn, stepContext: StepContext): Promise<void> {
  const { agentContext, tools, signal } = turn;
  const instructions: Instruction[] = [];
  const editBatch = new EditBatch(agentContext, selectTools(tools, stepContext));
  agentContext.setActivity({ state: 'tools' });
  for (const batch of groupIntoBatches(agentContext.conversation.openCalls, tools)) {
    if (signal.aborted) break;
    // Keeps the changes of earlier commands in order with those of this batch.
    if (batch.some(({ name }) => !KINDS_WITHOUT_SCAN.includes(getToolKind(name))))
      await agentContext.workspace.checkpoints.recordJobChanges();
    // If saving one result fails, the other calls of the batch must still settle before the turn ends.
    for (const settled of await Promise.allSettled(batch.map((call) => runCall(turn, stepContext, call, editBatch)))) {
      if (settled.status === 'rejected') throw settled.reason;
      instructions.push(...settled.value);
    }
  }
  closeOpenCalls(agentContext, 'the user stopped the turn');
  appendInstructions(agentContext, instructions);
  await applyToolHookResults(agentContext);
}
