// Runs the built command line, because the checkpoint's worker thread loads a file of the bundle.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createShellCall, MODEL, saveSettings, startProject } from './support';

const FILE_COUNT = 4000;

test('every change in a workspace that two threads scan is recorded once and undone', async () => {
  const { directory, fake, run, openLatestSession } = await startProject();
  const getName = (index) => String(index).padStart(4, '0');
  for (let index = 0; index < FILE_COUNT; index++) writeFileSync(join(directory, getName(index)), 'old\n');
  saveSettings({ debug: true });
  // The worker starts at the last file, and is running by the later commands.
  const names = [3999, 0, 3998, 2000, 3997, 3000, 3996, 1].map(getName);
  const commands = [...names.map((name) => `sleep 0.1; echo new > ${name}`), 'rm 3995'];
  fake.queue(...commands.map((command) => ({ calls: [createShellCall(command)] })), { text: 'done' });

  const { stderr } = await run(['--model', MODEL, '--yes', '-p', 'go']);
  expect(stderr).not.toMatch(/\[error\]/);
  const changes = openLatestSession().getEventsByType('file_change');
  expect(changes.map(({ path }) => path.slice(-4))).toEqual([...names, '3995']);
  expect(new Set(changes.map(({ callId }) => callId)).size).toBe(commands.length);

  await run(['--continue', '-p', '/undo']);
  for (const name of [...names, '3995']) expect(readFileSync(join(directory, name), 'utf8')).toBe('old\n');
});
