// The cost views at the default side bar width. The tests share a session, and run in order.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { type Editor, startEditor } from './harness';
import { waitForExpectation } from './user';

let editor: Editor;
let fake: FakeProvider;
let providerClockOffsetMs = 0;

const getReportText = (name: string) => editor.panel().getByRole('region', { name, exact: true }).innerText();

async function runTurn(prompt: string, reply: string) {
  fake.queue({ text: reply });
  await editor.send(prompt);
  await editor.panel().getByText(reply).first().waitFor();
  await editor.panel().locator('footer', { hasText: 'ready' }).waitFor();
}

beforeAll(async () => {
  fake = await startFakeProvider({ now: () => Date.now() + providerClockOffsetMs });
  editor = await startEditor({
    settings: { 'longwick.model': 'anthropic/claude-sonnet-5-6', 'longwick.maxSessionCost': 5 },
    env: { ANTHROPIC_API_KEY: 'test-key-0123456789', ANTHROPIC_BASE_URL: fake.url },
  });
});

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

it('shows the turn line, and expands a cache notice by key', async () => {
  await runTurn('First question', 'First answer.');
  await editor
    .panel()
    .getByText(/~\$[\d.]+ · 1 step · \d+s/)
    .waitFor();
  providerClockOffsetMs = 2 * 3_600_000;
  await runTurn('Second question', 'Second answer.');
  await editor
    .panel()
    .getByRole('button', { name: /cache miss/ })
    .press('Enter');
  expect(await editor.panel().locator('footer').innerText()).toContain('Prompt cache: request 1');
  await editor.screenshot('turn-cost-notice');
});

it('/cost lists budgets and prompts', async () => {
  await editor.send('/cost');
  await waitForExpectation(() => getReportText('Cost')).toMatch(/maxSessionCost[^]*left[^]*Most expensive prompts/);
  await editor.screenshot('turn-cost-report');
});

it('the dashboard is live, and is restored after a reload', async () => {
  await editor.runCommand('Longwick: Open Usage Dashboard');
  await editor.tab().getByRole('button', { name: 'Model by day' }).click();
  await runTurn('Third question', 'Third answer.');
  await waitForExpectation(() => editor.tab().getByRole('status').innerText()).toContain('3 requests');
  await editor.screenshot('turn-cost-dashboard');
  await editor.reload();
  await waitForExpectation(() => editor.tab().getByRole('rowheader').innerText()).toMatch(/\d{4}-\d\d-\d\d anthropic/);
});
