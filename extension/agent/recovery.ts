import { logger } from '../base/logger';
import { appendDraft } from '../compaction/append-compaction';
import type { Compactor } from '../compaction/compactor';
import { needsPrefixReduction } from '../compaction/prefix-reduction';
import { getUnverifiedSummaries, REJECTION_HINT } from '../compaction/rejected-history';
import { draftTrim } from '../compaction/trim';
import { getImages } from '../context/items';
import { ProviderError } from '../providers/errors';
import { type StepContext, resolveStepContext, type AgentContext, TurnAbortedError } from './agent-context';
import { mergeConfigUpdates } from './prefix';
import { createLimitError, isLimitReached, switchToFallbackModel } from './quota-stops';

/** The smallest window that is inferred from overflow errors that state none. */
const MIN_INFERRED_WINDOW_TOKENS = 4096;
const CONFIG_UPDATE_ERROR_PATTERN =
  /system (message|role)|role \W*system|output_config|tool_(addition|removal)|configuration_update|additional_tools|anthropic-beta/i;

/**
 * Recovers from a `ProviderError` within one step, or ends the turn with the action that can.
 * Each recovery action removes its trigger or runs a bounded number of times, so the retry loop terminates.
 */
export class Recovery {
  private hasCompacted = false;

  constructor(
    private readonly agentContext: AgentContext,
    private readonly compactor: Compactor,
  ) {}

  /** Returns if the request should be sent again, and throws otherwise. */
  async recoverFromError(error: unknown, stepContext: StepContext): Promise<void> {
    if (!(error instanceof ProviderError)) throw error;
    const { log, conversation } = this.agentContext;
    if (await this.recoverFromLimit(error, stepContext)) return;
    if (this.mayRejectConfigUpdate(error)) {
      logger.warn('Starting a new prefix: a configuration update was rejected', { session: log.id });
      return mergeConfigUpdates(this.agentContext);
    }
    if (error.kind === 'overflow') return this.recoverFromOverflow(error, stepContext);
    if (error.kind === 'stale_thinking' && !conversation.dropsStaleThinking)
      return void log.append({ type: 'drop_thinking' });
    if (error.kind === 'rejected' || error.kind === 'stale_thinking')
      return this.recoverFromRejection(error, stepContext);
    // Some servers answer 500, or end the stream, for a history that they cannot parse.
    if ((error.kind === 'overloaded' || error.kind === 'broken') && this.failedInPreviousTurn(error))
      return this.recoverFromHistory(error, stepContext);
    throw error;
  }

  /** Returns if the compaction should run again, on the fallback model, and throws otherwise. */
  async recoverFromCompactionError(error: unknown): Promise<void> {
    if (!(error instanceof ProviderError)) throw error;
    if (!(await this.recoverFromLimit(error, await resolveStepContext(this.agentContext)))) throw error;
  }

  /** Returns whether the fallback model took over. Throws at a limit if it did not. */
  private async recoverFromLimit(error: ProviderError, stepContext: StepContext): Promise<boolean> {
    const isAtLimit = isLimitReached(error);
    if (
      (isAtLimit || error.kind === 'overloaded') &&
      (await switchToFallbackModel(this.agentContext, error, stepContext))
    )
      return true;
    if (isAtLimit) throw await createLimitError(this.agentContext, error);
    return false;
  }

  /** Whether `error` names an update, or rejects the first request that carries one. */
  private mayRejectConfigUpdate({ kind, message }: ProviderError): boolean {
    const { config, cache } = this.agentContext.conversation;
    const latest = config.revisions.at(-1);
    if (!latest || (kind !== 'rejected' && kind !== 'stale_thinking')) return false;
    return latest.eventId > (cache.lastStep?.id ?? -1) || CONFIG_UPDATE_ERROR_PATTERN.test(message);
  }

  private failedInPreviousTurn(error: ProviderError): boolean {
    const { log, conversation } = this.agentContext;
    const turnEnd = log.branch.findLast((event) => event.type === 'turn_end');
    const lastReplyId = conversation.items.findLast(({ kind }) => kind === 'reply')?.event.id ?? -1;
    return Boolean(turnEnd?.message?.startsWith(error.message) && turnEnd.id > lastReplyId);
  }

  private recoverFromRejection(error: ProviderError, stepContext: StepContext): void {
    const { log, conversation } = this.agentContext;
    const itemsWithImages = conversation.items.filter((item) => getImages(item).length);
    const trim = /image/i.test(error.message) && draftTrim(itemsWithImages, Infinity);
    if (trim) {
      appendDraft(this.agentContext, trim, 'rejected');
      return this.agentContext.emit({ type: 'warning', text: `The images were left out. ${error.message}` });
    }
    const latest = conversation.compactions.at(-1);
    if (latest?.type !== 'fold' || (conversation.cache.lastStep?.id ?? -1) > latest.id)
      return this.recoverFromHistory(error, stepContext);
    logger.warn('Fold undone after a rejection', { session: log.id, eventId: latest.id });
    log.append({ type: 'undo', target: latest.id, rejected: true });
  }

  /** A rejection can have causes outside the history, so the history is replaced only after the user's `/compact`. */
  private recoverFromHistory(error: ProviderError, stepContext: StepContext): void {
    const { log, conversation, parent } = this.agentContext;
    if (parent) throw error;
    const [firstSummary] = getUnverifiedSummaries(conversation);
    if (!firstSummary) throw new TurnAbortedError('error', `${error.message} ${REJECTION_HINT}`, 'compact');
    if (this.compactor.withholdMoreHistory(stepContext)) return;
    logger.warn('History restored: the rejection persists without it', { session: log.id });
    log.append({ type: 'undo', target: firstSummary.id });
    throw new TurnAbortedError(
      'error',
      `${error.message} The request also fails without the history, which has been restored. Choose another model with /model, or correct the settings, instruction files or MCP servers and run /reload.`,
      'model',
    );
  }

  private async recoverFromOverflow(error: ProviderError, previous: StepContext): Promise<void> {
    const { model, limits, settings } = previous;
    const { log } = this.agentContext;
    const window = error.details.window ?? this.inferWindow(previous);
    const isNewWindow = window !== undefined && (!limits.windowKnown || window < limits.window);
    if (isNewWindow) {
      logger.info('Context window lowered after an overflow', { session: log.id, model: model.ref, window });
      log.append({ type: 'window', model: model.ref, tokens: window });
    }
    const stepContext = await resolveStepContext(this.agentContext);
    // The prefix is reduced before the request is sent again.
    if (isNewWindow && needsPrefixReduction(stepContext)) return;
    if (!settings.autoCompact || (this.hasCompacted && !isNewWindow)) {
      const cause = settings.autoCompact
        ? 'It was compacted once and still does not fit'
        : 'Automatic compaction is off';
      throw new TurnAbortedError('error', `${error.message} ${cause}.`, 'compact');
    }
    const isFirstAttempt = !this.hasCompacted;
    this.hasCompacted = true;
    // A context that cannot be reduced is sent once more if a second overflow would let `inferWindow` apply.
    await this.compactor.compactAfterOverflow(
      stepContext,
      isFirstAttempt && !window && this.canInferWindow(stepContext),
    );
  }

  /** A known window is lowered only for a large prefix, which a proxy with a smaller size limit can reject. */
  private canInferWindow({ conversation, limits }: StepContext): boolean {
    const { fixedTokens, tokens } = conversation;
    return !limits.windowKnown || fixedTokens > Math.max(tokens / 2, MIN_INFERRED_WINDOW_TOKENS);
  }

  /** Halves the rejected size if compaction did not help and the error states no window. */
  private inferWindow(stepContext: StepContext): number | undefined {
    if (!this.hasCompacted || !this.canInferWindow(stepContext)) return undefined;
    const rejectedTokens = Math.min(stepContext.conversation.tokens, stepContext.limits.window);
    return Math.max(MIN_INFERRED_WINDOW_TOKENS, Math.floor(rejectedTokens / 2));
  }
}
