// Gives each test its own home directory, and removes the developer's keys and base URLs from the environment.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach } from 'vitest';
import { METADATA_DISABLED_VARIABLES, PERSONAL_VARIABLE } from './environment';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'longwick-test-')));

/** Creates an empty directory that is deleted when the test file ends. */
export const createTempDirectory = () => mkdtempSync(join(root, 'scratch-'));

function resetEnvironment() {
  for (const name of Object.keys(process.env)) {
    if (PERSONAL_VARIABLE.test(name)) delete process.env[name];
  }
  Object.assign(process.env, METADATA_DISABLED_VARIABLES);
  process.env.HOME = process.env.USERPROFILE = createTempDirectory();
}

resetEnvironment();
beforeEach(resetEnvironment);
afterAll(() => rmSync(root, { recursive: true, force: true }), 120_000);
