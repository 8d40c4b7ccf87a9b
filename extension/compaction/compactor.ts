import { countChars } from '../context/items';
import { computeTokenBudgets } from '../context/limits';
import { planCostSavingFold, planCostSavingTrim } from './cost-policy';
import { shouldDeferSummary, planFullSummary, planSummary, type SummaryPlan } from './summary-plan';
import { planThresholdTrim, TRIM_TARGET_RATIO } from './threshold-trim';
import { draftForcedTrim, draftImageTrim, draftRetainedItemTrim } from './trim';
import { logger } from '../base/logger';
import type { Conversation, RequestContext } from '../context/conversation';
import { formatTokens } from '../protocol/format';
import { ProviderError } from '../providers/errors';
import type { SessionEvent } from '../session/events';
import { appendCompaction, appendDraft } from './append-compaction';
import { draftInstructionEviction } from './instruction-eviction';
import { findBlockingTurnEnd, REJECTION_HINT, withholdMoreHistory } from './rejected-history';
import { CompactionThrashDetector } from './thrash-detector';
import { summariseWithModel, SummaryError, type SummaryJob, summariseWithoutModel } from './summarise';
import { CompactionError, type CompactionHost } from './types';

const MAX_THRASH_COUNT = 3;
const OVERFLOW_REMEDIATION_HINT =
  'Ask for less at a time, choose a model with a larger window, raise /autocompact, or start again with /new.';

type CompactionTrigger = 'threshold' | 'overflow';

/** Excludes `unattributedTokens`, because removing text would not free them. */
function isOverLimit({ conversation, limits }: RequestContext): boolean {
  return conversation.tokens - conversation.estimate.unattributedTokens >= limits.limit;
}

function createContextOverflowError(requestContext: RequestContext): CompactionError {
  const { conversation, limits } = requestContext;
  const sizes = `about ${formatTokens(conversation.tokens)} tokens must stay, ${formatTokens(conversation.fixedTokens)} of them instructions and tools, against a limit of ${formatTokens(limits.limit)}`;
  const unknownWindowHint = limits.windowKnown
    ? ''
    : " The model's window is not known: if it is larger, set contextWindow.";
  const canCompact = planFullSummary(requestContext).minTokensAfter < Math.min(limits.limit, conversation.tokens);
  const hint = canCompact
    ? 'Run /compact to shorten the latest message too, or choose a larger model with /model.'
    : OVERFLOW_REMEDIATION_HINT;
  const message = `No room could be made in the context: ${sizes}. ${hint}${unknownWindowHint}`;
  return new CompactionError('context_overflow', message, canCompact ? 'compact' : 'model');
}

/** Decides when and how to compact the context during one turn or one `/compact`. */
export class Compactor {
  private readonly thrashDetector: CompactionThrashDetector;
  /** Set when a summary triggered by `compactAt` was no smaller; later ones wait for `defaultThreshold`. */
  private ignoresCompactAt = false;

  constructor(
    conversation: Conversation,
    private readonly host: CompactionHost,
  ) {
    this.thrashDetector = new CompactionThrashDetector(conversation);
  }

  /** Runs `/compact`. Returns undefined if the history is too short. If a turn offered the command, it always summarises. */
  async compactManually(requestContext: RequestContext, focus?: string): Promise<SessionEvent<'summary'> | undefined> {
    const job = { host: this.host, requestContext, trigger: 'manual', focus } as const;
    const blockingTurnEnd = findBlockingTurnEnd(requestContext.conversation);
    if (blockingTurnEnd?.message?.endsWith(REJECTION_HINT))
      return this.summariseOrFallBack({ ...job, plan: planFullSummary(requestContext), trigger: 'rejected' });
    const plan = planSummary(requestContext);
    if (!blockingTurnEnd) return plan && summariseWithModel({ ...job, plan });
    const isSufficient =
      plan && plan.minTokensAfter + plan.budgets.summaryOutput < requestContext.limits.defaultThreshold;
    const summary = await this.summariseOrFallBack({
      ...job,
      plan: isSufficient ? plan : planFullSummary(requestContext),
    });
    this.trimRetainedItems(requestContext, 'overflow');
    return summary;
  }

  /** Call when the provider rejects the summary that `/compact` made for a rejection. False if nothing is left to withhold. */
  withholdMoreHistory(requestContext: RequestContext): boolean {
    return withholdMoreHistory(requestContext, this.host);
  }

  async compactBeforeRequest(requestContext: RequestContext): Promise<void> {
    const { conversation } = requestContext;
    // A retried turn that already has replies counts as running, so it is not folded.
    const startsTurn =
      (conversation.items.findLast(({ kind }) => kind === 'reply')?.event.id ?? -1) < (conversation.task?.id ?? -1);
    if (startsTurn) await this.foldIfWorthwhile(requestContext);
    const imageTrim = draftImageTrim(conversation);
    if (imageTrim) appendDraft(requestContext, imageTrim, 'threshold');
    if (this.isDue(requestContext)) {
      await this.reduceContext(requestContext, 'threshold');
      return this.forceCompaction(requestContext, 'threshold');
    }
    const trim = startsTurn ? undefined : planCostSavingTrim(requestContext, Date.now());
    if (trim) appendCompaction(conversation, trim);
  }

  /** Compacts at the end of a turn, since the cache may expire before the next one. */
  async compactAfterTurn(requestContext: RequestContext): Promise<void> {
    if (this.isDue(requestContext)) await this.reduceContext(requestContext, 'threshold');
  }

  /**
   * Compacts after an overflow error. The thresholds are derived from the rejected size, since the estimate was too
   * low.
   */
  async compactAfterOverflow(requestContext: RequestContext, allowUnchanged = false): Promise<void> {
    const { conversation, limits } = requestContext;
    const charsBefore = conversation.chars;
    const rejectedTokens = Math.max(conversation.tokens, conversation.charsToTokens(charsBefore));
    const defaultThreshold = Math.min(limits.defaultThreshold, Math.floor(rejectedTokens * TRIM_TARGET_RATIO));
    const reducedContext = {
      ...requestContext,
      limits: { ...limits, defaultThreshold, threshold: Math.min(limits.threshold, defaultThreshold) },
    };
    await this.reduceContext(reducedContext, 'overflow');
    if (conversation.chars >= charsBefore) this.forceTrim(reducedContext, 'overflow');
    await this.forceCompaction(reducedContext, 'overflow');
    if (conversation.chars >= charsBefore) this.trimRetainedItems(requestContext, 'overflow');
    if (conversation.chars >= charsBefore && !allowUnchanged) throw createContextOverflowError(requestContext);
  }

  private isDue({ conversation, limits, settings }: RequestContext): boolean {
    return (
      settings.autoCompact &&
      conversation.tokens >= (this.ignoresCompactAt ? limits.defaultThreshold : limits.threshold)
    );
  }

  private async foldIfWorthwhile(requestContext: RequestContext): Promise<void> {
    const { conversation } = requestContext;
    const fold = planCostSavingFold(requestContext, Date.now());
    if (!fold) return;
    const recordChars = countChars(conversation.items.filter(({ kind }) => kind === 'record')) + fold.record.length;
    const plan =
      conversation.charsToTokens(recordChars) > computeTokenBudgets(requestContext).records &&
      planSummary(requestContext);
    const failure = plan && (await this.trySummary(requestContext, plan, fold.trigger));
    if (failure) this.showWarning(failure.message);
    if (failure || !plan) appendCompaction(conversation, fold);
  }

  /**
   * Evicts instructions, then trims or summarises. The trim is only estimated at first: applying it would invalidate
   * the cache that a summary request reads.
   */
  private async reduceContext(requestContext: RequestContext, trigger: CompactionTrigger): Promise<void> {
    const { conversation, limits } = requestContext;
    logger.debug('Compaction due', {
      session: conversation.log.id,
      trigger,
      tokens: conversation.tokens,
      fixedTokens: conversation.fixedTokens,
      threshold: limits.threshold,
      limit: limits.limit,
    });
    const eviction = conversation.tokens >= limits.defaultThreshold && draftInstructionEviction(requestContext);
    if (eviction) {
      appendDraft(requestContext, eviction, trigger);
      if (conversation.tokens <= limits.threshold * TRIM_TARGET_RATIO) return;
    }
    const { trim, trimmedTokens, isSufficient } = planThresholdTrim(requestContext);
    if (trim && isSufficient) {
      this.checkProgress(requestContext);
      return void appendDraft(requestContext, trim, trigger);
    }

    const plan = planSummary(requestContext);
    if (!plan || (trigger === 'threshold' && shouldDeferSummary(requestContext, plan)))
      return logger.debug('Summary deferred', { session: conversation.log.id, minTokensAfter: plan?.minTokensAfter });
    this.checkProgress(requestContext);
    const failure = await this.trySummary(requestContext, plan, trigger);
    if (!failure) return;
    if (trim && trimmedTokens < limits.threshold) {
      this.showWarning(`${failure.message} Old results were trimmed to make room.`);
      appendDraft(requestContext, trim, trigger);
    } else if (failure.code === 'summary_no_smaller' && conversation.tokens < limits.defaultThreshold) {
      this.showWarning(failure.message);
      this.ignoresCompactAt = true;
    } else {
      this.applyFallbackSummary({ host: this.host, requestContext, plan, trigger }, failure.clause);
    }
  }

  /**
   * If the context exceeds `limits.limit`, overrides the minimum sizes: trims the largest results, summarises the last
   * step, then shortens retained items.
   */
  private async forceCompaction(requestContext: RequestContext, trigger: CompactionTrigger): Promise<void> {
    if (isOverLimit(requestContext)) this.forceTrim(requestContext, trigger);
    if (!isOverLimit(requestContext)) return;
    const lastStepEnd = requestContext.conversation.items.findLastIndex(
      ({ kind }) => kind === 'reply' || kind === 'result',
    );
    const plan = planSummary(requestContext, lastStepEnd + 1);
    if (plan && plan.minTokensAfter < requestContext.limits.limit) {
      this.checkProgress(requestContext);
      await this.summariseOrFallBack({ host: this.host, requestContext, plan, trigger });
    }
    this.trimRetainedItems(requestContext, trigger);
    if (isOverLimit(requestContext)) throw createContextOverflowError(requestContext);
  }

  private trimRetainedItems(requestContext: RequestContext, trigger: CompactionTrigger): void {
    // A pin that a summary could not carry becomes a note.
    this.host.appendPendingNotes();
    const { conversation, limits } = requestContext;
    // A prompt that cannot be sent in any case must not cost the instructions and pins.
    const taskId = conversation.task?.id ?? Infinity;
    const promptChars = countChars(
      conversation.items.filter(({ kind, event }) => kind === 'user' && event.id >= taskId),
    );
    if (conversation.fixedTokens + conversation.charsToTokens(promptChars) >= limits.limit) return;
    const isRequired =
      trigger === 'overflow' ? conversation.tokens >= limits.defaultThreshold : isOverLimit(requestContext);
    const trim = isRequired && draftRetainedItemTrim(requestContext);
    if (!trim) return;
    appendDraft(requestContext, trim, trigger);
    this.showWarning(
      `Instructions, pins or earlier summaries exceeded the limit of ${formatTokens(requestContext.limits.limit)} tokens and were shortened. The model can read them back.`,
    );
  }

  private forceTrim(requestContext: RequestContext, trigger: CompactionTrigger): void {
    const trim = draftForcedTrim(requestContext);
    if (!trim) return;
    this.checkProgress(requestContext);
    appendDraft(requestContext, trim, trigger);
  }

  /** Returns the error if the model produced no valid summary. */
  private trySummary(
    requestContext: RequestContext,
    plan: SummaryPlan,
    trigger: SummaryJob['trigger'],
  ): Promise<SummaryError | undefined> {
    return summariseWithModel({ host: this.host, requestContext, plan, trigger }).then(
      () => undefined,
      (error: unknown) => {
        if (!(error instanceof SummaryError)) throw error;
        logger.warn('Summary failed', { session: requestContext.conversation.log.id, trigger, code: error.code });
        return error;
      },
    );
  }

  private summariseOrFallBack(job: SummaryJob): Promise<SessionEvent<'summary'>> {
    return summariseWithModel(job).catch((error: unknown) => {
      if (error instanceof SummaryError) return this.applyFallbackSummary(job, error.clause);
      const isServerError = error instanceof ProviderError && (error.kind === 'overloaded' || error.kind === 'broken');
      if (isServerError && job.trigger === 'rejected')
        return this.applyFallbackSummary(job, 'The summary request failed');
      throw error;
    });
  }

  private applyFallbackSummary(job: SummaryJob, failureClause: string): SessionEvent<'summary'> {
    logger.warn('Summarising without the model', {
      session: job.requestContext.conversation.log.id,
      trigger: job.trigger,
    });
    this.showWarning(`${failureClause}, so a list of the latest steps was used instead. It can be edited or undone.`);
    return summariseWithoutModel(job);
  }

  private checkProgress({ limits }: RequestContext): void {
    this.thrashDetector.recordCompaction();
    if (this.thrashDetector.thrashCount <= MAX_THRASH_COUNT) return;
    const capacityText =
      limits.threshold < limits.defaultThreshold
        ? `the ${formatTokens(limits.threshold)} tokens of compactAt`
        : `${formatTokens(limits.limit)} tokens`;
    throw new CompactionError(
      'compaction_thrashing',
      `The model keeps reading the same things again, and they do not fit together in ${capacityText}. ${OVERFLOW_REMEDIATION_HINT}`,
      'model',
    );
  }

  private showWarning(text: string): void {
    this.host.showWarning(text);
  }
}
