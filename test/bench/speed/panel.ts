import type { Editor } from '../../editor/harness';
import { saveLongSession } from '../../editor/long-session';
import { startFakeProvider } from '../../fake-provider';
import { clearPanel, getPanelPage, timeSending, withEditor } from './support/editor';
import { formatCount, measureMedian, printMethod, formatMs, printFigure, checkBelow } from './support/figures';
import { PROJECT } from './support/input';
import { runTurn, runTurns, startSession } from './support/sessions';

const LAST_PROMPT = 'That is all for now.';
const generateCodeBlock = (lines: number) => `\`\`\`ts\n${'const total = add(prices, 0);\n'.repeat(lines)}\`\`\`\n\n`;
const PROSE = 'Some **prose** about `src/cart.js:2`, long enough to wrap onto a second line.';
const REPLIES = {
  '30 mixed sections': `## A heading\n\n${PROSE}\n\n- one\n- two\n\n${generateCodeBlock(12)}`.repeat(30),
  'a list of 300 items': `- ${PROSE}\n`.repeat(300),
  '1,000 lines of code': generateCodeBlock(1000),
};
/** Bound on the panel's DOM size, independent of the session's length. */
const MAX_DOM_ELEMENTS = 2000;

/** A step is two messages: a reply, and a result or a prompt. */
async function saveSessionWithToolCalls(messages: number) {
  const agent = startSession();
  await runTurns(agent, messages / 2);
  await runTurn(agent, [], LAST_PROMPT);
  return agent.log.id;
}

async function timeOpening(editor: Editor, id: string, lastText: string) {
  const time = await measureMedian(3, async () => {
    await clearPanel(editor);
    return timeSending(editor, `/resume ${id} confirm`, lastText);
  });
  const elements = await editor.panel().locator('*').count();
  return { time, elements, figure: `${formatMs(time)}, ${formatCount(elements)} elements` };
}

async function watchStreaming(editor: Editor, end: string) {
  const page = await getPanelPage(editor);
  const watch = await page.evaluateHandle((root, end) => {
    const seen = { tasks: [] as number[], sizes: [] as number[] };
    new PerformanceObserver((list) => {
      // The workbench shares the thread; "self" marks the panel's own tasks.
      for (const { name, duration } of list.getEntries()) if (name === 'self') seen.tasks.push(duration);
    }).observe({ type: 'longtask' });
    addEventListener('message', ({ data }) => data.append && seen.sizes.push(JSON.stringify(data).length));
    return {
      seen: new Promise((resolve) => {
        const timer = setInterval(() => root.textContent.includes(end) && resolve((clearInterval(timer), seen)), 500);
      }),
    };
  }, end);
  await editor.send('Write at length');
  return watch.evaluate(({ seen }) => seen as Promise<{ tasks: number[]; sizes: number[] }>);
}

printMethod(
  'the packaged extension in code-server, from Enter to the frame that shows the result. ' +
    'The real loop made the sessions, but for the largest, which is short questions and answers.',
);
const sessionIds = [await saveSessionWithToolCalls(1000), await saveSessionWithToolCalls(10_000)];
const largest = saveLongSession({ home: process.env.HOME!, directory: PROJECT }, 100_000);
const fake = await startFakeProvider({ window: 1_000_000 });
process.env.ANTHROPIC_BASE_URL = fake.url;

await withEditor(async (editor) => {
  printFigure('Opening 100,000 messages', (await timeOpening(editor, largest, 'Answer 49999.')).figure);
  for (const [index, messages] of [1000, 10_000].entries()) {
    const size = `${formatCount(messages)} messages`;
    const { time, elements, figure } = await timeOpening(editor, sessionIds[index], LAST_PROMPT);
    printFigure(`Opening ${size}`, figure, [
      `under 500 ms and ${formatCount(MAX_DOM_ELEMENTS)} elements`,
      time < 500 && elements < MAX_DOM_ELEMENTS,
    ]);
    printFigure(`/tree, ${size}`, formatMs(await timeSending(editor, '/tree', 'Turns, branches and compactions')));
    printFigure(`/context, ${size}`, formatMs(await timeSending(editor, '/context', 'Output reserve')));
    printFigure(`/cost with savings, ${size}`, formatMs(await timeSending(editor, '/cost', 'Saved')));
  }
  for (const [shape, text] of Object.entries(REPLIES)) {
    const end = `That was ${shape}.`;
    fake.respond = (request) =>
      request.text.includes('Write a summary of') ? { text: 'Work.' } : { text: `${text}\n${end}`, chunkDelayMs: 4 };
    const { tasks, sizes } = await watchStreaming(editor, end);
    printFigure(
      `Streaming ${shape} into those`,
      tasks.length ? `${tasks.length} long, up to ${formatMs(Math.max(...tasks))}` : 'no long task',
      ['no task over 50 ms', !tasks.length],
    );
    const bytes = Math.max(...sizes);
    printFigure(
      `  The largest of its ${sizes.length} updates`,
      `${formatCount(bytes)} bytes`,
      checkBelow(bytes / 1000, 5, 'kB'),
    );
  }
}).finally(fake.close);
