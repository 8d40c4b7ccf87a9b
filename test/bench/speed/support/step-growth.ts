import { formatCount, computeMedian, printMethod, formatMs, printFigure } from './figures';
import { runTurn, runTurns, startSession, generateTypicalSteps } from './sessions';

const EARLY = 50;
/** Each figure is the median of the steps within this distance of its step number. */
const SAMPLE_RADIUS_STEPS = 40;

const SHAPES = {
  'in turns of ten steps': {
    lateStep: 5000,
    run: async (steps: number) => (await runTurns(startSession(), steps)).flat(),
  },
  // A running turn is never folded, so its step time follows the size of the request.
  'all in one turn': { lateStep: 1000, run: (steps: number) => runTurn(startSession(), generateTypicalSteps(steps)) },
};
const getMedianAround = (waits: number[], step: number) =>
  computeMedian(waits.slice(step - SAMPLE_RADIUS_STEPS, step + SAMPLE_RADIUS_STEPS));

printMethod(
  'from a reply to the next request, with the real loop reading and writing files and a model that answers at once. ' +
    'Step 50 is timed in a new session after the long one, when the code is as warm.',
);
for (const [shape, { lateStep, run }] of Object.entries(SHAPES)) {
  const long = await run(lateStep + SAMPLE_RADIUS_STEPS);
  const [cold, early, late] = [
    getMedianAround(long, EARLY),
    getMedianAround(await run(EARLY + SAMPLE_RADIUS_STEPS), EARLY),
    getMedianAround(long, lateStep),
  ];
  printFigure(`Step ${EARLY}, ${shape}`, `${formatMs(early)} (cold ${formatMs(cold)})`);
  printFigure(
    `Step ${formatCount(lateStep)}, ${shape}`,
    `${formatMs(late)} (${(late / early).toFixed(2)} times step ${EARLY})`,
  );
}
