import { join } from 'node:path';
import { writeInstructionFiles, writeMcpServers } from './support/configuration';
import { clearPanel, timeSending, withEditor } from './support/editor';
import { formatCount, formatMs, printFigure, printMethod, SCALES } from './support/figures';
import { model, MODEL } from './support/model';
import { generateTypicalSteps } from './support/sessions';

printMethod(
  'the packaged extension in code-server; single runs, from Enter to the frame that shows the result. ' +
    'Each job has printed 100,000 lines.',
);
await withEditor(
  async (editor) => {
    process.chdir(editor.directory);
    const runTurn = async (steps: Parameters<typeof model.queueSteps>[0]) => {
      await clearPanel(editor);
      model.queueSteps(steps);
      await editor.send('Go on.');
      await model.turnEnded;
      await editor.panel().locator('footer').getByText('Enter sends').waitFor({ state: 'attached' });
    };
    const printCommand = async (line: string, size: string, expected: string) =>
      printFigure(`${line} in the panel, ${size}`, formatMs(await timeSending(editor, line, expected)));

    for (const scale of SCALES) {
      await runTurn(generateTypicalSteps(50 * scale));
      await printCommand('/fold', `a turn of ${formatCount(50 * scale)} steps`, 'Folded');
    }
    for (const jobCount of SCALES) {
      const input = { command: 'seq 100000; sleep 600', timeout: 0.1 };
      await runTurn([Array.from({ length: jobCount }, () => ({ name: 'shell', input }))]);
      await printCommand('/jobs', `${jobCount} job(s)`, 'Background jobs');
      await timeSending(editor, '/jobs stop all', 'Stopped');
    }
    for (const scale of SCALES) {
      await clearPanel(editor);
      await printCommand('/status', writeInstructionFiles(editor.directory, scale), 'No request has been sent');
      await printCommand('/mcp', `starting ${writeMcpServers(join(editor.home, '.config'), scale)}`, 'In each request');
    }
  },
  { 'longwick.approvals': 'allowAll', 'longwick.model': MODEL },
);
