import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { type Editor, startEditor } from './harness';
import { createUserActions, screenshotOnFailure } from './user';

let editor: Editor;
let fake: FakeProvider;

beforeAll(async () => {
  fake = await startFakeProvider();
  editor = await startEditor({
    files: { 'cart.js': 'let total = 0;\nlet count = 0;\n', 'old.js': 'export {};\n', 'notes.md': '# Notes\n' },
    env: { OPENAI_API_KEY: 'test-openai-key-0123456789', OPENAI_BASE_URL: `${fake.url}/v1` },
    settings: { 'longwick.keepCacheWarm': false, 'longwick.model': 'openai/gpt-6.2-sol' },
  });
});
screenshotOnFailure(() => editor);

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test('one card shows every file of a reply, and one press applies them', async () => {
  const patch = `*** Begin Patch
*** Update File: cart.js
-let count = 0;
+let count = 1;
*** Update File: notes.md
*** Move to: docs/notes.md
-# Notes
+# Cart notes
*** Delete File: old.js
*** End Patch`;
  fake.queue(
    {
      calls: [
        { name: 'edit_file', input: { path: 'cart.js', old_text: 'total = 0', new_text: 'total = 1' } },
        { name: 'apply_patch', input: { input: patch } },
      ],
    },
    { text: 'All changed.' },
  );
  await editor.send('Change the cart');
  const approval = editor.panel().getByRole('region', { name: 'Approval' });
  await approval.getByText('Change 3 files?').waitFor();
  expect(await approval.getByRole('heading', { level: 3 }).allInnerTexts()).toEqual([
    'Edit cart.js',
    'Move notes.md to docs/notes.md',
    'Delete old.js',
  ]);
  await approval.getByLabel('Open in the diff editor').last().click();
  await editor.page.getByRole('tab', { name: /old\.js \(proposed\)/ }).waitFor();
  await editor.screenshot('edit-batch');

  await createUserActions(editor, fake).clickButton('Allow');
  await editor.panel().getByLabel('Conversation').getByText('All changed.').waitFor();
  await editor
    .panel()
    .getByRole('button', { name: /Edited 4 files/ })
    .waitFor();
  expect(readFileSync(join(editor.directory, 'cart.js'), 'utf8')).toBe('let total = 1;\nlet count = 1;\n');
  expect(['docs/notes.md', 'old.js'].map((name) => existsSync(join(editor.directory, name)))).toEqual([true, false]);
});
