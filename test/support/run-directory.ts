import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from '../../scripts/launch/programs.js';

/** Vitest's global set-up. Workers inherit the variable. */
export function setup() {
  const results = join(CHECKOUT, 'test-results');
  mkdirSync(results, { recursive: true });
  const directory = (process.env.TEST_RUN_FOLDER = mkdtempSync(join(results, 'run-')));
  return () => rmSync(directory, { recursive: true, force: true });
}

/**
 * Returns the directory for artifacts built once per run. It is inside the checkout, so that bundles resolve
 * node_modules.
 */
export function getRunDirectory() {
  if (!process.env.TEST_RUN_FOLDER) process.once('exit', setup());
  return process.env.TEST_RUN_FOLDER!;
}
