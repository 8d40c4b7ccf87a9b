import { appendFileSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import {
  createSession,
  deleteSession,
  openSession,
  listSessionFiles,
  getSessionDirectory,
} from '../../extension/session/store';

const getTranscriptPath = (log) => join(getSessionDirectory(log.id), 'transcript.jsonl');
const getPrompts = (events) => events.filter((event) => event.type === 'user').map((event) => event.text);

const INVALID_EVENTS = [
  { type: 'reply' },
  { type: 'reply', model: 'a/b', stop: 'end', blocks: [null] },
  { type: 'user', text: 7 },
  { type: 'user', text: 'two', attachments: [{}] },
  { type: 'usage', usage: null },
  { type: 'constructor', id: 999 },
].map((fields) => JSON.stringify({ id: 2, parent: 1, at: 0, ...fields }));

function createSessionWithPrompts(...prompts) {
  const log = createSession(['/project']);
  for (const text of prompts) log.append({ type: 'user', text });
  return log;
}

describe('the tree', () => {
  test('a branch moves the head, deletes nothing, and is the same after reopening', () => {
    const log = createSessionWithPrompts('one', 'two');
    log.append({ type: 'branch' }, 1);
    log.append({ type: 'user', text: 'other' });
    expect(getPrompts(log.branch)).toEqual(['one', 'other']);
    expect(getPrompts(log.events)).toEqual(['one', 'two', 'other']);
    expect(openSession(log.id).branch).toEqual(log.branch);
  });

  test('any text round-trips unchanged', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: 'binary' }), { minLength: 1 }), (prompts) => {
        expect(getPrompts(openSession(createSessionWithPrompts(...prompts).id).events)).toEqual(prompts);
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test('listeners are notified only after the event is on disk', () => {
    const log = createSessionWithPrompts('one');
    let onDisk;
    log.subscribe(() => (onDisk = getPrompts(openSession(log.id).events)));
    log.append({ type: 'user', text: 'two' });
    expect(onDisk).toEqual(['one', 'two']);
  });
});

describe('corrupt logs', () => {
  test('a log truncated at any byte keeps every complete event, is not rewritten, and accepts appends', () => {
    const prompts = ['één', '二番 😀', 'three'];
    const log = createSessionWithPrompts(...prompts);
    const completeBytes = readFileSync(getTranscriptPath(log));
    const ends = [...completeBytes.keys()].filter((at) => completeBytes[at] === 10);
    for (let length = ends[0]; length <= completeBytes.length; length++) {
      const torn = completeBytes.subarray(0, length);
      writeFileSync(getTranscriptPath(log), torn);
      const expectedPrompts = prompts.slice(0, ends.filter((end) => end <= length).length - 1);
      const reopened = openSession(log.id);
      expect(getPrompts(reopened.branch)).toEqual(expectedPrompts);
      reopened.append({ type: 'user', text: 'next' });
      expect(getPrompts(openSession(log.id).branch)).toEqual([...expectedPrompts, 'next']);
      expect(openSession(log.id).file.damagedLineCount).toBe(0);
      expect(readFileSync(getTranscriptPath(log)).subarray(0, length).equals(torn)).toBe(true);
    }
  });

  test.each(['{"id":2,"par', '\0\0\0\0', 'null', '[]', '{"id":"two"}', ...INVALID_EVENTS])(
    'the events on both sides of the damaged line %j load',
    (damage) => {
      const log = createSessionWithPrompts('one', 'two', 'three');
      const lines = readFileSync(getTranscriptPath(log), 'utf8').split('\n');
      writeFileSync(getTranscriptPath(log), lines.with(2, damage).join('\n'));
      const reopened = openSession(log.id);
      expect(getPrompts(reopened.branch)).toEqual(['one', 'three']);
      expect(reopened.file.damagedLineCount).toBe(1);
    },
  );

  test('a line that another process is still writing is read once it is complete', () => {
    const log = createSessionWithPrompts('one');
    const line = `${JSON.stringify({ id: 2, parent: 1, at: 0, type: 'user', text: 'two' })}\n`;
    appendFileSync(getTranscriptPath(log), line.slice(0, 20));
    const reader = openSession(log.id);
    appendFileSync(getTranscriptPath(log), line.slice(20));
    reader.loadNewEvents();
    expect(getPrompts(reader.branch)).toEqual(['one', 'two']);
  });

  test('a log from a newer version is refused and left untouched', () => {
    const log = createSessionWithPrompts('one');
    const newer = readFileSync(getTranscriptPath(log), 'utf8').replace('"version":1', '"version":2');
    writeFileSync(getTranscriptPath(log), newer);
    expect(() => openSession(log.id)).toThrow(/newer Longwick \(format 2\)\. Update/);
    expect(readFileSync(getTranscriptPath(log), 'utf8')).toBe(newer);
  });
});

describe('concurrent writers', () => {
  test('appending to a deleted session fails and does not recreate it', () => {
    const log = createSessionWithPrompts('one');
    deleteSession(log.id);
    expect(() => log.append({ type: 'user', text: 'two' })).toThrow(/has been deleted/);
    expect(listSessionFiles()).toEqual([]);
  });

  test('a lock older than the process that has its id is stale', () => {
    const log = createSessionWithPrompts('one');
    const lock = join(getSessionDirectory(log.id), 'lock');
    writeFileSync(lock, String(process.ppid));
    expect(() => log.acquireLock()).toThrow(/another window/);
    utimesSync(lock, 0, 0);
    expect(log.append({ type: 'user', text: 'two' }).id).toBe(2);
  });

  test('a claim whose process id has been reused is stale', () => {
    const log = createSessionWithPrompts('one');
    writeFileSync(join(getSessionDirectory(log.id), 'lock'), String(process.ppid));
    writeFileSync(join(getSessionDirectory(log.id), `lock-${process.ppid}-1`), '');
    expect(log.append({ type: 'user', text: 'two' }).id).toBe(2);
    expect(readdirSync(getSessionDirectory(log.id))).toEqual(['listing.json', 'transcript.jsonl']);
  });

  test('a writer with unsaved events reports a conflict after another writer appends', () => {
    const first = createSessionWithPrompts('one');
    vi.spyOn(first.file, 'writeEvent').mockImplementationOnce(() => {
      throw new Error('The disk is full');
    });
    first.append({ type: 'reply', model: 'a/b', blocks: [], stop: 'end' });
    openSession(first.id).append({ type: 'user', text: 'two' });
    for (const text of ['three', 'four'])
      expect(() => first.append({ type: 'user', text })).toThrow(/Write conflict in session/);
    expect(getPrompts(openSession(first.id).branch)).toEqual(['one', 'two']);
  });

  test("a second writer is rejected while the lock is held, then continues from the first writer's events", () => {
    const first = createSessionWithPrompts('one');
    const second = openSession(first.id);
    const release = first.acquireLock();
    expect(() => second.append({ type: 'user', text: 'refused' })).toThrow(/working in another window/);
    first.append({ type: 'user', text: 'two' });
    release();
    second.append({ type: 'user', text: 'three' });
    expect(getPrompts(second.branch)).toEqual(['one', 'two', 'three']);
    expect(openSession(first.id).events).toEqual(second.events);
  });
});
