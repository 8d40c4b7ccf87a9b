// Decides how a Chat Completions stream ended. Compatible servers extend or omit `finish_reason`.
import type { ReplyBlock, ReplyStop } from '../../session/content';
import { INCOMPLETE_STREAM_MESSAGE } from '../adapter';

const STOP_REASONS = new Map<string, ReplyStop>([
  ['length', 'length'],
  ['max_tokens', 'length'],
  ['model_length', 'window'],
  ['model_context_window_exceeded', 'window'],
  ['content_filter', 'refusal'],
  ['sensitive', 'refusal'],
  ['safety', 'refusal'],
  ['recitation', 'refusal'],
]);
/** Reasons for a reply that the server abandoned, from vLLM, SGLang, DeepSeek, Z.ai and Gemini. A retry can succeed. */
const INTERRUPTION_REASON = /abort|cancel|timeout|error|overload|insufficient_system_resource|malformed/i;
const DONE_LINE = /\ndata: ?\[DONE\]/;
/** Enough to match `DONE_LINE` across a chunk boundary. */
const OVERLAP_CHARS = 16;

/** Wraps `send` so that `onDone` is called when a response contains `[DONE]`, which the SDK does not report. */
export function observeDoneEvent(send: typeof fetch, onDone: () => void): typeof fetch {
  return async (url, init) => {
    const response = await send(url, init);
    if (!response.ok || !response.body) return response;
    let recentText = '';
    const observer = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        recentText = recentText.slice(-OVERLAP_CHARS) + Buffer.from(chunk).toString('latin1');
        if (DONE_LINE.test(recentText)) onDone();
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(observer), response);
  };
}

function hasTruncatedArguments(block: ReplyBlock): boolean {
  try {
    if (block.type === 'call') JSON.parse(block.input);
    return false;
  } catch {
    return true;
  }
}

interface StreamEnd {
  finishReason: string | undefined;
  /** The stream had `[DONE]` or a final chunk with only the usage. */
  hasEndMarker: boolean;
  isRefusal: boolean;
}

/** The stop reason of the reply `blocks`. Throws if the reply is incomplete, so that the request is retried. */
export function resolveStopReason(
  blocks: ReplyBlock[],
  { finishReason, hasEndMarker, isRefusal }: StreamEnd,
): ReplyStop {
  if (finishReason && INTERRUPTION_REASON.test(finishReason)) throw new Error(`finish_reason: ${finishReason}`);
  if (!finishReason) {
    // A gateway may append `[DONE]` after its upstream connection broke, so the content must also look complete.
    const hasAnswer = blocks.some(({ type }) => type !== 'thinking');
    if (!hasEndMarker || !hasAnswer || blocks.some(hasTruncatedArguments)) throw new Error(INCOMPLETE_STREAM_MESSAGE);
  }
  const stop = STOP_REASONS.get(finishReason?.toLowerCase() ?? '');
  return stop ?? (blocks.at(-1)?.type === 'call' ? 'tools' : isRefusal ? 'refusal' : 'end');
}
