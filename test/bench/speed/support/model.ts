// A model server that responds immediately. Unlike the fake provider it validates and stores nothing, so it adds no
// latency.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { stream } from '../../../referee/provider.mjs';
import { generateText } from './input';

export const MODEL = 'anthropic/claude-sonnet-5-5';
const BYTES_PER_TOKEN = 3;
/** The summary instruction lies within this many bytes of the body's end. No generated word matches it. */
const BODY_TAIL_BYTES = 3000;

export interface Call {
  name: string;
  input: object;
}

async function readBodyTail(request: IncomingMessage) {
  let chunks: Buffer[] = [];
  for await (const chunk of request) chunks = [...chunks.slice(-1), chunk];
  return Buffer.concat(chunks).subarray(-BODY_TAIL_BYTES).toString();
}

class InstantModel {
  /** For each request, the milliseconds since the previous response or since `queueSteps`. */
  latenciesMs: number[] = [];
  /** Resolves once the reply after the last queued step has been sent. */
  turnEnded = Promise.resolve();
  private resolveTurnEnded = () => {};
  private steps: Iterator<Call[]> = [].values();
  private lastResponseAt = 0;
  private requests = 0;
  private cachedTokens = 0;

  /** Each step is one reply's calls. The reply after the last ends the turn. */
  queueSteps(steps: Iterable<Call[]>) {
    this.steps = steps[Symbol.iterator]();
    this.latenciesMs = [];
    this.turnEnded = new Promise((resolve) => (this.resolveTurnEnded = resolve));
    this.lastResponseAt = performance.now();
  }

  readonly server = createServer(async (request, response) => {
    this.latenciesMs.push(performance.now() - this.lastResponseAt);
    const isSummaryRequest = /summary of/i.test(await readBodyTail(request));
    const calls: Call[] = (!isSummaryRequest && this.steps.next().value) || [];
    const id = `${process.pid}_${++this.requests}`;
    const tokens = Math.round(Number(request.headers['content-length']) / BYTES_PER_TOKEN);
    const read = Math.min(tokens, this.cachedTokens);
    this.cachedTokens = tokens;
    stream(response, {
      id: `msg_${id}`,
      content: [
        { type: 'text', text: generateText(isSummaryRequest ? 9000 : calls.length ? 60 : 600) },
        ...calls.map((call, at) => ({ type: 'tool_use', id: `toolu_${id}_${at}`, ...call })),
      ],
      stop_reason: calls.length ? 'tool_use' : 'end_turn',
      usage: { cache_read_input_tokens: read, cache_creation_input_tokens: tokens - read, output_tokens: 100 },
    });
    this.lastResponseAt = performance.now();
    if (!isSummaryRequest && !calls.length) this.resolveTurnEnded();
  });
}

export const model = new InstantModel();
await once(model.server.listen(0, '127.0.0.1').unref(), 'listening');
process.env.ANTHROPIC_BASE_URL = `http://127.0.0.1:${(model.server.address() as AddressInfo).port}`;
process.env.ANTHROPIC_API_KEY = 'test-anthropic-key-0123456789';
