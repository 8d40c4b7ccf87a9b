// `npm run demo`: a temporary copy of a sample project, and the fake provider with scripted replies.
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CHECKOUT } from '../../scripts/launch/programs.js';
import { startFakeProvider } from '../fake-provider';
import { omitPersonalVariables } from '../support/environment';
import { createScriptResponder } from './script';

const ORDER_COUNT = 900;
/** In the middle, where a preview of the check's output does not reach. */
const MISPRICED_ORDER_NUMBER = 457;
const ITEMS = [
  'beeswax pillar candle (large)',
  'cedar and sage jar candle',
  'plain white dinner tapers',
  'brass wick trimmer',
];
/** About as fast as a real model writes. */
const CHUNK_DELAY_MS = 25;

function generateOrdersCsv() {
  const rows = Array.from({ length: ORDER_COUNT }, (_, index) => {
    const order = index + 1;
    const quantity = order === MISPRICED_ORDER_NUMBER ? 10 : [1, 2, 3, 4, 6, 12, 24][order % 7];
    const unitCents = 400 + 300 * (order % ITEMS.length);
    const promisedCents = (quantity * unitCents * (quantity >= 10 ? 85 : 100)) / 100;
    return [order, ITEMS[order % ITEMS.length], quantity, unitCents, promisedCents].join(',');
  });
  return ['order,item,quantity,unit_cents,promised_cents', ...rows, ''].join('\n');
}

export async function startDemo(chunkDelayMs = CHUNK_DELAY_MS) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'longwick-demo-')));
  const directory = join(root, 'candle-shop');
  cpSync(join(CHECKOUT, 'test/demo/project'), directory, { recursive: true });
  writeFileSync(join(directory, 'orders.csv'), generateOrdersCsv());

  const fake = await startFakeProvider();
  fake.respond = createScriptResponder(chunkDelayMs);
  return {
    fake,
    directory,
    profile: join(root, 'profile'),
    env: {
      ...omitPersonalVariables(process.env),
      ANTHROPIC_API_KEY: 'not-a-real-key',
      ANTHROPIC_BASE_URL: fake.url,
      XDG_STATE_HOME: join(root, 'state'),
    },
    settings: {
      'window.title': 'Longwick: scripted demo, no real model',
      'chat.disableAIFeatures': true,
      'typescript.disableAutomaticTypeAcquisition': true,
      'workbench.startupEditor': 'readme',
      'longwick.model': 'anthropic/claude-sonnet-5-6',
      // A real session folds after some 20k tokens. This lets a short one show it.
      'longwick.keepRecentTokens': 1000,
    },
    instructions:
      'This demo is scripted: no model is called and nothing is billed.\nPress F1, choose "Longwick: Open Chat", and send any message.',
    removeFiles: () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}
