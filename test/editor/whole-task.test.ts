import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, expect, it, onTestFailed } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { type Editor, startEditor } from './harness';
import { waitForExpectation, createUserActions } from './user';

const FILES = {
  'price.js': 'exports.total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n',
  'price.test.js': `const { equal } = require('node:assert');
const { total } = require('./price');
equal(total([60, 40], 10), 90);
console.log('totals are ' + 'right');
`,
};
const STEPS = ['Find where totals are made', 'Add the discount', 'Run the test'];

let fake: FakeProvider;
let editor: Editor;

const runGit = (...args: string[]) => execFileSync('git', args, { cwd: editor.directory, encoding: 'utf8' });
const createCallReply = (name: string, input: object) => ({ calls: [{ name, input }] });
const createPlanReply = (done: number) =>
  createCallReply('write_plan', {
    items: STEPS.map((text, step) => ({ text, status: step < done ? 'done' : 'pending' })),
  });

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    files: FILES,
    env: { ANTHROPIC_BASE_URL: fake.url, ANTHROPIC_API_KEY: 'sk-ant-whole-task-0123456789' },
    settings: { 'longwick.keepCacheWarm': false },
  });
  runGit('init', '--quiet');
  runGit('add', '.');
  runGit(
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--quiet',
    '--no-gpg-sign',
    '-m',
    'Start',
  );
});

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

it('plans, delegates, edits, fixes a failing test, and lets the user review and undo it', async () => {
  onTestFailed(() => editor.screenshot('failed-whole-task'));
  const user = createUserActions(editor, fake);
  const approval = editor.panel().getByRole('region', { name: 'Approval' });
  const allowApproval = (shown: string) =>
    approval.filter({ hasText: shown }).getByRole('button', { name: 'Allow', exact: true }).click();
  fake.queue(
    createPlanReply(0),
    createCallReply('delegate', { task: 'Find where totals are made.' }),
    createCallReply('grep', { pattern: 'total' }),
    { text: 'They are made in price.js, line 1.' },
    createCallReply('read_file', { path: 'price.js' }),
    createCallReply('edit_file', {
      path: 'price.js',
      old_text: FILES['price.js'],
      new_text:
        'exports.total = (prices, percent = 0) =>\n  prices.reduce((sum, price) => sum + price, 0) * (1 - percent);\n',
    }),
    createCallReply('shell', { command: 'node price.test.js' }),
    createCallReply('edit_file', { path: 'price.js', old_text: '1 - percent', new_text: '1 - percent / 100' }),
    createCallReply('write_file', { path: 'NOTES.md', content: 'Discounts are in percent.\n' }),
    createCallReply('shell', { command: 'node price.test.js' }),
    createPlanReply(3),
    { text: 'The discount works, and the test passes.' },
  );

  await editor.send('Add a discount to totals');
  await editor.panel().getByRole('region', { name: 'Plan' }).getByText('0/3').waitFor();
  await approval.waitFor();
  expect(runGit('status', '--short')).toBe('');
  await allowApproval('percent = 0');
  await approval.getByRole('button', { name: /^Always allow.*node/ }).click();
  await allowApproval('percent / 100');
  await allowApproval('Discounts are in percent.');
  await user.waitForText('The discount works, and the test passes.');
  await editor.panel().getByRole('region', { name: 'Plan' }).waitFor({ state: 'detached' });

  const sent = fake.requests.at(-1)!.text;
  expect(fake.requests.filter(({ rejected }) => rejected)).toEqual([]);
  expect(fake.requests[3]!.text).toContain('price.test.js');
  expect(fake.requests[4]!.text).not.toContain('price.test.js');
  expect(sent).toMatch(/They are made in price\.js.*-900 == 90.*totals are right/s);
  expect(runGit('status', '--short')).toBe(' M price.js\n?? NOTES.md\n');

  await user.clickButton('Review price.js, edited');
  await editor.page.locator('.monaco-diff-editor .modified .view-lines').getByText('percent').first().waitFor();
  await editor.screenshot('whole-task');

  await user.clickButton('Undo NOTES.md');
  await waitForExpectation(() => runGit('status', '--short')).toBe(' M price.js\n');
  await user.clickButton('Undo all');
  await waitForExpectation(() => runGit('status', '--short')).toBe('');
});
