import { timeCall } from './support/command-line';
import { printMethod, formatMs, printFigure, checkBelow } from './support/figures';
import { createReadCall, runTurn, startSession } from './support/sessions';

const QUERY = '104 timeout k3x9 parser';
const CHARS = { inLog: 5000, spilled: 50_000 };
const CALLS_PER_STEP = 10;
const STEPS_PER_TURN = 10;

function* generateReadSteps(chars: number, steps: number) {
  for (let step = 0; step < steps; step++) yield Array.from({ length: CALLS_PER_STEP }, () => createReadCall(chars));
}

printMethod('the built command line, from the reply that asks for four words to the request with the result.');
for (const [inLog, spilled] of [
  [2.5, 2.5],
  [25, 25],
  [50, 0],
]) {
  const agent = startSession();
  await runTurn(agent, generateReadSteps(CHARS.spilled, (spilled * 1e6) / CHARS.spilled / CALLS_PER_STEP));
  for (let chars = 0; chars < inLog * 1e6; chars += CHARS.inLog * CALLS_PER_STEP * STEPS_PER_TURN)
    await runTurn(agent, generateReadSteps(CHARS.inLog, STEPS_PER_TURN));
  const time = await timeCall('search_history', { query: QUERY }, '--continue');
  printFigure(
    `search_history, ${inLog} MB of log and ${spilled} MB of spills`,
    formatMs(time),
    checkBelow(time, 300, 'ms'),
  );
}
