import { rmSync } from 'node:fs';
import { getStatePath } from '../../../extension/base/directories';
import { runLongwick, runCalls } from './support/command-line';
import {
  measureMs,
  computeMedian,
  measureMedian,
  printMethod,
  formatMs,
  printFigure,
  checkBelow,
} from './support/figures';
import { type Call, model, MODEL } from './support/model';

const PRINT_PEAK = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";
const BYTES = 1_000_000_000;
const GIGABYTES = {
  'in lines': `yes ${'some-output-'.repeat(6)} | head -c ${BYTES}`,
  'on one line': `head -c ${BYTES} /dev/zero | tr '\\0' x`,
};

const createShellCall = (command: string): Call => ({ name: 'shell', input: { command } });
const createReadBackCall = (input: object): Call => ({ name: 'read_tool_result', input: { handle: 'r1', ...input } });

async function measureCalls(calls: Call[], ...args: string[]) {
  const { waits, stderr } = await runCalls(calls, args, { nodeArgs: ['--import', PRINT_PEAK] });
  return { waits: waits.slice(1), megabytes: (Number(stderr.trim().split('\n').at(-1)) * 1024) / 1e6 };
}

printMethod('the built command line. Added memory is its peak resident size, less that of a run with one `echo`.');
printFigure(
  'A step that runs echo',
  formatMs(
    computeMedian(
      (await measureCalls(Array.from({ length: 50 }, (_, index) => createShellCall(`echo ${index}`)))).waits,
    ),
  ),
);
const COMPOUND = 'git --version && echo "$(git --version)" | cat';
const timeParsedCommand = () => {
  model.queueSteps([[createShellCall(COMPOUND)]]);
  return measureMs(() => runLongwick(['--model', MODEL, '-p', 'Go on.']));
};
await runLongwick(['config', 'set', 'allowCommands', '["git", "echo", "cat"]']);
printFigure(
  'Start to exit, with a command that approvals must parse',
  formatMs(await measureMedian(3, timeParsedCommand)),
);
const baseline = await measureCalls([createShellCall('echo hi')]);
for (const [shape, command] of Object.entries(GIGABYTES)) {
  const { waits, megabytes } = await measureCalls([createShellCall(command)]);
  const added = megabytes - baseline.megabytes;
  printFigure(
    `A command that prints 1 GB ${shape}`,
    `+${added.toFixed(0)} MB, ${formatMs(waits[0])}`,
    checkBelow(added, 100, 'MB'),
  );
  const back = await measureCalls(
    [createReadBackCall({ match: 'absent' }), createReadBackCall({ start_char: BYTES - 1000 })],
    '--continue',
  );
  printFigure('  read_tool_result, a match through all of it', formatMs(back.waits[0]));
  printFigure('  read_tool_result, its last characters', formatMs(back.waits[1]));
  rmSync(getStatePath(), { recursive: true });
}
