import { expect, it, onTestFinished, vi } from 'vitest';
import { createAgent } from '../../extension/agent/agent';
import { Sessions } from '../../extension/editor/sessions';
import { openSession } from '../../extension/session/store';
import { startAgent } from '../support/agent';
import { waitUntil } from './panel';

vi.mock('vscode', () => ({
  EventEmitter: class {
    listeners = [];
    event = (listener) => this.listeners.push(listener);
    fire = (value) => this.listeners.forEach((listener) => listener(value));
    dispose() {}
  },
}));

it.each([
  [false, ['approval', 'finished']],
  [true, []],
])('with window focus %s, a turn with a question raises %j', async (isFocused, expectedKinds) => {
  const { agent, fake, host } = await startAgent({ interactive: true, settings: { keepCacheWarm: false } });
  host.isFocused = () => isFocused;
  const sessions = new Sessions(agent.services, {
    keys: () => [],
    get: (_key, defaultValue) => defaultValue,
    update: async () => {},
  });
  onTestFinished(() => sessions.close());
  const kinds = [];
  sessions.onBackgroundEvent(({ kind }) => kinds.push(kind));
  fake.queue({ calls: [{ name: 'ask_user', input: { question: 'Which store?' } }] }, { text: 'Done.' });
  const turn = sessions.active.send({ text: 'Add a cache.' });
  const { id } = await waitUntil(() => sessions.active.questions.pending);
  sessions.active.questions.answerQuestion(id, { type: 'skipped' });
  await turn;
  expect(kinds).toEqual(expectedKinds);
});

it.each([
  ['is scheduled again before its reset time', 0, false, true, []],
  ['is only offered after its reset time', 7_200_000, false, false, ['missed-resume']],
  ['is dropped if the session has continued', 0, true, false, []],
])('in a new window, a resume %s', async (_, closedMs, continues, isScheduled, expectedKinds) => {
  const { agent, fake } = await startAgent({ settings: { keepCacheWarm: false } });
  const state = new Map();
  const openWindow = () =>
    new Sessions(agent.services, {
      keys: () => [...state.keys()],
      get: (key, defaultValue) => state.get(key) ?? defaultValue,
      update: async (key, value) => void state.set(key, value),
    });
  const error = { type: 'usage_limit_reached', message: 'Limit reached', resets_at: Date.now() / 1000 + 3600 };
  fake.queue({ error: { status: 429, body: { error } } });
  const firstWindow = openWindow();
  await firstWindow.active.send({ text: 'Add a cache.' });
  firstWindow.active.scheduleResume(true);
  const { id } = firstWindow.active.log;
  await firstWindow.close();
  if (continues) {
    const otherAgent = createAgent(agent.services, openSession(id));
    await otherAgent.retry();
    await otherAgent.close();
  }

  vi.setSystemTime(Date.now() + closedMs);
  onTestFinished(() => void vi.useRealTimers());
  const secondWindow = openWindow();
  onTestFinished(() => secondWindow.close());
  const kinds = [];
  secondWindow.onBackgroundEvent(({ kind }) => kinds.push(kind));
  secondWindow.restoreScheduledResumes();
  expect(secondWindow.active.resumesAt !== undefined).toBe(isScheduled);
  expect(kinds).toEqual(expectedKinds);
});
