import { createSession } from '../../../../extension/session/store';
import { generateText } from './input';
import { MODEL } from './model';

const REQUESTS_PER_SESSION = 20;
const DAY_COUNT = 90;
const DAY_MS = 86_400_000;
const MODELS = [MODEL, 'anthropic/claude-haiku-4-5', 'openai/gpt-5.5'];
const USAGE = { input: 10, cacheRead: 40_000, cacheWrite: 900, cacheWriteLong: 0, output: 300, cacheReported: true };

/** Saves sessions of one turn, with 20 requests and 20 kB each, spread over `DAY_COUNT` days and `MODELS`. */
export function saveSessions(directory: string, sessions: number) {
  const text = generateText(600);
  for (let session = 0; session < sessions; session++) {
    const log = createSession([directory]);
    const release = log.acquireLock();
    const at = Date.now() - (session % DAY_COUNT) * DAY_MS;
    log.append({ type: 'user', text: generateText(100) });
    for (let request = 0; request < REQUESTS_PER_SESSION; request++) {
      const billed = { cost: 0.02, costUncached: 0.1, at, startedAt: at, sentChars: 120_000 };
      log.append({ type: 'usage', purpose: 'step', model: MODELS[request % MODELS.length], usage: USAGE, ...billed });
      log.append({ type: 'reply', model: MODEL, blocks: [{ type: 'text', text }], stop: 'end' });
    }
    log.append({ type: 'turn_end', ending: 'end_turn' });
    release();
  }
}
