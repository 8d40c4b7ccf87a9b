// The fixture is a session as format 1 saved it. Never change or regenerate it.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import typescript from 'typescript';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import {
  openSession,
  listSessionFiles,
  getSessionDirectory,
  getToolResultsDirectory,
} from '../../extension/session/store';
import { getStatePath } from '../../extension/base/directories';
import { startProject } from '../cli/support';
import { getCliPath } from '../support/cli';
import { CHECKOUT } from '../../scripts/launch/programs.js';

function readDeclaredEventTypes() {
  const text = readFileSync(join(CHECKOUT, 'extension/session/events.ts'), 'utf8');
  const { statements } = typescript.createSourceFile('events.ts', text, typescript.ScriptTarget.Latest);
  return statements.find(({ name }) => name?.text === 'EventPayloads').members.map(({ name }) => name.text);
}

/** Added after the fixture was saved. The tests of their features reload them from disk. */
const LATER_EVENT_TYPES = ['budget_raise', 'config_update'];

let id;
const readTranscript = () => readFileSync(join(getSessionDirectory(id), 'transcript.jsonl'), 'utf8');

beforeAll(() => void getCliPath(), 120_000);
beforeEach(() => {
  cpSync(join(CHECKOUT, 'test/fixtures/format-1'), getStatePath(), { recursive: true });
  [{ id }] = listSessionFiles();
});

test('the fixture has every event type, and loads completely', () => {
  const log = openSession(id);
  expect(new Set([...log.events.map(({ type }) => type), ...LATER_EVENT_TYPES])).toEqual(
    new Set(readDeclaredEventTypes()),
  );
  expect(log.events).toEqual(readTranscript().trim().split('\n').map(JSON.parse));
  const { agent } = log.events.find(({ type }) => type === 'delegation');
  expect(openSession(`${id}/${agent}`).events.at(-1)).toMatchObject({ ending: 'end_turn' });
  for (const { stored } of log.events.filter((event) => event.stored))
    expect(readFileSync(join(getToolResultsDirectory(id), stored))).not.toHaveLength(0);
});

test('reports on the fixture render without modifying it', async () => {
  const { run } = await startProject();
  const before = readTranscript();
  for (const [command, expected] of [
    ['/tree', /undone.*another branch/s],
    ['/pin', /Never touch the vendor folder/],
    ['/export', /^# Format 1/],
    ['/cost', /claude-sonnet-5-5/],
    ['/context', /summary/i],
  ])
    expect((await run(['--resume', id, '-p', command])).stdout).toMatch(expected);
  expect(readTranscript()).toBe(before);
});

test('the fixture continues with its pins, summary and spills', async () => {
  const { fake, run } = await startProject();
  const before = readTranscript();
  const { handle } = openSession(id).events.find(({ reduced }) => reduced === 'spilled');
  fake.queue({ calls: [{ name: 'read_tool_result', input: { handle, start_line: 1500, end_line: 1500 } }] });
  expect(await run(['--resume', id, '-p', 'Go on.'])).toMatchObject({ stdout: 'Done.\n', code: 0 });

  const [first, second] = fake.requests.map(({ text }) => text);
  for (const expectedText of [
    'Never touch the vendor folder.',
    'The summary, as the user edited it.',
    'Count the rows.',
  ])
    expect(first).toContain(expectedText);
  expect(first).not.toMatch(/row 1500|An abandoned idea/);
  expect(second).toContain('row 1500');
  expect(readTranscript().startsWith(before)).toBe(true);
});
