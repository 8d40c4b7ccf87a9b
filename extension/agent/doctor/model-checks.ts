import { getErrorMessage } from '../../base/errors';
import { formatCost, formatPlural } from '../../protocol/format';
import {
  type AgentContext,
  resolveStepContext,
  resolveStepContextAndLoadModel,
  type StepContext,
} from '../agent-context';
import { estimateProbeCost, ProbeConversation } from './probe-conversation';
import type { CheckResult, Diagnosis } from './types';

type Outcome = Omit<CheckResult, 'name'>;

async function checkToolCall(probe: ProbeConversation): Promise<Outcome> {
  if (await probe.requestToolCall()) return { status: 'passed', detail: 'The model called the tool.' };
  return {
    status: 'failed',
    detail:
      'The model made no valid tool call. Enable tool calling on its server (llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or choose another model with /model.',
  };
}

async function checkCacheRead(probe: ProbeConversation, { model }: StepContext): Promise<Outcome> {
  const usage = await probe.continueTurn();
  if (usage?.cacheRead)
    return { status: 'passed', detail: `${formatPlural(usage.cacheRead, 'token')} read from the cache.` };
  if (model.cache?.marks) {
    return {
      status: 'failed',
      detail:
        'Nothing was read from the cache, so every step pays for the whole conversation. If a gateway is in use, make it forward the cache fields and route a session to one upstream account.',
    };
  }
  return {
    status: 'warning',
    detail: usage?.cacheReported
      ? 'Nothing was read from the cache. An automatic cache can miss on a short prompt; check /cost after a longer session.'
      : 'The server reports no cache figures, so costs are counted as uncached. Enable them if it can (vLLM: --enable-prompt-tokens-details).',
  };
}

async function checkFold(probe: ProbeConversation): Promise<Outcome> {
  return (await probe.requestAfterFold())
    ? { status: 'passed', detail: 'The model answered a folded history.' }
    : { status: 'failed', detail: 'The reply was empty. Choose another model with /model, or set foldEarly to false.' };
}

const MODEL_CHECKS = { 'Tool call': checkToolCall, 'Cache read': checkCacheRead, 'Request after a fold': checkFold };

function formatCostNotice(stepContext: StepContext): string {
  const { model } = stepContext;
  const cost = estimateProbeCost(stepContext);
  const subject = `Three small requests to ${model.ref}`;
  if (model.subscription) return `${subject} count against your subscription.`;
  return cost === undefined
    ? `${subject} use about 7,000 tokens. The model has no known price.`
    : `${subject} cost up to about ${formatCost(cost)}.`;
}

/** Announces the cost, and then sends the requests. A request that fails skips the later ones. */
export async function checkModel(agentContext: AgentContext, signal: AbortSignal): Promise<Diagnosis> {
  const diagnosis: Diagnosis = { checks: [], requests: [] };
  let activeName = 'Model';
  try {
    diagnosis.costNotice = formatCostNotice(await resolveStepContext(agentContext));
    agentContext.emit({ type: 'notice', text: diagnosis.costNotice });
    const stepContext = await resolveStepContextAndLoadModel(agentContext, signal);
    const probe = new ProbeConversation(agentContext, stepContext, signal);
    diagnosis.requests = probe.requests;
    for (const [name, runCheck] of Object.entries(MODEL_CHECKS)) {
      activeName = name;
      diagnosis.checks.push({ name, ...(await runCheck(probe, stepContext)) });
    }
  } catch (error) {
    signal.throwIfAborted();
    diagnosis.checks.push({ name: activeName, status: 'failed', detail: getErrorMessage(error) });
    for (const name of Object.keys(MODEL_CHECKS))
      if (!diagnosis.checks.some((check) => check.name === name))
        diagnosis.checks.push({ name, status: 'skipped', detail: '' });
  }
  return diagnosis;
}
