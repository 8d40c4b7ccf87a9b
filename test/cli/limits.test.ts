import { beforeAll, expect, test } from 'vitest';
import { getCliPath } from '../support/cli';
import { saveSettings, startProject } from './support';

beforeAll(() => void getCliPath(), 120_000);

test('a nearly used budget warns, and a stop prints the command that raises it', async () => {
  const { run } = await startProject();
  saveSettings({ maxSessionCost: 0.005 });
  expect((await run(['-p', 'First.'])).stderr).toMatch(/Warning: .* of \$0.005 is used \(maxSessionCost\)/);
  const { stderr } = await run(['--continue', '-p', 'Second.']);
  await run(/longwick (config set maxSessionCost [\d.]+),/.exec(stderr)[1].split(' '));
  expect((await run(['--continue', '-p', 'Go on.'])).stdout).toContain('Done.');
});

test('a limit states its reset time, and fallbackModel takes over with a warning', async () => {
  const { run, fake } = await startProject();
  const resets_at = Math.round(Date.now() / 1000) + 3600;
  const reply = {
    error: { status: 429, body: { error: { type: 'usage_limit_reached', message: 'Spent', resets_at } } },
  };
  fake.queue(reply, reply);
  const { stdout } = await run(['-p', 'First.', '-o', 'json']);
  expect(JSON.parse(stdout)).toMatchObject({
    stop_reason: 'error',
    resets_at: new Date(resets_at * 1000).toISOString(),
  });
  saveSettings({ fallbackModel: 'anthropic/claude-haiku-5-5' });
  expect(await run(['-p', 'Second.'])).toMatchObject({ code: 0, stderr: expect.stringContaining('takes over') });
});
