import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { runCalls, runLongwick, timeCall, timeRun } from './support/command-line';
import { writeConfigFile, writeInstructionFiles, writeMcpServers } from './support/configuration';
import { computeMedian, formatMs, printFigure, printMethod, SCALES } from './support/figures';
import { enterWorkspace, writeSourceFiles } from './support/input';
import type { Call } from './support/model';
import { createReadCall } from './support/sessions';

const STEP_COUNT = 20;
const FILE_COUNT = 2000;
const SETTINGS_FILE = '.claude/settings.json';

async function measureStep(createCall: (index: number) => Call, ...args: string[]) {
  const calls = Array.from({ length: STEP_COUNT }, (_, index) => createCall(index));
  return formatMs(computeMedian((await runCalls(calls, args)).waits.slice(1)));
}

const measureRead = (...args: string[]) => measureStep(() => createReadCall(2000), ...args);
const createShellCall = (index: number) => ({
  name: 'shell',
  input: { command: `echo ${index} | cat && ls package0` },
});

function generateDenyRules(ruleCount: number) {
  const forms = ['Read(./secrets#/**)', 'Read(*.key#)', 'Edit(/generated#/**)', 'Bash(deploy# *)'];
  return Array.from({ length: ruleCount }, (_, index) => forms[index % forms.length].replace('#', String(index)));
}

printMethod(
  `the built command line in a project of ${FILE_COUNT} files. A step is the median of ${STEP_COUNT}, from a reply to the next request; ` +
    'a slash command runs from start to exit. Hooks run `true`; a checkpoint is taken around those of one call.',
);
writeSourceFiles(enterWorkspace('rules'), 0, FILE_COUNT);
printFigure('A read_file step, -o stream-json', await measureRead('-o', 'stream-json'));
for (const ruleCount of [0, 20, 200]) {
  writeConfigFile(SETTINGS_FILE, { permissions: { deny: generateDenyRules(ruleCount) } });
  printFigure(`A read_file step, ${ruleCount} deny rules`, await measureRead());
  printFigure(`A shell step, ${ruleCount} deny rules`, await measureStep(createShellCall));
  printFigure(`list_files, ${ruleCount} deny rules`, formatMs(await timeCall('list_files', {})));
  printFigure(`grep, ${ruleCount} deny rules`, formatMs(await timeCall('grep', { pattern: '104' })));
}
for (const hookCount of SCALES) {
  const hooks = Array.from({ length: hookCount }, (_, index) => ({ type: 'command', command: `true ${index}` }));
  writeConfigFile(SETTINGS_FILE, { hooks: { PostToolUse: [{ matcher: 'Read', hooks }] } });
  printFigure(`A read_file step, ${hookCount} PostToolUse hook(s)`, await measureRead());
}

const configDirectory = join(homedir(), '.config');
for (const scale of SCALES) {
  const inventorySize = writeInstructionFiles(enterWorkspace(`inventory-${scale}`), scale);
  printFigure(`longwick -p /status, ${inventorySize}`, formatMs(await timeRun('-p', '/status')));
  const mcpSize = writeMcpServers(configDirectory, scale);
  assert.match((await runLongwick(['-p', '/mcp'])).stdout, /second\s+ready/);
  printFigure(`longwick -p /mcp, starting ${mcpSize}`, formatMs(await timeRun('-p', '/mcp')));
  rmSync(configDirectory, { recursive: true });
}
