import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getCliPath } from '../support/cli';
import { REFEREE, replayWorkload, TOLERANCE_DOLLARS } from './replay';

// The referee's commands need bash.
test.skipIf(process.platform === 'win32')(
  'a recorded workload replays without faults, and estimated_cost equals the bill',
  async () => {
    const result = await replayWorkload(
      getCliPath(),
      join(REFEREE, 'workloads/cclog-a7da6a22.json'),
      'claude-sonnet-5-5',
    );
    expect(result).toMatchObject({ overflows: 0, promptsKept: result.prompts });
    expect(result.faults).toEqual({});
    expect(Math.abs(result.estimated - result.dollars)).toBeLessThan(TOLERANCE_DOLLARS);
  },
  180_000,
);
