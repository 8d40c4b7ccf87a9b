// In a large workspace the scan after a command overlaps the next request, and may serve the next command too.
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listChangedFiles } from '../../extension/workspace/changes';
import { Baseline } from '../../extension/workspace/checkpoints/baseline';
import { CHECKPOINT_LIMITS } from '../../extension/workspace/checkpoints/limits';
import { reportSavedFile } from '../../extension/workspace/checkpoints/running-commands';
import { undoChanges } from '../../extension/workspace/undo';
import { createEditReply, createShellReply, startWorkspaceChat } from './checkpoints-support';

const LINES = 'one\ntwo\nthree\nfour\n';

/** `holdNextScan` keeps a scan open after it has read the files, until its `release` is called. */
async function startLargeWorkspaceChat() {
  const chat = await startWorkspaceChat({ a: LINES, b: LINES });
  const { checkpoints } = chat.agent.workspace;
  checkpoints.limits = { ...CHECKPOINT_LIMITS, minConcurrentFileCount: 0 };
  const { scan } = Baseline.prototype;
  const scanSpy = vi.spyOn(Baseline.prototype, 'scan');
  onTestFinished(() => scanSpy.mockRestore());
  const holdNextScan = () => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    scanSpy.mockImplementationOnce(async function (signal) {
      const differences = await scan.call(this, signal);
      await released;
      return differences;
    });
    return release;
  };
  const listChanges = () =>
    chat.agent.log.getEventsByType('file_change').map(({ callId, path }) => `${callId} ${path.at(-1)}`);
  return { ...chat, checkpoints, scanSpy, holdNextScan, listChanges };
}

/** Runs two commands that write `a` and `b`. The second arrives during the first one's scan, after `interfere`. */
async function runOverlappingCommands(chat, interfere = () => {}) {
  const { checkpoints } = chat;
  const { signal } = new AbortController();
  const [first, second] = ['first', 'second'].map((callId) => ({ callId, text: '' }));
  await checkpoints.beginCommand(first, signal);
  chat.writeFile('a', 'first\n');
  const release = chat.holdNextScan();
  await checkpoints.recordCommandConcurrently(first, false);
  await vi.waitUntil(async () => (await setImmediate(), chat.scanSpy.mock.calls.length === 2), { interval: 1 });
  interfere();
  const started = checkpoints.beginCommand(second, signal);
  release();
  await started;
  chat.writeFile('b', chat.readFile('b').replace('four', 'second'));
  await checkpoints.recordCommand(second, false);
}

test('a command that arrives during the scan after the previous one needs no scan of its own', async () => {
  const chat = await startLargeWorkspaceChat();
  vi.useFakeTimers({ toFake: ['Date'] });
  await runOverlappingCommands(chat).finally(() => vi.useRealTimers());
  expect(chat.listChanges()).toEqual(['first a', 'second b']);
  expect(chat.scanSpy).toHaveBeenCalledTimes(3);
});

test('a document that the user saves during that scan survives undo', async () => {
  const chat = await startLargeWorkspaceChat();
  await runOverlappingCommands(chat, () => {
    chat.writeFile('b', LINES.replace('one', 'mine'));
    reportSavedFile(join(chat.directory, 'b'));
  });
  await undoChanges(chat.agent.log, chat.agent.workspace, listChangedFiles(chat.agent.log, 0));
  expect([chat.readFile('a'), chat.readFile('b')]).toEqual([LINES, LINES.replace('one', 'mine')]);
});

test('the next request does not wait for the scan, and an edit does', async () => {
  const chat = await startLargeWorkspaceChat();
  let release;
  chat.agent.log.subscribe((event) => {
    if (event.type === 'reply' && release) setTimeout(release, 50);
  });
  const { recordCommandConcurrently } = chat.checkpoints;
  vi.spyOn(chat.checkpoints, 'recordCommandConcurrently').mockImplementationOnce((...args) => {
    release = chat.holdNextScan();
    return recordCommandConcurrently.apply(chat.checkpoints, args);
  });
  await chat.runTurn('go', createShellReply('sed -i s/one/1/ a'), createEditReply('a', 'three', '3'), { text: 'done' });
  expect(chat.agent.log.getEventsByType('file_change').map(({ byCommand }) => byCommand)).toEqual([true, undefined]);
  await chat.getOutput('/undo');
  expect(chat.readFile('a')).toBe(LINES);
});
