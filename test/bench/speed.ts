// `npm run bench [-- NAME...]`: how fast Longwick is. docs/performance.md has the figures.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { CHECKOUT } from '../../scripts/launch/programs.js';
import { getPackagedExtension } from '../editor/workbench';
import { omitPersonalVariables } from '../support/environment';

const MEASUREMENTS = join(CHECKOUT, 'test/bench/speed');
/** Timeout per benchmark, several times the slowest one's duration. */
const TIMEOUT_MS = 10 * 60_000;

const nameFilters = process.argv.slice(2);
const benchmarkNames = readdirSync(MEASUREMENTS)
  .filter((file) => file.endsWith('.ts'))
  .map((file) => basename(file, '.ts'));
const unknown = nameFilters.find((part) => !benchmarkNames.some((name) => name.includes(part)));
if (unknown) {
  console.error(`No measurement matches "${unknown}". They are: ${benchmarkNames.join(', ')}.`);
  process.exit(2);
}

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
getPackagedExtension();
const root = realpathSync(mkdtempSync(join(tmpdir(), 'longwick-bench-')));
process.once('exit', () => rmSync(root, { recursive: true, force: true }));
// SIGINT also reaches the running benchmark; this process keeps running to delete `root`.
process.on('SIGINT', () => {});

// Each benchmark has its own process and home directory, so that no cache or JIT state is shared.
for (const name of benchmarkNames.filter(
  (name) => !nameFilters.length || nameFilters.some((part) => name.includes(part)),
)) {
  const home = join(root, name);
  mkdirSync(home);
  console.log(`\n${name} (load average ${loadavg()[0].toFixed(1)})`);
  const { status, signal } = spawnSync(process.execPath, [...process.execArgv, join(MEASUREMENTS, `${name}.ts`)], {
    env: { ...omitPersonalVariables(process.env), HOME: home, USERPROFILE: home },
    stdio: 'inherit',
    timeout: TIMEOUT_MS,
  });
  if (status === 0) continue;
  console.error(`  FAILED: ${name} did not finish.`);
  process.exitCode = 1;
  if (signal === 'SIGINT') break;
}
