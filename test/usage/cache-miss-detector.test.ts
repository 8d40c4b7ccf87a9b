import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Message, ModelRequest } from '../../extension/providers/types';
import type { Usage } from '../../extension/session/content';
import { createSession, openSession } from '../../extension/session/store';
import { getStatePath } from '../../extension/base/directories';
import { CacheMissDetector } from '../../extension/usage/cache-miss-detector';
import { createTempDirectory } from '../support/isolate';
import { appendUsage, MODEL } from './billing';

const createToolSchema = (name: string, description = 'private wording') => ({ name, description, parameters: {} });
const INITIAL_CACHE_WRITES = { cacheWriteLong: 4000, cacheWrite: 162_000 };

/** A session whose first step cached 166k tokens, 4k of them with a one-hour lifetime. */
function createSessionDriver({ first = INITIAL_CACHE_WRITES as Partial<Usage>, ...settings } = {}) {
  let log = createSession([]);
  let detector = new CacheMissDetector(log);
  let now = 0;
  const messages: Message[] = [];
  const driver = {
    messages,
    log: () => log,
    wait: (seconds: number) => void (now += seconds * 1000),
    prompt: () => log.append({ type: 'user', text: 'private prompt' }),
    appendOtherUsage: (counts: Partial<Usage>, more: object) => appendUsage(log, counts, { startedAt: now, ...more }),
    restart() {
      log = openSession(log.id);
      detector = new CacheMissDetector(log);
    },
    step(counts: Partial<Usage>, changes: Partial<ModelRequest> = {}, diagnosis?: string) {
      messages.push({ role: 'user', text: 'private prompt' }, { role: 'assistant', blocks: [] });
      const request = {
        model: MODEL,
        system: 'private rules',
        tools: [createToolSchema('grep'), createToolSchema('shell')],
        webSearch: false,
        messages: [...messages],
        cacheBreakpoints: [],
        cacheKey: log.id,
        ...changes,
      };
      const billed = appendUsage(log, counts, { startedAt: now }, request.model);
      const notice = detector.detectMiss(request, billed, diagnosis, { cacheNotices: true, debug: false, ...settings });
      return notice && log.append(notice);
    },
  };
  driver.prompt();
  expect(driver.step(first)).toBeUndefined();
  return driver;
}

describe('the miss threshold', () => {
  it.each([
    [0, 'cache miss 0/166k'],
    [41_000, 'cache drop 41k/166k'],
    [82_999, 'cache drop 83k/166k'],
    [83_000, undefined],
  ])('reading %d of 166k', (cacheRead, footer) => {
    expect(createSessionDriver().step({ cacheRead, cacheWrite: 170_000 - cacheRead })?.footer).toBe(footer);
  });

  it.each([
    [1023, undefined],
    [1024, 1024],
  ])('a miss on a prefix of %d tokens', (cacheWrite, expected) => {
    expect(createSessionDriver({ first: { cacheWrite } }).step({ cacheWrite: 2000 })?.expected).toBe(expected);
  });

  it('reports a sustained drop once, across a restart, and again after reads recover', () => {
    const chat = createSessionDriver();
    expect(chat.step(INITIAL_CACHE_WRITES)).toBeDefined();
    expect(chat.step(INITIAL_CACHE_WRITES)).toBeUndefined();
    chat.restart();
    expect(chat.step(INITIAL_CACHE_WRITES)).toBeUndefined();
    expect(chat.step({ cacheRead: 166_000 })).toBeUndefined();
    expect(chat.step(INITIAL_CACHE_WRITES)).toBeDefined();
  });

  it('raises no notice when disabled, without cache figures, or after a model switch', () => {
    expect(createSessionDriver({ cacheNotices: false }).step(INITIAL_CACHE_WRITES)).toBeUndefined();
    expect(createSessionDriver().step({ input: 170_000, cacheReported: false })).toBeUndefined();
    expect(
      createSessionDriver().step(INITIAL_CACHE_WRITES, { model: { ...MODEL, ref: 'anthropic/opus' } }),
    ).toBeUndefined();
  });

  it('expects only observed cache reads when the server reports no writes', () => {
    const chat = createSessionDriver({ first: { input: 50_000 } });
    expect(chat.step({ input: 51_000 })).toBeUndefined();
    chat.step({ cacheRead: 51_000, input: 1000 });
    expect(chat.step({ input: 53_000 })?.footer).toBe('cache miss 0/51k');
  });

  it.each(['fold', 'trim', 'summary'])('raises no notice after a %s, and checks the next step again', (type) => {
    const chat = createSessionDriver();
    chat.log().append({ type });
    expect(chat.step({ cacheRead: 4000, cacheWrite: 20_000 })).toBeUndefined();
    expect(chat.step({ cacheWrite: 25_000 })?.footer).toBe('cache miss 0/24k');
  });

  it("ignores a sub-agent's usage and a request that failed early", () => {
    const chat = createSessionDriver();
    chat.appendOtherUsage({ cacheWrite: 3000 }, { agent: 'a1' });
    chat.log().append({ type: 'cache_notice', expected: 3000, agent: 'a1' });
    chat.appendOtherUsage({}, { incomplete: true });
    expect(chat.step(INITIAL_CACHE_WRITES)?.footer).toBe('cache miss 0/166k');
  });

  it('compares with the current branch', () => {
    const chat = createSessionDriver({ first: { cacheWrite: 10_000 } });
    const early = chat.log().events.at(-1)!;
    chat.step({ cacheRead: 10_000, cacheWrite: 90_000 });
    chat.log().append({ type: 'branch' }, early.id);
    chat.prompt();
    expect(chat.step({ cacheRead: 10_000, cacheWrite: 50_000 })).toBeUndefined();
  });
});

describe('across turns', () => {
  it.each([
    [299, 166_000],
    [300, 4000],
    [3599, 4000],
    [3600, undefined],
  ])('after %d idle seconds and a restart, expects only unexpired tokens', (seconds, expected) => {
    const chat = createSessionDriver();
    chat.step({ cacheRead: 166_000 });
    chat.wait(seconds);
    chat.restart();
    chat.prompt();
    expect(chat.step(INITIAL_CACHE_WRITES)?.expected).toBe(expected);
  });

  it('expects only the one-hour tokens after the five-minute tokens expire', () => {
    const chat = createSessionDriver();
    chat.wait(600);
    chat.prompt();
    expect(chat.step({ cacheRead: 4000, cacheWrite: 163_000 })).toBeUndefined();
  });

  it.each([
    ['warm', { cacheRead: 166_000 }, 166_000],
    ['summary', { cacheRead: 166_000, input: 300 }, 166_000],
    ['summary', { input: 30_000 }, 4000],
  ])('a %s request with %o renews the cache only if it read it', (purpose, counts, expected) => {
    const chat = createSessionDriver();
    chat.wait(250);
    chat.appendOtherUsage(counts, { purpose });
    chat.wait(250);
    chat.prompt();
    expect(chat.step(INITIAL_CACHE_WRITES)?.text).toContain(
      `request 1 reused 0 of ~${expected.toLocaleString('en-US')} tokens cached in an earlier turn`,
    );
  });

  it('reports an expiry inside a turn, but not one before a retry', () => {
    const [waited, retried] = [createSessionDriver(), createSessionDriver()];
    retried.log().append({ type: 'turn_end', ending: 'error' });
    for (const chat of [waited, retried]) chat.wait(3 * 3600);
    expect(waited.step(INITIAL_CACHE_WRITES)?.text).toContain('(~3h gap)');
    expect(retried.step(INITIAL_CACHE_WRITES)).toBeUndefined();
  });
});

describe('the saved notice', () => {
  it('states the measured tokens and extra cost, and no unverified cause', () => {
    const chat = createSessionDriver();
    chat.wait(10);
    const notice = chat.step({ cacheWriteLong: 4000, cacheWrite: 170_000, output: 500 });
    expect(notice?.extraCost).toBeCloseTo((4000 * (4 - 0.1) + 162_000 * (2.5 - 0.1)) / 1e6, 12);
    expect(notice?.text.split('\n')).toEqual([
      'Prompt cache: request 2 reused 0 of ~166,000 previously cached tokens (anthropic/sonnet).',
      'Request fingerprints unchanged; 2 messages appended (~10s gap), cause unknown.',
      'This cost ~$0.4044 more than a hit.',
    ]);
  });

  it.each([
    [
      { tools: [createToolSchema('grep', 'new'), createToolSchema('query')] },
      'Tool definitions changed (added query; removed shell; edited grep).',
    ],
    [{ tools: [createToolSchema('shell'), createToolSchema('grep')] }, 'Tool definitions changed (reordered).'],
    [{ system: 'private, too' }, 'System prompt changed.'],
    [{ effort: 'high', webSearch: true }, 'Web search was turned on. Effort changed (default to high).'],
    [
      {
        messages: [
          { role: 'user', text: 'private prompt' },
          { role: 'user', text: 'private' },
        ],
      },
      'Message 2 of 2 changed.',
    ],
  ])('compares the two requests: %#', (changes, line) => {
    expect(createSessionDriver().step(INITIAL_CACHE_WRITES, changes)?.text.split('\n')[1]).toBe(line);
  });

  it("adds the provider's diagnosis", () => {
    const { text } = createSessionDriver().step(INITIAL_CACHE_WRITES, {}, 'tools_changed')!;
    expect(text).toContain("The provider's diagnosis: tools_changed");
    expect(text).not.toContain('cause unknown');
  });

  it('reads no message on a cache hit', () => {
    const unreadable = new Proxy({}, { get: () => expect.unreachable(), ownKeys: () => expect.unreachable() });
    expect(
      createSessionDriver({ debug: true }).step({ cacheRead: 166_000 }, { messages: [unreadable] }),
    ).toBeUndefined();
  });
});

describe('fingerprint files', () => {
  const getFingerprintPath = (debug: boolean) =>
    /^Request fingerprints: (.*)$/m.exec(createSessionDriver({ debug }).step(INITIAL_CACHE_WRITES)!.text)?.[1];

  it('contain sizes and digests but no text, with mode 0600', () => {
    const path = getFingerprintPath(true)!;
    const json = readFileSync(path, 'utf8');
    const [earlier, later] = JSON.parse(json).requests;
    expect(dirname(path)).toBe(getStatePath('cache-diagnostics'));
    expect(json).not.toContain('private');
    expect(later.messages.slice(0, 2)).toEqual(earlier.messages);
    expect(earlier.messages[0].digest).not.toBe(earlier.messages[1].digest);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  it('follow debug and LONGWICK_CACHE_DIAGNOSTICS', () => {
    expect(getFingerprintPath(false)).toBeUndefined();
    process.env.LONGWICK_CACHE_DIAGNOSTICS = 'off';
    expect(getFingerprintPath(true)).toBeUndefined();
    const directory = (process.env.LONGWICK_CACHE_DIAGNOSTICS = join(createTempDirectory(), 'new'));
    expect(dirname(getFingerprintPath(false)!)).toBe(directory);
    expect(existsSync(getStatePath('cache-diagnostics'))).toBe(false);
  });

  it('do not suppress the notice when the write fails', () => {
    writeFileSync((process.env.LONGWICK_CACHE_DIAGNOSTICS = join(createTempDirectory(), 'a-file')), '');
    expect(createSessionDriver().step(INITIAL_CACHE_WRITES)?.text).toContain('Request fingerprints could not be saved');
  });
});
