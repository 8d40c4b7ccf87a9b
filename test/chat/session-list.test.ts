import { appendFileSync, existsSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createAgent } from '../../extension/agent/agent';
import { createSession, getSessionDirectory, listSessionFiles, listSessions } from '../../extension/session/store';
import { createGate } from '../support/gate';
import { startChat, waitUntil } from './panel';

async function startSessionList(options = {}) {
  const started = await startChat(options);
  const { panel, directory } = started;
  const getReport = () => panel.getView().report;
  const getRows = () => getReport().blocks.flatMap((block) => block.rows ?? []);
  const flush = () => panel.receive({ type: 'rows', from: 0, to: 0 });
  async function runButton(line) {
    await panel.act({ type: 'command', line });
    await flush();
  }
  function saveSession(...prompts) {
    const log = createSession([directory]);
    for (const text of prompts) log.append({ type: 'user', text });
    return log;
  }
  const getTitles = () => getRows().map(({ label }) => label);
  return { ...started, getReport, getRows, getTitles, flush, runButton, saveSession };
}

test('words match in any order across the title and prompts, and title matches come first', async () => {
  const { saveSession, runButton, getTitles, getRows } = await startSessionList();
  saveSession('Billing fix');
  const other = saveSession('Invoices', 'now fix the\nbilling export');
  other.append({ type: 'note', key: 'date', text: '{"type":"user","text":"quokka"}' });
  await runButton('/resume fix billing');
  expect(getTitles()).toEqual(['Billing fix', 'Invoices']);
  expect(getRows()[1].detail).toContain('now fix the billing export');
  await runButton('/resume --all quokka');
  expect(getTitles()).toEqual([]);
  other.append({ type: 'user', text: 'A QUOKKA at the cafe\u0301' });
  await runButton('/resume --all caf\u00e9 invoices quokka');
  expect(getTitles()).toEqual(['Invoices']);
});

test('an excerpt contains no part of a secret', async () => {
  const { saveSession, runButton, getRows } = await startSessionList();
  saveSession('Deploy', `use ghp_${'a1B2'.repeat(9)} for staging`);
  await runButton('/resume staging');
  expect(getRows()[0].detail).toContain('use [hidden] for staging');
});

test('a stored index is extended by a new process, and an invalid one is rebuilt', async () => {
  const log = createSession(['/project']);
  log.append({ type: 'user', text: 'first' });
  log.append({ type: 'note', key: 'date', text: 'x'.repeat(70_000) });
  const path = join(getSessionDirectory(log.id), 'search-index.json');
  async function readPrompts(persist) {
    vi.resetModules();
    const { indexSession } = await import('../../extension/session/search-index');
    return indexSession(listSessionFiles()[0], persist).prompts;
  }
  await readPrompts(false);
  expect(existsSync(path)).toBe(false);
  await readPrompts(true);
  writeFileSync(path, readFileSync(path, 'utf8').replace('first', 'stored'));
  log.append({ type: 'user', text: 'second' });
  appendFileSync(log.file.path, '{"id":9,"type":"user","text":"trunc');
  expect(await readPrompts(true)).toEqual(['stored', 'second']);
  writeFileSync(path, '{');
  expect(await readPrompts(true)).toEqual(['first', 'second']);
});

test('rows show interrupted, stopped and locked sessions', async () => {
  const { saveSession, runButton, getRows } = await startSessionList();
  saveSession('crashed');
  saveSession('cancelled').append({ type: 'turn_end', ending: 'cancelled' });
  saveSession('finished').append({ type: 'turn_end', ending: 'end_turn' });
  onTestFinished(saveSession('locked').acquireLock());
  await runButton('/resume');
  expect(Object.fromEntries(getRows().map(({ label, detail }) => [label, /^(.*) ·/.exec(detail)?.[1]]))).toEqual({
    crashed: 'Interrupted',
    cancelled: 'Stopped',
    finished: undefined,
    locked: 'Running in another window',
  });
});

test('a session that waits in the background is deleted only after the offer to stop it', async () => {
  const { agent, fake, directory, runButton, getReport, getRows } = await startSessionList({ interactive: true });
  const background = createAgent(agent.services, createSession([directory]));
  fake.queue({ calls: [{ name: 'write_file', input: { path: 'a.txt', content: 'a' } }] });
  void background.send({ text: 'Write it' });
  await waitUntil(() => background.activity.state === 'approval');
  await runButton(`/delete ${background.log.id} confirm`);
  expect(getReport().blocks[0].text).toContain('waiting for you in this window');

  await runButton('/resume');
  expect(getRows()[0].detail).toMatch(/^Waiting for you/);
  await runButton(getRows()[0].actions[1].command);
  await runButton(getReport().followUp.blocks[1].actions[0].command);
  expect(existsSync(getSessionDirectory(background.log.id))).toBe(false);
  expect([getReport().title, getRows()]).toEqual(['Sessions in this folder', []]);
});

test('the list keeps its filter after a cancelled delete, and after deleting the current session', async () => {
  const list = await startSessionList();
  const { agent, panel, window, editorServices, directory, runButton, getReport, getTitles } = list;
  editorServices.openSession.mockImplementation(() => {
    const replacement = (window.active = createAgent(agent.services, createSession([directory])));
    onTestFinished(() => replacement.close());
  });
  for (const title of ['parser tests', 'printer']) list.saveSession(title);
  await agent.send({ text: 'parser fix' });
  await runButton('/resume');
  await runButton('/resume --folder parser');
  await runButton(`/delete ${agent.log.id}`);
  await panel.act({ type: 'closeReport' });
  await list.flush();
  expect([getReport().followUp, getTitles().length]).toEqual([undefined, 2]);
  await runButton(`/delete ${agent.log.id}`);
  await runButton(`/delete ${agent.log.id} confirm`);
  expect(getTitles()).toEqual(['parser tests']);
});

test('a filter result that arrives after the list was closed does not reopen it', async () => {
  const { panel, runButton, getReport, flush } = await startSessionList();
  await runButton('/resume');
  await Promise.all([runButton('/resume --folder a'), panel.act({ type: 'closeReport' })]);
  await flush();
  expect(getReport()).toBeFalsy();
});

test('a session with only a model change is listed only if it has a draft', async () => {
  const { agent, runButton, getTitles } = await startSessionList();
  await runButton('/model low');
  await runButton('/resume');
  expect([getTitles(), listSessions()]).toEqual([[], []]);
  writeFileSync(join(getSessionDirectory(agent.log.id), 'draft.json'), '[]');
  await runButton('/resume');
  expect(getTitles()).toEqual(['New session']);
});

test('the first prompt becomes the title after earlier pins', async () => {
  const { panel } = await startSessionList();
  for (const text of ['/pin Use tabs', '/pin No semicolons', 'Fix the parser']) await panel.send(text);
  await panel.settle();
  expect(panel.getStatus().session.title).toBe('Fix the parser');
});

test('/config has no editor for a masked value, which would be saved as its mask', async () => {
  const settings = { 'openTelemetry.headers': { authorization: 'secret' } };
  const { runButton, getRows } = await startSessionList({ settings });
  await runButton('/config');
  await runButton('/config set autoCompact off');
  const editors = Object.fromEntries(getRows().map(({ label, editor }) => [label, editor]));
  expect(editors['openTelemetry.headers']).toBeUndefined();
  expect(editors.autoCompact).toMatchObject({ value: 'off', choices: ['on', 'off'] });
});

test('a slow command does not close a report that was opened while it ran', async () => {
  const { host, runButton, getReport } = await startSessionList();
  const saved = createGate();
  vi.spyOn(host.settings, 'set').mockImplementation(async () => void (await saved.wait));
  const saving = runButton('/model --save low');
  await runButton('/model --pick');
  saved.open();
  await saving;
  expect(getReport().filter.label).toBe('Search models');
});

test('opening the list indexes the sessions past its last row in the background', async () => {
  const { saveSession, runButton } = await startSessionList({ interactive: true });
  const oldest = saveSession('oldest');
  oldest.append({ type: 'note', key: 'date', text: 'x'.repeat(70_000) });
  utimesSync(oldest.file.path, 1, 1);
  for (let index = 0; index < 50; index++) saveSession(`prompt ${index}`);
  await runButton('/resume');
  await waitUntil(() => existsSync(join(getSessionDirectory(oldest.id), 'search-index.json')));
});
