import { expect, test } from 'vitest';
import type { Step } from '../../../extension/protocol/rows';
import { summariseRun } from '../../../webview/transcript/run-summary';

const createStep = (sort: Step['sort'], subject: string, state: Step['state'] = 'done', happened = state === 'done') =>
  ({ sort, subject, state, happened }) as Step;

test('a run summary names one file, counts several, and excludes failed edits', () => {
  const steps = [
    createStep('read', 'src/a.ts'),
    createStep('read', 'src/a.ts'),
    createStep('thought', ''),
    createStep('edit', 'a', 'failed'),
  ];
  expect(summariseRun(steps)).toBe('Read a.ts, 1 failed');
  expect(summariseRun([...steps, createStep('read', 'test/a.ts')])).toBe('Read 2 files, 1 failed');
});

test('a run summary counts every execution of a command, including failures', () => {
  const steps = [
    createStep('command', 'npm test', 'failed', true),
    createStep('command', 'npm test'),
    createStep('command', 'npm test', 'refused'),
  ];
  expect(summariseRun(steps)).toBe('Ran 2 commands, 1 failed, 1 refused');
  expect(summariseRun([...steps.slice(1), createStep('plan', '')])).toBe('Ran npm test, 1 refused');
});
