import { statSync } from 'node:fs';
import { join } from 'node:path';
import { TRANSCRIPT_FILE } from '../../../extension/session/log-file';
import { getSessionDirectory } from '../../../extension/session/store';
import { runCalls, runLongwick, timeRun } from './support/command-line';
import { formatCount, measureMedian, measureMs, printMethod, formatMs, printFigure } from './support/figures';
import { runTurns, startSession } from './support/sessions';

const timeFirstRequest = (...args: string[]) => measureMedian(5, async () => (await runCalls([], args)).waits[0]);

printMethod('the built command line on sessions that the real loop made. A command is timed from start to exit.');
printFigure('Start to first request, new session', formatMs(await timeFirstRequest()));
for (const steps of [500, 5000]) {
  const agent = startSession();
  await runTurns(agent, steps);
  const megabytes = statSync(join(getSessionDirectory(agent.log.id), TRANSCRIPT_FILE)).size / 1e6;
  const size = `${formatCount(steps)} steps (${megabytes.toFixed(1)} MB)`;
  printFigure(`Start to first request, ${size}`, formatMs(await timeFirstRequest('--continue')));
  for (const command of ['/tree', '/context', '/cost', '/export'])
    printFigure(`${command}, ${size}`, formatMs(await timeRun('--continue', '-p', command)));
  printFigure(`/fold, ${size}, one run`, formatMs(await measureMs(() => runLongwick(['--continue', '-p', '/fold']))));
}
