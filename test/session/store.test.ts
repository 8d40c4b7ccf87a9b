import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  createSession,
  createSubSession,
  deleteSession,
  listSessions,
  openSession,
  getSessionDirectory,
  getToolResultsDirectory,
} from '../../extension/session/store';
import { getStatePath } from '../../extension/base/directories';

function saveSession(text, { directory: directory = '/project', seconds = 1000 } = {}) {
  const log = createSession([directory]);
  log.append({ type: 'user', text });
  utimesSync(join(getSessionDirectory(log.id), 'transcript.jsonl'), seconds, seconds);
  return log;
}
const listTitles = (folders?) => listSessions(folders).map(({ title }) => title);
const listStoredPaths = () => [
  getStatePath(),
  ...readdirSync(getStatePath(), { recursive: true }).map((name) => getStatePath(name)),
];

test('sessions are listed newest first, by folder or all together', () => {
  saveSession('old', { seconds: 1000 });
  saveSession('new', { seconds: 3000 });
  saveSession('elsewhere', { directory: '/other', seconds: 2000 });
  expect(listTitles(['/project'])).toEqual(['new', 'old']);
  expect(listTitles()).toEqual(['new', 'elsewhere', 'old']);
});

test('the title is the first prompt until one is given, with or without the listing file', () => {
  const log = saveSession('Fix the\nparser');
  log.append({ type: 'user', text: 'and the printer' });
  expect(listTitles()).toEqual(['Fix the parser']);
  log.append({ type: 'title', title: 'Parser work' });
  expect(listTitles()).toEqual(['Parser work']);
  rmSync(join(getSessionDirectory(log.id), 'listing.json'));
  expect(listTitles()).toEqual(['Parser work']);
});

test('one damaged session hides no other, and is not deleted', () => {
  saveSession('sound', { seconds: 1000 });
  const directory = getSessionDirectory(saveSession('broken').id);
  for (const name of readdirSync(directory)) writeFileSync(join(directory, name), '\0garbage\n');
  expect(listTitles()).toHaveLength(2);
  expect(listTitles()).toContain('sound');
  expect(readFileSync(join(directory, 'transcript.jsonl'), 'utf8')).toBe('\0garbage\n');
});

test('nothing is stored for a session with no event, or one that is not to be saved', () => {
  createSession(['/project']);
  createSession(['/project'], { save: false }).append({ type: 'user', text: 'private' });
  expect(existsSync(getStatePath())).toBe(false);
});

test('opening, listing and continuing without saving write nothing', () => {
  const { id } = saveSession('one');
  const snapshot = () => listStoredPaths().map((path) => [path, statSync(path).size, statSync(path).mtimeMs]);
  const before = snapshot();
  openSession(id);
  listSessions();
  openSession(id, { save: false }).append({ type: 'user', text: 'private' });
  expect(snapshot()).toEqual(before);
});

test.skipIf(process.platform === 'win32')('stored files are accessible only to the owner', () => {
  const log = saveSession('one');
  createSubSession(log, 'a1').append({ type: 'user', text: 'task' });
  const release = log.acquireLock();
  const paths = listStoredPaths();
  expect(paths).toContain(join(getSessionDirectory(log.id), 'lock'));
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  release();
});

test('deleting a session removes only its own sub-agents and spills', () => {
  const [deleted, kept] = [saveSession('doomed'), saveSession('kept')];
  createSubSession(deleted, 'a1').append({ type: 'user', text: 'task' });
  for (const { id } of [deleted, kept]) {
    mkdirSync(getToolResultsDirectory(id), { recursive: true });
    writeFileSync(join(getToolResultsDirectory(id), 'r1.txt'), 'output');
  }
  deleteSession(deleted.id);
  expect(listStoredPaths().filter((path) => path.includes(deleted.id))).toEqual([]);
  expect(listTitles()).toEqual(['kept']);
  expect(readdirSync(getToolResultsDirectory(kept.id))).toEqual(['r1.txt']);
});

test('a locked session is not deleted', () => {
  const log = saveSession('busy');
  const release = log.acquireLock();
  expect(() => deleteSession(log.id)).toThrow(/working in another window/);
  release();
  expect(listTitles()).toEqual(['busy']);
});

test.each(['..', '../other', '/etc', 'a\\..\\b', ''])('%j is rejected as a session id', (id) => {
  expect(() => openSession(id)).toThrow(/is not a session id/);
});

test.each(['null', '{}', '{"title":1,"folders":null}'])('the invalid listing %s falls back to the log', (listing) => {
  writeFileSync(join(getSessionDirectory(saveSession('one').id), 'listing.json'), listing);
  expect(listSessions()).toMatchObject([{ title: 'one', folders: ['/project'] }]);
});
