import { logError } from '../base/logger';
import { CompactionError } from '../compaction/types';
import type { Conversation, RequestContext } from '../context/conversation';
import { computeContextLimits, getObservedContextWindow } from '../context/limits';
import type { ContextLimits } from '../context/types';
import { getErrorMessage, UserError } from '../base/errors';
import { type FailureKind, ProviderError } from '../providers/errors';
import type { ModelInfo, ModelRequest, Provider } from '../providers/types';
import type { Prompt } from '../session/content';
import type { LimitDetails, RecoveryAction, SessionEvent, TurnStopReason } from '../session/events';
import type { SessionLog } from '../session/log';
import type { Tool, SubAgentTask, ToolContext, ToolOutput } from '../tools/types';
import type { CacheMissDetector } from '../usage/cache-miss-detector';
import type { Approvals } from '../permissions/approvals';
import type { Settings } from '../settings/schema';
import { SettingError } from '../settings/setting-error';
import type { SessionWorkspace } from '../workspace/session-workspace';
import type { SessionHooks } from './hooks/session-hooks';
import type { Questions } from './questions';
import type { QuotaMonitor } from './quota-monitor';
import type { RequestEstimate } from './budgets';
import type { Activity, LiveEvent, Services, TurnOutcome } from './types';
import type { AgentDefinition } from '../instructions/agents';

/** The state and callbacks that the agent loop needs, for the main agent or for one sub-agent. */
export interface AgentContext {
  services: Services;
  log: SessionLog;
  workspace: SessionWorkspace;
  conversation: Conversation;
  approvals: Approvals;
  hooks: SessionHooks;
  /** Absent for a sub-agent, which cannot ask the user. */
  questions?: Questions;
  cacheMissDetector: CacheMissDetector;
  quota: QuotaMonitor;
  /** Set for a sub-agent. */
  parent?: { agentContext: AgentContext; agent: string; callId: string; definition?: AgentDefinition };
  emit(event: LiveEvent): void;
  setActivity(activity: Activity): void;
  /** Throws a `TurnAbortedError` if a budget is used up, or if `nextRequest` is certain to exceed one. */
  checkBudget(nextRequest?: RequestEstimate): void;
  /** Passes each queued prompt that no hook blocks to `save`, and dequeues it only after `save` returns. */
  drainPromptQueue(save: (prompt: Prompt) => void, signal: AbortSignal): Promise<void>;
  /** Injected, because the sub-agent runs the loop that calls it. */
  runSubAgent: (turn: Turn, task: SubAgentTask, context: ToolContext) => Promise<ToolOutput>;
  /** Called with each step's `request` after its response has been billed. */
  onResponse?(request: ModelRequest, stepContext: StepContext): void;
}

/**
 * The settings, model and limits of one step. They are resolved for every request, so a change applies from the next.
 */
export interface StepContext extends RequestContext {
  provider: Provider;
}

export interface Turn {
  agentContext: AgentContext;
  /** The candidates for this turn. `selectTools` picks from them for each step's model. */
  tools: Tool[];
  signal: AbortSignal;
}

/** Ends the turn with `ending`. The session stays usable. */
export class TurnAbortedError extends UserError {
  constructor(
    readonly ending: TurnStopReason,
    message: string,
    readonly remedy?: RecoveryAction,
    readonly limit?: LimitDetails,
  ) {
    super(`turn_${ending}`, message);
  }
}

const REMEDY_BY_FAILURE_KIND: Partial<Record<FailureKind, RecoveryAction>> = {
  key: 'key',
  model: 'model',
  spent: 'model',
  overflow: 'compact',
};

export function toTurnFailure(error: unknown, signal: AbortSignal): Omit<TurnOutcome, 'text'> {
  if (signal.aborted) return { ending: 'cancelled' };
  logError('Turn or compaction failed', error);
  const message = getErrorMessage(error);
  if (error instanceof CompactionError) return { ending: 'error', message, remedy: error.remedy };
  if (error instanceof TurnAbortedError) return { ending: error.ending, message, remedy: error.remedy, ...error.limit };
  if (error instanceof ProviderError && error.details.needsWorkspaceId)
    return { ending: 'error', message, remedy: 'workspace' };
  if (error instanceof SettingError) return { ending: 'error', message, remedy: 'settings' };
  return {
    ending: 'error',
    message,
    remedy: (error instanceof ProviderError && REMEDY_BY_FAILURE_KIND[error.kind]) || 'retry',
  };
}

/** Returns the model selected in the session, else the model of its current prefix, else the default. */
async function resolveModelSelection(
  { services, conversation }: AgentContext,
  { effort }: Settings,
): Promise<Pick<SessionEvent<'model'>, 'model' | 'effort'> | undefined> {
  const selection = conversation.selection ?? conversation.prefix;
  if (selection) return selection;
  const model = await services.providers.getDefaultModel();
  return model ? { model, effort: effort === 'default' ? undefined : effort } : undefined;
}

export function resolveContextLimits(log: SessionLog, model: ModelInfo | undefined, settings: Settings): ContextLimits {
  const observedWindow = model && getObservedContextWindow(log, model.ref);
  return computeContextLimits(model, settings, observedWindow, process.env.LONGWICK_CONTEXT_WINDOW);
}

export async function resolveStepContext(
  agentContext: AgentContext,
  settings = agentContext.services.host.settings.get(),
): Promise<StepContext> {
  const { services, conversation, log } = agentContext;
  const selection = await resolveModelSelection(agentContext, settings);
  if (!selection) {
    throw new TurnAbortedError(
      'error',
      'No model is set up. Add a key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY, or choose a local model with /model.',
      'key',
    );
  }
  const { provider, model } = await services.providers.resolve(selection.model);
  const effort = model.efforts.find((candidate) => candidate === selection.effort);
  return {
    conversation,
    settings,
    provider,
    model,
    effort,
    limits: resolveContextLimits(log, model, settings),
  };
}

/** Also loads the model, since some local servers report a context window only for a loaded model. */
export async function resolveStepContextAndLoadModel(
  agentContext: AgentContext,
  signal: AbortSignal,
): Promise<StepContext> {
  const stepContext = await resolveStepContext(agentContext);
  return (await stepContext.provider.load?.(stepContext.model, signal))
    ? resolveStepContext(agentContext)
    : stepContext;
}
