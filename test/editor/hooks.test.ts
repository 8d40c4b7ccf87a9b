import { expect, onTestFinished, test } from 'vitest';
import { startFakeProvider } from '../fake-provider';
import { TEAM_FILES, TEAM_HOOK_FILES } from '../support/team-repository';
import { startEditor } from './harness';
import { createUserActions } from './user';

test("a team's hooks and allow rules work in the panel once accepted", async () => {
  const fake = await startFakeProvider();
  onTestFinished(fake.close);
  const editor = await startEditor({
    files: { ...TEAM_FILES, ...TEAM_HOOK_FILES },
    env: { ANTHROPIC_API_KEY: 'a-test-key', ANTHROPIC_BASE_URL: fake.url },
  });
  onTestFinished(editor.close);
  const user = createUserActions(editor, fake);

  const waitForTurn = user.queueTurn(
    { name: 'shell', input: { command: 'touch allowed-1' } },
    { name: 'shell', input: { command: 'touch allowed-deploy' } },
  );
  await editor.send('Release it.');
  for (const [index, text] of ['echo START_CONTEXT', 'node guard.cjs', 'Bash(touch allowed-*)'].entries()) {
    const approval = editor.panel().getByRole('region', { name: 'Approval' }).filter({ hasText: text });
    await approval.waitFor();
    await editor.screenshot(`hooks-acceptance-${index}`);
    await approval.getByRole('button', { name: /^Allow$/ }).click();
  }
  expect(await waitForTurn()).toMatch(/START_CONTEXT[^]*exit 0[^]*GUARD_REASON/i);
  await editor.screenshot('hooks-turn');

  await editor.send('/hooks');
  await user.waitForText('2 hooks (accepted)');
  await editor.screenshot('hooks-report');
});
