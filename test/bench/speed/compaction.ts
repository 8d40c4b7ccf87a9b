import assert from 'node:assert/strict';
import { formatCount, measureMs, measureMedian, printMethod, formatMs, printFigure } from './support/figures';
import { runTurn, runTurns, startSession } from './support/sessions';

printMethod('a context is filled with folding off. The model answers at once, so each figure is Longwick’s own work.');
for (const tokens of [80_000, 800_000]) {
  const agent = startSession();
  const { settings } = agent.services.host;
  await settings.set('foldEarly', false);
  while (agent.conversation.tokens < tokens) await runTurns(agent, 1);
  const size = `${formatCount(tokens)} tokens`;

  const previewMs = await measureMs(async () => assert((await agent.previewCompactions()).fold));
  printFigure(`Previewing /fold and /compact, ${size}`, formatMs(previewMs));
  printFigure(`/fold, ${size}`, formatMs(await measureMs(async () => assert(await agent.fold()))));
  agent.undoCompaction(agent.conversation.compactions[0].id);
  printFigure(`/compact, ${size}`, formatMs(await measureMs(async () => assert((await agent.compact()).done))));
  printFigure(
    `Undoing it`,
    formatMs(await measureMs(() => agent.undoCompaction(agent.conversation.compactions[0].id))),
  );
  await runTurn(agent, []);
  await settings.set('foldEarly', true);
  printFigure(
    `Pricing the next message, ${size}`,
    formatMs(await measureMedian(5, () => measureMs(() => agent.getContextStatus()))),
  );

  // A fold breaks even only after enough cache reads. A fold whose record exceeds its budget becomes a summary.
  let time = 0;
  while (!agent.conversation.compactions.length) time = await measureMs(() => runTurn(agent, []));
  printFigure(`A turn that starts with a ${agent.conversation.compactions[0].type}, ${size}`, formatMs(time));
}
