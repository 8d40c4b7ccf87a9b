import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { runNpm, TOOLS } from '../../../scripts/launch/programs.js';
import { runProgram } from '../../support/cli';
import { REFEREE, WORKLOADS } from '../replay';
import { CLI } from './support/command-line';
import { printMethod, formatMs, printFigure } from './support/figures';

const PI = { package: '@earendil-works/pi-coding-agent@1.12.0', directory: join(TOOLS, 'pi'), node: 22 };
const PI_BIN = join(PI.directory, 'node_modules/.bin/pi');

const node = parseInt(process.versions.node) >= PI.node ? process.execPath : join(TOOLS, 'code-server/bin/node');
assert(existsSync(node), `pi needs Node ${PI.node}. Run the benchmark with that, or install code-server: npm start.`);
if (!existsSync(PI_BIN)) {
  // npm's own settings are in the user's real home.
  const env = { ...process.env, HOME: userInfo().homedir };
  runNpm(['install', '--prefix', PI.directory, '--ignore-scripts', PI.package], { stdio: 'pipe', env });
}

async function replayWithAgent(agent: string, bin: string, workload: string) {
  const args = ['--bin', bin, '--agent', `agents/${agent}.mjs`, `workloads/${workload}.json`];
  const env = { PATH: dirname(node) + delimiter + process.env.PATH };
  const { stdout, stderr, code } = await runProgram(node, ['replay.mjs', ...args], { cwd: REFEREE, env });
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

const version = (await runProgram(node, ['--version'])).stdout.trim();
printMethod(`the referee's medians for Longwick and pi 1.12.0 on each session in turn, both on Node ${version}.`);
for (const workload of WORKLOADS) {
  const ours = await replayWithAgent('longwick', CLI, workload);
  const pi = await replayWithAgent('pi', PI_BIN, workload);
  for (const [figure, label] of Object.entries({
    startMs: 'Start to first request',
    stepMs: 'Reply to next request',
  })) {
    const ratio = ours[figure] / pi[figure];
    printFigure(`${label} (${figure}), ${workload}`, `${formatMs(ours[figure])}, pi ${formatMs(pi[figure])}`, [
      `at most 50% of pi's (${Math.round(ratio * 100)}%)`,
      ratio <= 0.5,
    ]);
  }
}
