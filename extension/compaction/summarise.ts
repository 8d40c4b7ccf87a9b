import { getToolCalls, getReplyText } from '../context/items';
import { buildSummaryMessage } from './summary-message';
import type { SummaryPlan } from './summary-plan';
import {
  DETAIL_LEVELS,
  truncateMiddle,
  splitIntoChunks,
  type SummaryOptions,
  buildTranscript,
  buildTranscriptSummaryRequest,
  buildCachedSummaryRequest,
} from './summary-request';
import { UserError } from '../base/errors';
import { ProviderError } from '../providers/errors';
import type { ModelRequest } from '../providers/types';
import type { SessionEvent } from '../session/events';
import { logger } from '../base/logger';
import { sliceText } from '../base/text';
import { appendDraft } from './append-compaction';
import type { RequestContext } from '../context/conversation';
import type { CompactionHost } from './types';

/** Tokens reserved for the instruction block and for estimation error. */
const INSTRUCTION_RESERVE_TOKENS = 600;
/** The ratio of the available window that a transcript chunk uses; the remainder covers estimation error. */
const CHUNK_WINDOW_RATIO = 0.8;
const MIN_CHUNK_CHARS = 2000;

/** The share of the window that a retry after a truncated response may use for output. */
const MAX_RETRY_OUTPUT_RATIO = 0.5;
const MAX_RETRY_OUTPUT_TOKENS = 32_000;
/** A summary without a model call lists the latest steps at this detail: short prose, and no text from results. */
const STEP_LIST_DETAIL = { result: 0, report: 0, message: 400 };
const MAX_STEP_LIST_TOKENS = 4000;

const FAILURE_CAUSES = {
  summary_truncated: 'was cut off at its output limit',
  summary_refused: 'was refused by the model',
  summary_rejected: 'request was rejected by the provider',
  summary_tool_call: 'came back as a tool call',
  summary_empty: 'came back empty',
  summary_overflow: "request does not fit the model's window even with the least detail",
  summary_no_smaller: 'was no smaller than what it would replace',
};

export class SummaryError extends UserError {
  /** The failure as a clause, for messages that report another outcome. */
  readonly clause: string;

  constructor(code: keyof typeof FAILURE_CAUSES, cause?: ProviderError) {
    const clause = `The summary ${FAILURE_CAUSES[code]}`;
    super(code, `${clause}, so the history is unchanged.${cause ? ` ${cause.message}` : ''}`, { cause });
    this.clause = clause;
  }
}

export interface SummaryJob {
  host: CompactionHost;
  requestContext: RequestContext;
  plan: SummaryPlan;
  trigger: SessionEvent<'summary'>['trigger'];
  focus?: string;
}

/** Returns undefined if `request` exceeds the context window. */
async function requestSummaryText({ host }: SummaryJob, request: ModelRequest): Promise<string | undefined> {
  const response = await host.requestSummary(request).catch((error: unknown) => {
    if (!(error instanceof ProviderError)) throw error;
    if (error.kind === 'overflow') return undefined;
    throw error.kind === 'rejected' || error.kind === 'stale_thinking'
      ? new SummaryError('summary_rejected', error)
      : error;
  });
  if (!response || response.stop === 'window') return undefined;
  const text = getReplyText(response.blocks).trim();
  if (response.stop === 'length') throw new SummaryError('summary_truncated');
  if (response.stop === 'refusal') throw new SummaryError('summary_refused');
  if (response.stop !== 'end' || getToolCalls(response.blocks).length) throw new SummaryError('summary_tool_call');
  if (!text) throw new SummaryError('summary_empty');
  return text;
}

export function getMaxChunkChars({ conversation, limits }: RequestContext, options: SummaryOptions): number {
  // Reserves the output, and the summary of the preceding chunks.
  const reservedTokens = 2 * options.maxOutputTokens + (options.thinkingTokens ?? 0) + INSTRUCTION_RESERVE_TOKENS;
  return conversation.estimate.tokensToChars((limits.window - reservedTokens) * CHUNK_WINDOW_RATIO);
}

/** Whether the last request is cached at `now`, and fits the window together with a summary of `outputTokens`. */
export function canUseCachedRequest(
  { conversation, model, limits }: RequestContext,
  outputTokens: number,
  now: number,
): boolean {
  const fits = conversation.tokens + outputTokens + INSTRUCTION_RESERVE_TOKENS <= limits.window;
  return fits && conversation.cache.isLastRequestCached(model, now);
}

async function requestSummaryFromTranscript(job: SummaryJob, options: SummaryOptions): Promise<string> {
  const { conversation } = job.requestContext;
  let maxChunkChars = getMaxChunkChars(job.requestContext, options);
  for (const detail of DETAIL_LEVELS) {
    const chunks = splitIntoChunks(
      buildTranscript(job.plan.evictedItems, detail, conversation.log),
      Math.max(maxChunkChars, MIN_CHUNK_CHARS),
    );
    // A single chunk with less detail gives a better and cheaper summary than several detailed chunks.
    if (chunks.length > 1 && detail === DETAIL_LEVELS[0]) continue;
    let summary: string | undefined;
    for (const chunk of chunks) {
      summary = await requestSummaryText(
        job,
        buildTranscriptSummaryRequest(job.requestContext, chunk, summary, options),
      );
      if (!summary) {
        maxChunkChars = Math.min(maxChunkChars, chunk.length) / 2;
        break;
      }
    }
    if (summary) return summary;
  }
  throw new SummaryError('summary_overflow');
}

/** Returns undefined if the summary must be requested from a transcript instead. */
async function requestSummaryFromCache(job: SummaryJob, options: SummaryOptions): Promise<string | undefined> {
  if (job.trigger === 'overflow' || job.trigger === 'rejected') return undefined;
  if (!canUseCachedRequest(job.requestContext, options.maxOutputTokens, Date.now())) return undefined;
  return requestSummaryText(job, buildCachedSummaryRequest(job.requestContext, options)).catch((error: unknown) => {
    if (!(error instanceof SummaryError)) throw error;
    // In mid-task a model may continue working. A transcript request declares no tools and replays no calls.
    if (error.code === 'summary_rejected' || (error.code === 'summary_tool_call' && job.trigger !== 'manual'))
      return undefined;
    throw error;
  });
}

/** Requests the summary text. Retries once with a higher output limit if thinking consumed the first. */
async function generateSummaryText(job: SummaryJob): Promise<string> {
  const { conversation, model, limits } = job.requestContext;
  const options = { focus: job.focus, maxOutputTokens: job.plan.budgets.summaryOutput };
  try {
    return (await requestSummaryFromCache(job, options)) ?? (await requestSummaryFromTranscript(job, options));
  } catch (error) {
    const outputTokens = Math.floor(
      Math.min(limits.window * MAX_RETRY_OUTPUT_RATIO, MAX_RETRY_OUTPUT_TOKENS, model.maxOutput ?? Infinity),
    );
    const isTruncated = error instanceof SummaryError && error.code === 'summary_truncated';
    if (!isTruncated || outputTokens <= options.maxOutputTokens) throw error;
    logger.info('Summary truncated; retrying', { session: conversation.log.id, outputTokens });
    return requestSummaryFromTranscript(job, { ...options, thinkingTokens: outputTokens - options.maxOutputTokens });
  }
}

/** Replaces `job.plan.evictedItems` with a summary written by the model. Throws a `SummaryError` if there is no valid one. */
export async function summariseWithModel(job: SummaryJob): Promise<SessionEvent<'summary'>> {
  const { requestContext, plan, trigger } = job;
  const { conversation } = requestContext;
  await job.host.prepareSummary?.(trigger === 'manual' || trigger === 'rejected', job.focus);
  const draft = buildSummaryMessage(conversation, plan.through, await generateSummaryText(job), plan.budgets);
  if (trigger !== 'rejected' && conversation.previewCompaction(draft).chars >= conversation.chars)
    throw new SummaryError('summary_no_smaller');
  return appendDraft(requestContext, draft, trigger);
}

/** Replaces `plan.evictedItems` with the previous summary and a list of the latest steps. Makes no request, so cannot fail. */
export function summariseWithoutModel({ requestContext, plan, trigger }: SummaryJob): SessionEvent<'summary'> {
  const { conversation } = requestContext;
  const { estimate, log } = conversation;
  const maxTokens = Math.min(plan.budgets.summaryOutput, MAX_STEP_LIST_TOKENS);
  const freedChars = conversation.chars - estimate.tokensToChars(plan.minTokensAfter);
  const maxChars = Math.min(
    estimate.tokensToChars(maxTokens),
    trigger === 'rejected' ? Infinity : Math.max(0, freedChars / 2),
  );
  const previous = plan.evictedItems.find(({ kind }) => kind === 'summary')?.event;
  const previousText =
    previous?.type === 'summary' ? truncateMiddle(conversation.getSummaryText(previous), maxChars / 2) : '';
  const stepItems = plan.evictedItems.filter(({ kind }) => kind === 'record' || kind === 'reply' || kind === 'result');
  const steps = buildTranscript(stepItems, STEP_LIST_DETAIL, log).join('\n');
  const latestSteps = sliceText(steps, Math.max(0, Math.ceil(steps.length - maxChars + previousText.length)));
  const text = [previousText, '(No summary could be written. The latest steps follow.)', latestSteps].join('\n').trim();
  return appendDraft(requestContext, buildSummaryMessage(conversation, plan.through, text, plan.budgets), trigger);
}
