// A whole task in the auto mode, in a real git repository and the real sandbox.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { commitAll, runGit } from '../support/git';
import { type Editor, startEditor } from './harness';
import { createUserActions, screenshotOnFailure, waitForExpectation } from './user';

const FILES = {
  'package.json': JSON.stringify({ scripts: { test: 'node --test', format: 'node format.js' } }),
  'format.js': `const fs = require('fs');
for (const name of ['sum.js', 'legacy.js']) fs.writeFileSync(name, fs.readFileSync(name, 'utf8').replace(/ +$/gm, ''));\n`,
  'sum.js': 'exports.sum = (a, b) => a - b;  \n',
  'legacy.js': '// Unformatted.   \r\n',
  'obsolete.txt': 'obsolete\n',
};
const NEW_TEST = "require('assert').equal(require('./sum').sum(1, 2), 3);\n";

let editor: Editor;
let fake: FakeProvider;
let user: ReturnType<typeof createUserActions>;

const createShellCall = (command, options = {}) => ({ name: 'shell', input: { command, ...options } });
const getApproval = () => editor.panel().getByRole('region', { name: 'Approval' });

/** Returns the mode and bytes of every entry but `.git`. */
function readWorkspace() {
  const names = readdirSync(editor.directory).filter((name) => name !== '.git');
  const paths = names.map((name) => join(editor.directory, name));
  return paths.map((path) => [path, statSync(path).mode, readFileSync(path).toString('hex')]);
}

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    files: FILES,
    env: { ANTHROPIC_API_KEY: 'test-anthropic-key-0123456789', ANTHROPIC_BASE_URL: fake.url },
    settings: { 'longwick.keepCacheWarm': false },
  });
  commitAll(editor.directory);
  user = createUserActions(editor, fake);
});
screenshotOnFailure(() => editor);
afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test('the approval card makes auto the default', async () => {
  const finishTurn = user.queueTurn(createShellCall('git status'), createShellCall('touch ~/outside'));
  await editor.send('Look around');
  await getApproval().getByText('touch ~/outside').waitFor();
  await editor.screenshot('auto-offer');
  await user.clickButton('Make Auto the default');
  expect(await finishTurn()).toContain('This ran in the sandbox');
  await user.startNewSession();
  await waitForExpectation(() => editor.panel().getByLabel('Approvals', { exact: true }).inputValue()).toBe('auto');
});

test('a task runs without a question, its commit asks once, and undo and redo restore every byte', async () => {
  const initialState = readWorkspace();
  const transcript = await user.runTurn(
    'Fix the sum',
    { name: 'write_file', input: { path: 'sum.test.js', content: NEW_TEST } },
    createShellCall('npm test'),
    { name: 'edit_file', input: { path: 'sum.js', old_text: 'a - b', new_text: 'a + b' } },
    createShellCall('npm run format && rm obsolete.txt && chmod +x format.js && head -c 64 /dev/urandom > data.bin'),
    createShellCall('npm test'),
  );
  expect(transcript).toMatch(/fail 1[^]*fail 0/);
  expect(transcript).not.toContain('This ran in');
  const finalState = readWorkspace();
  expect(readFileSync(join(editor.directory, 'sum.js'), 'utf8')).toBe('exports.sum = (a, b) => a + b;\n');

  const identity = 'git config user.name Test && git config user.email test@example.com';
  const finishTurn = user.queueTurn(
    createShellCall(`${identity} && git add -A && git commit -m "$(cat <<'EOF'\nFix the sum\nEOF\n)"`, {
      unsandboxed_reason: 'A commit writes to .git.',
    }),
  );
  await editor.send('Commit it');
  await getApproval().getByText('Run this command outside the sandbox?').waitFor();
  await editor.screenshot('auto-commit');
  await user.clickButton('Allow');
  await finishTurn();
  expect(runGit(editor.directory, 'log', '-1', '--format=%s') + runGit(editor.directory, 'status', '--short')).toBe(
    'Fix the sum\n',
  );

  await editor.send('/undo');
  await waitForExpectation(readWorkspace).toEqual(initialState);
  await editor.send('/redo');
  await waitForExpectation(readWorkspace).toEqual(finalState);
});
