import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeBlocks } from '../../extension/workspace/sandbox/blocks';
import { createTempDirectory } from '../support/isolate';

test('a relative path in a failed command is reported as blocked only if an error names it', () => {
  const parent = createTempDirectory();
  const cwd = join(parent, 'project');
  mkdirSync(cwd);
  const policy = { readablePaths: ['/'], writablePaths: [cwd], hiddenPaths: [parent], temporaryDirectory: cwd };
  const describeFailure = (command, output) =>
    describeBlocks(policy, 'workspace-write', { command, cwd, output, hasFailed: true });

  expect(describeFailure(`echo "require('../')" > test/a.js && npm test`, 'not ok 1')).toEqual([]);
  expect(describeFailure('cat ../notes', 'cat: ../notes: No such file or directory')).toEqual([
    `It blocks access to ${parent}.`,
  ]);
});
