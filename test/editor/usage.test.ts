// Each view of cost and context, in one real editor. The tests share a session, and run in order.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { createSession, getSessionDirectory } from '../../extension/session/store';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { appendUsage, MODEL } from '../usage/billing';
import { type Editor, startEditor } from './harness';
import { checkEveryTheme } from './accessibility';
import { waitForExpectation } from './user';

const NOTES = Array.from({ length: 250 }, (_, line) => `line ${line} of the release notes`).join('\n');
const DAY_MS = 86_400_000;
const FORMULA = '=HYPERLINK("<img src=x>")';

let editor: Editor;
let fake: FakeProvider;
let providerClockAheadMs = 0;

const getReport = (title: string) => editor.panel().getByRole('region', { name: title, exact: true });
const getFooterText = () => editor.panel().locator('footer').innerText();

async function runTurn(prompt: string, reply: string) {
  fake.queue({ text: reply });
  await editor.send(prompt);
  await editor.panel().getByText(reply).first().waitFor();
  await editor.panel().locator('footer', { hasText: 'ready' }).waitFor();
}

/** A session for each of the last 40 days, the oldest first. One has a formula for a title, and one is damaged. */
function saveHistory() {
  const now = Date.now();
  vi.stubEnv('XDG_STATE_HOME', join(editor.home, '.local', 'state'));
  for (let age = 40; age > 0; age--) {
    vi.setSystemTime(now - age * DAY_MS);
    const log = createSession([`/projects/${['shop', 'billing', 'site'][age % 3]}`]);
    log.append({ type: 'user', text: age === 2 ? FORMULA : `Task number ${age}` });
    for (const ref of ['anthropic/claude-opus-5-6', 'openai/gpt-6.2-sol']) {
      const cacheRead = (1 + ((age * ref.length) % 7)) * 900_000;
      appendUsage(log, { cacheRead, cacheWrite: 150_000, output: 30_000 }, {}, { ...MODEL, ref });
    }
    if (age === 3) appendFileSync(join(getSessionDirectory(log.id), 'transcript.jsonl'), 'not an event\n');
  }
  vi.useRealTimers();
  vi.unstubAllEnvs();
}

beforeAll(async () => {
  fake = await startFakeProvider({ now: () => Date.now() + providerClockAheadMs });
  editor = await startEditor({
    files: { 'notes.txt': NOTES, 'AGENTS.md': 'Keep functions short.' },
    settings: { 'longwick.model': 'anthropic/claude-sonnet-5-6' },
    env: { ANTHROPIC_API_KEY: 'test-key-0123456789', ANTHROPIC_BASE_URL: fake.url },
  });
  fake.queue({ calls: [{ name: 'read_file', input: { path: 'notes.txt' } }] });
  await runTurn('Read the notes', 'They list 250 changes.');
  await editor.setSideBarWidth(560);
});

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

it('/status shows the overhead', async () => {
  await editor.runCommand('Longwick: Show Status (/status)');
  await waitForExpectation(() => getReport('Status').innerText()).toMatch(
    /Prompt overhead[^]*AGENTS\.md[^]*Tool schemas/,
  );
  await editor.screenshot('usage-status');
});

it('/cost equals the figure in the status bar', async () => {
  await editor.send('/cost');
  const [cost] = /\$[\d.]+/.exec(await editor.statusBarItem().innerText())!;
  await waitForExpectation(() => getReport('Cost').innerText()).toMatch(new RegExp(`Estimated cost\\s+\\${cost}`));
  await editor.screenshot('usage-cost');
});

it("/usage shows the provider's limits as bars", async () => {
  await editor.runCommand('Longwick: Show Provider Limits (/usage)');
  await getReport('Provider limits').getByRole('meter').first().waitFor();
  expect(await getReport('Provider limits').innerText()).toMatch(/% used.*resets/);
  await editor.screenshot('usage-limits');
});

it('a cache miss shows in the footer alone, until the next prompt', async () => {
  providerClockAheadMs = 2 * 3_600_000;
  await runTurn('And the first one?', 'It is line 0.');
  // A narrow footer clips the notice but keeps its text in the DOM, so the bounding box is checked.
  const notice = editor
    .panel()
    .locator('footer')
    .getByText(/cache miss 0\/[\d.]+k/);
  const [inner, outer] = [await notice.boundingBox(), await editor.panel().locator('footer').boundingBox()];
  expect(inner!.y + inner!.height).toBeLessThanOrEqual(outer!.y + outer!.height);
  expect(await editor.panel().getByText('Prompt cache: request').count()).toBe(0);
  await editor.screenshot('usage-notice');
  await runTurn('And the last?', 'It is line 249.');
  expect(await getFooterText()).not.toContain('cache');
});

it('/context charts the cache miss, and trims an item', async () => {
  await editor.runCommand('Longwick: Show Context (/context)');
  await waitForExpectation(() => getReport('Context').innerText()).toMatch(/Tool results[^]*cache miss[^]*notes\.txt/);
  await editor.screenshot('usage-context');
  await getReport('Context').getByRole('button', { name: 'Fold away' }).click();
  await waitForExpectation(() => editor.statusBarItem().innerText()).toMatch(/~[\d.]+k\//);
  await runTurn('Thanks', 'You are welcome.');
  expect(fake.requests.at(-1)!.text).not.toContain('line 100 of');
});

it('the dashboard groups all sessions, and exports CSV with formulas escaped', async () => {
  saveHistory();
  await editor.runCommand('Longwick: Open Usage Dashboard');
  const tab = editor.tab();
  const getStatusText = () => tab.getByRole('status').innerText();
  await waitForExpectation(getStatusText).toMatch(
    /63 requests in 30 saved sessions.*1 session could not be read in full/s,
  );
  await tab.getByLabel('Period').selectOption('All time');
  await waitForExpectation(getStatusText).toContain('85 requests in 41 saved sessions');

  for (const [name, rows] of Object.entries({ Project: 4, Day: 41, Model: 3, Session: 41 })) {
    await tab.getByRole('button', { name, exact: true }).click();
    await waitForExpectation(() => tab.getByRole('rowheader').count()).toBe(rows);
  }
  await tab.getByRole('rowheader', { name: FORMULA }).waitFor();
  await editor.screenshot('usage-dashboard-sessions');

  await tab.getByRole('button', { name: 'Export CSV' }).click();
  await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
  const path = join(editor.home, 'longwick-usage-by-session.csv');
  await waitForExpectation(() => existsSync(path) && readFileSync(path, 'utf8').trim().split('\n').length).toBe(42);
  expect(readFileSync(path, 'utf8')).toContain(`"'=HYPERLINK(`);
  await tab.getByRole('button', { name: 'Model', exact: true }).click();
});

it('the dashboard has no axe violations in any theme', () => checkEveryTheme(editor, 'usage-dashboard', editor.tab()));
