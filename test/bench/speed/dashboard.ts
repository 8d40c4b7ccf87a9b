import type { Editor } from '../../editor/harness';
import { clearPanel, timeSending, timeUntilShown, withEditor } from './support/editor';
import { formatCount, printMethod, formatMs, printFigure, checkBelow } from './support/figures';
import { saveSessions } from './support/many-sessions';

/** Session counts. The smallest measures the editor's own overhead for opening a webview. */
const SIZES = [10, 1000, 10_000];
/** code-server delays a webview by several seconds if it opens within about a second of another's closing. */
const SETTLE_MS = 5000;
/** Runs in every new frame, since the dashboard's does not exist before the command. */
const RECORD_READY_TIME_SCRIPT = `setInterval(() => {
  if (/ in [\\d,]+ saved sessions/.test(document.querySelector('main > [role=status]')?.textContent)) globalThis.readyAt ??= Date.now();
}, 10)`;

/** From the click to the next frame, on the dashboard's own clock. */
function timeGrouping({ tab }: Editor) {
  return tab()
    .getByRole('button', { name: 'Model by day' })
    .evaluate(async (button: HTMLElement) => {
      const start = performance.now();
      button.click();
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      return performance.now() - start;
    });
}

function timeFilter(editor: Editor, text: string, expected: string) {
  const field = editor.panel().getByLabel('Search titles and prompts');
  return timeUntilShown(editor, 'input', expected, () => field.fill(text));
}

async function timeDashboard(editor: Editor) {
  const { page, tab, runCommand } = editor;
  const click = await page.evaluateHandle(() => {
    const click = { at: 0 };
    addEventListener('click', () => (click.at = Date.now()), { once: true, capture: true });
    return click;
  });
  await runCommand('Longwick: Open Usage Dashboard');
  const status = tab().getByText(/saved sessions\./);
  await status.waitFor();
  const readyAt = await status.evaluate(() => globalThis.readyAt ?? Date.now());
  const groupingMs = await timeGrouping(editor);
  await runCommand('View: Close All Editors');
  await page.waitForTimeout(SETTLE_MS);
  return { openMs: readyAt - (await click.evaluate(({ at }) => at)), groupingMs };
}

printMethod(
  'the packaged extension in code-server, from the command to the finished page, on sessions of 20 requests. ' +
    'The first time, no session has been read before.',
);
await withEditor(async (editor) => {
  await editor.page.addInitScript(RECORD_READY_TIME_SCRIPT);
  for (const [index, sessions] of SIZES.entries()) {
    saveSessions(editor.directory, sessions - (SIZES[index - 1] ?? 0));
    const size = `${formatCount(sessions)} sessions`;
    await clearPanel(editor);
    printFigure(
      `/resume in the panel, ${size}`,
      formatMs(await timeSending(editor, '/resume', 'Sessions in this folder')),
    );
    printFigure(
      `Its filter, ${size}, first search`,
      formatMs(await timeFilter(editor, 'absent!', 'No title or prompt')),
    );
    printFigure(
      `Its filter, ${size}, a later one`,
      formatMs(await timeFilter(editor, '1', String(new Date().getFullYear()))),
    );
    for (const when of ['first time', 'again']) {
      const { openMs: time, groupingMs } = await timeDashboard(editor);
      printFigure(
        `The dashboard, ${size}, ${when}`,
        formatMs(time),
        sessions === 1000 ? checkBelow(time, 1000, 'ms') : undefined,
      );
      if (when === 'again') printFigure(`Grouping 30 days by model and day, ${size}`, formatMs(groupingMs));
    }
  }
});
