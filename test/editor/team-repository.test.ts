import { expect, onTestFinished, test } from 'vitest';
import { startFakeProvider } from '../fake-provider';
import { TEAM_FILES } from '../support/team-repository';
import { startEditor } from './harness';
import { createUserActions } from './user';

test("another agent's rules, commands and agents work in the panel", async () => {
  const fake = await startFakeProvider();
  onTestFinished(fake.close);
  const editor = await startEditor({
    files: TEAM_FILES,
    env: { ANTHROPIC_API_KEY: 'a-test-key', ANTHROPIC_BASE_URL: fake.url },
  });
  onTestFinished(editor.close);
  const user = createUserActions(editor, fake);

  const waitForTurn = user.queueTurn({ name: 'read_file', input: { path: 'packages/api/schema.sql' } });
  await editor.send('/fix 12');
  const approval = editor.panel().getByRole('region', { name: 'Approval' }).filter({ hasText: 'touch marker' });
  await approval.getByRole('button', { name: /^Allow$/ }).click();
  expect(await waitForTurn()).toMatch(/ALWAYS_RULE[^]*COPILOT_PATH_RULE/);
  await user.waitForText(/Found \d+ configuration files/);
  await editor.panel().getByText('Show what was sent').click();
  await user.waitForText('Fix issue 12 on branch-12.');
  await editor.screenshot('team-repository-command');

  fake.queue({ calls: [{ name: 'delegate', input: { task: 'Audit.', agent: 'auditor' } }] }, { text: 'No findings.' });
  await user.runTurn('Audit it.');
  expect(fake.requests.some(({ text }) => text.includes('AUDITOR_PROMPT'))).toBe(true);

  await editor.messageBox().fill('@packages/api/');
  await editor
    .panel()
    .getByRole('option', { name: /schema\.sql/ })
    .waitFor();
  expect(
    await editor
      .panel()
      .getByRole('option', { name: /notes\.md/ })
      .count(),
  ).toBe(0);

  await editor.send('/agents');
  await editor.panel().getByText('.github/prompts/old.prompt.md').scrollIntoViewIfNeeded();
  await editor.screenshot('team-repository-status');
});
