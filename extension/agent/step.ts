import { buildRequest } from '../context/request';
import type { ModelRequest } from '../providers/types';
import type { ReplyBlock } from '../session/content';
import type { SessionEvent } from '../session/events';
import { type ModelResponse, streamWithRetry } from './model-client';
import type { Compactor } from '../compaction/compactor';
import {
  appendAttachmentInstructions,
  appendJobEndNotes,
  appendPendingNotes,
  appendPrompt,
  appendServerInstructions,
} from './messages';
import { runSessionStartHooks } from './hooks/lifecycle';
import { appendChangedFilesNote } from './changed-files';
import { ensurePrefix } from './prefix';
import { checkQuotaReserve } from './quota-stops';
import { Recovery } from './recovery';
import { resolveStepContextAndLoadModel, type StepContext, type AgentContext, type Turn } from './agent-context';

/**
 * Whether the last item is a paused reply, which is resent unchanged for the provider to finish. No other reply may end
 * a request.
 */
function isPaused({ conversation }: AgentContext): boolean {
  const { event, message } = conversation.items.at(-1) ?? {};
  return (
    event?.type === 'reply' &&
    event.stop === 'pause' &&
    message?.role === 'assistant' &&
    message.blocks === event.blocks
  );
}

/** Applies the settings changes and queued prompts that arrived since the last request. */
async function refreshStepContext({ agentContext, tools, signal }: Turn): Promise<StepContext> {
  signal.throwIfAborted();
  agentContext.checkBudget();
  await agentContext.services.redactor.refreshKeys();
  const stepContext = await resolveStepContextAndLoadModel(agentContext, signal);
  await checkQuotaReserve(agentContext, stepContext, signal);
  await ensurePrefix(agentContext, tools, stepContext);
  if (!isPaused(agentContext)) {
    await runSessionStartHooks(agentContext, signal);
    await agentContext.drainPromptQueue((prompt) => appendPrompt(agentContext, prompt, true), signal);
  }
  if (!isPaused(agentContext)) appendServerInstructions(agentContext);
  await appendAttachmentInstructions(agentContext);
  return stepContext;
}

async function compactIfNeeded(turn: Turn, compactor: Compactor): Promise<StepContext> {
  const countSummaries = (): number => turn.agentContext.log.getEventsByType('summary').length;
  const previousSummaryCount = countSummaries();
  let stepContext = await refreshStepContext(turn);
  await compactor.compactBeforeRequest(stepContext);
  // Summarising is slow, so the user may have queued a prompt or selected another model meanwhile.
  if (countSummaries() > previousSummaryCount)
    await compactor.compactBeforeRequest((stepContext = await refreshStepContext(turn)));
  return stepContext;
}

async function appendPreRequestNotes(agentContext: AgentContext): Promise<void> {
  if (isPaused(agentContext)) return;
  appendPendingNotes(agentContext);
  appendJobEndNotes(agentContext);
  await appendChangedFilesNote(agentContext);
  if (agentContext.conversation.items.at(-1)?.kind === 'reply')
    agentContext.log.append({ type: 'note', key: 'continue', text: '[Go on from where you stopped.]' });
}

/**
 * Replaces empty and duplicate call ids. Some servers omit ids or restart them in every reply, and others reject
 * duplicates.
 */
function ensureUniqueCallIds(blocks: ReplyBlock[], { conversation, log }: AgentContext): ReplyBlock[] {
  const usedIds = new Set<string>();
  return blocks.map((block) => {
    if (block.type !== 'call') return block;
    const isUnique = block.id && !usedIds.has(block.id) && !conversation.callIds.has(block.id);
    const id = isUnique ? block.id : `call_${log.events.length}_${usedIds.size}`;
    usedIds.add(id);
    return { ...block, id };
  });
}

function reportCacheMiss(
  { cacheMissDetector, log, parent }: AgentContext,
  request: ModelRequest,
  { usageEvent, cacheDiagnosis }: ModelResponse,
  { settings }: StepContext,
): void {
  const notice =
    usageEvent && !usageEvent.incomplete && cacheMissDetector.detectMiss(request, usageEvent, cacheDiagnosis, settings);
  if (!notice) return;
  log.append(notice);
  parent?.agentContext.log.append({
    ...notice,
    agent: parent.agent,
    footer: `sub-agent ${notice.footer}`,
    text: `Sub-agent ${parent.agent}: ${notice.text}`,
  });
}

/** Runs one step: compacts if needed, sends the request, recovers from provider errors, and appends the reply. */
export async function runStep(
  turn: Turn,
  compactor: Compactor,
): Promise<{ reply: SessionEvent<'reply'>; stepContext: StepContext }> {
  const { agentContext, signal } = turn;
  const recovery = new Recovery(agentContext, compactor);
  const compactWithFallback = (): Promise<StepContext> =>
    compactIfNeeded(turn, compactor).catch((error: unknown) =>
      recovery.recoverFromCompactionError(error).then(compactWithFallback),
    );
  for (let stepContext = await compactWithFallback(); ; stepContext = await refreshStepContext(turn)) {
    await appendPreRequestNotes(agentContext);

    const request = buildRequest(stepContext);
    const response = await streamWithRetry({
      agentContext,
      provider: stepContext.provider,
      request,
      purpose: 'step',
      signal,
    }).catch((error: unknown) => recovery.recoverFromError(error, stepContext));
    if (!response) continue;
    // The request may have obtained credentials, which the reply's tool calls must not reveal.
    await agentContext.services.redactor.refreshKeys();
    const blocks = ensureUniqueCallIds(response.blocks, agentContext);
    const reply = agentContext.log.append({ type: 'reply', model: stepContext.model.ref, blocks, stop: response.stop });
    reportCacheMiss(agentContext, request, response, stepContext);
    if (response.usageEvent) agentContext.onResponse?.(request, stepContext);
    return { reply, stepContext };
  }
}
