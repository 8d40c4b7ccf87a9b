// An unsaved conversation with one tool. It uses the real request builder and fold, and bills the user's session.
import { randomBytes } from 'node:crypto';
import { Conversation } from '../../context/conversation';
import { getReplyText, getToolCalls } from '../../context/items';
import { buildRequest } from '../../context/request';
import { ProviderError } from '../../providers/errors';
import type { ModelInfo } from '../../providers/types';
import { countInputTokens, type ToolSchema } from '../../session/content';
import { createSession } from '../../session/store';
import type { AgentContext, StepContext } from '../agent-context';
import { foldTurns } from '../history-edits';
import { type ModelResponse, streamWithRetry } from '../model-client';

/** The `agent` of the probe's `usage` events in the session, which keeps them out of its cache history. */
const BILLING_NAME = 'doctor';
const REQUEST_COUNT = 3;
const MAX_OUTPUT_TOKENS = 4096;
const USUAL_OUTPUT_TOKENS = 150;
/** OpenAI's minimum, for a cache of which nothing is known. */
const DEFAULT_MIN_CACHE_TOKENS = 1024;
/** The padding exceeds the cache's minimum by this factor, since tokenizers differ. */
const PADDING_FACTOR = 1.5;
/** Allowances for the text that a provider adds to a prompt with tools, and with web search. */
const OVERHEAD_TOKENS = { tools: 700, webSearch: 2500 };
/** Every tokenizer needs at least one token for each of these words. */
const PADDING_WORDS = 'This line is here to make the text long enough for the cache'.split(' ');

const PROBE_TOOL: ToolSchema = {
  name: 'ping',
  description: 'Confirms that tool calls work.',
  parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
};

const countPaddingTokens = ({ cache }: ModelInfo): number =>
  PADDING_FACTOR * Math.max(cache?.minTokens ?? 0, DEFAULT_MIN_CACHE_TOKENS);

const usesWebSearch = ({ model, settings }: StepContext): boolean => model.webSearch && settings.webSearch;

/** In USD, for one write of the prompt to the cache and no cache reads. `undefined` if the model has no price. */
export function estimateProbeCost(stepContext: StepContext): number | undefined {
  const { model } = stepContext;
  if (!model.prices) return undefined;
  const { input, output, cacheWriteLong } = model.prices;
  const promptTokens =
    countPaddingTokens(model) + OVERHEAD_TOKENS.tools + (usesWebSearch(stepContext) ? OVERHEAD_TOKENS.webSearch : 0);
  const inputRate = Math.max(cacheWriteLong, input) + (REQUEST_COUNT - 1) * input;
  return (promptTokens * inputRate + REQUEST_COUNT * USUAL_OUTPUT_TOKENS * output) / 1e6;
}

export class ProbeConversation {
  /** One line for each request sent, with its ids. */
  readonly requests: string[] = [];
  private readonly agentContext: AgentContext;
  private readonly stepContext: StepContext;

  constructor(
    parent: AgentContext,
    stepContext: StepContext,
    private readonly signal: AbortSignal,
  ) {
    const log = createSession(parent.log.folders, { save: false });
    log.redactor = parent.log.redactor;
    const conversation = new Conversation(log);
    log.subscribe((event) => {
      if (event.type !== 'usage') return;
      const { id, parent: parentId, at, baseline, ...body } = event;
      parent.log.append({ ...body, agent: BILLING_NAME });
    });
    this.agentContext = {
      ...parent,
      log,
      conversation,
      emit: (event) => void (event.type === 'warning' && parent.emit(event)),
    };
    this.stepContext = { ...stepContext, conversation };

    const { model } = stepContext;
    const lineCount = Math.ceil(countPaddingTokens(model) / PADDING_WORDS.length);
    // The random id keeps an earlier run's cache entry from passing the cache check.
    const text = `This is connection test ${randomBytes(4).toString('hex')}. Be brief. Ignore the lines below.${`\n${PADDING_WORDS.join(' ')}`.repeat(lineCount)}`;
    log.append({
      type: 'prefix',
      model: model.ref,
      effort: model.thinkingControl === 'budget' ? undefined : model.efforts[0],
      sections: [{ label: 'Connection test', kind: 'built-in', text }],
      tools: [PROBE_TOOL],
      webSearch: usesWebSearch(stepContext),
      keepsThinking: model.thinking === 'kept',
    });
  }

  /** Returns whether the model called the tool with valid arguments. */
  async requestToolCall(): Promise<boolean> {
    const { log } = this.agentContext;
    log.append({ type: 'user', text: `Call ${PROBE_TOOL.name} once with the text "hello". Then reply OK.` });
    const calls = getToolCalls((await this.sendRequest()).blocks);
    return calls.some(({ name, input }) => name === PROBE_TOOL.name && /"text"\s*:/.test(input));
  }

  /** Sends the tool's result, and returns the usage of that request. */
  async continueTurn(): Promise<ModelResponse['usage']> {
    if (this.agentContext.conversation.items.at(-1)?.kind === 'reply')
      this.agentContext.log.append({ type: 'user', text: 'Reply OK.' });
    return (await this.sendRequest()).usage;
  }

  /** Folds the history, and returns whether the next request gets a reply that is not empty. */
  async requestAfterFold(): Promise<boolean> {
    this.agentContext.log.append({ type: 'turn_end', ending: 'end_turn' });
    foldTurns(this.stepContext);
    this.agentContext.log.append({ type: 'user', text: 'Reply OK again.' });
    const { blocks } = await this.sendRequest();
    return Boolean(getReplyText(blocks).trim()) || getToolCalls(blocks).length > 0;
  }

  /** Sends the conversation, and appends the reply with a result for each of its calls. */
  private async sendRequest(): Promise<ModelResponse> {
    const { agentContext, stepContext, signal } = this;
    const { provider, model } = stepContext;
    const request = buildRequest(stepContext);
    request.maxOutputTokens = Math.min(request.maxOutputTokens ?? Infinity, MAX_OUTPUT_TOKENS);
    const startedAt = Date.now();
    const recordRequest = (requestId: string | undefined, ...details: (string | undefined)[]): void => {
      const parts = [requestId ?? 'no request id', ...details, `${Date.now() - startedAt} ms`];
      this.requests.push(parts.filter(Boolean).join(' · '));
    };
    const response = await streamWithRetry({ agentContext, provider, request, purpose: 'step', signal }).catch(
      (error: unknown) => {
        if (error instanceof ProviderError) recordRequest(error.details.requestId, `error ${error.kind}`);
        throw error;
      },
    );
    signal.throwIfAborted();
    const { requestId, responseId, usage, stop } = response;
    const tokens = usage && `${countInputTokens(usage)} in, ${usage.cacheRead} cached, ${usage.output} out`;
    recordRequest(requestId, responseId, `stop ${stop}`, tokens);

    // Some servers omit call ids.
    const blocks = response.blocks.map((block, index) =>
      block.type === 'call' && !block.id ? { ...block, id: `call_${this.requests.length}_${index}` } : block,
    );
    agentContext.log.append({ type: 'reply', model: model.ref, blocks, stop });
    for (const { id: callId, name } of getToolCalls(blocks))
      agentContext.log.append({
        type: 'tool_result',
        callId,
        name,
        handle: `r${agentContext.log.events.length}`,
        text: 'pong',
      });
    return response;
  }
}
