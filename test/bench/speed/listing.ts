import { listSessions } from '../../../extension/session/store';
import { runLongwick, timeRun } from './support/command-line';
import { formatCount, measureMs, printMethod, formatMs, printFigure, checkBelow } from './support/figures';
import { PROJECT } from './support/input';
import { saveSessions } from './support/many-sessions';

printMethod('sessions of 20 requests, in the page cache. The list is timed once; a command, from start to exit.');
for (const sessions of [1000, 10_000]) {
  saveSessions(PROJECT, sessions - listSessions().length);
  const size = `${formatCount(sessions)} sessions`;
  const listing = await measureMs(() => listSessions([PROJECT]));
  printFigure(`Listing ${size}`, formatMs(listing), sessions === 1000 ? checkBelow(listing, 200, 'ms') : undefined);
  printFigure(`longwick -p /resume, ${size}`, formatMs(await timeRun('-p', '/resume')));
  printFigure(`longwick -p '/resume WORDS', ${size}`, formatMs(await timeRun('-p', '/resume 104 k3')));
  printFigure(
    `longwick cache-report, ${size}, first time`,
    formatMs(await measureMs(() => runLongwick(['cache-report']))),
  );
  printFigure(`longwick cache-report, ${size}, again`, formatMs(await timeRun('cache-report')));
}
