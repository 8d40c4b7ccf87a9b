// The demo's scripted replies. Stateless: the next step is derived from the last step found in the request.
import { toParts, joinPartText } from '../fake-provider/blocks';
import type { FakeReply, FakeRequest } from '../fake-provider';

interface Step extends FakeReply {
  text: string;
  /** Text that the step's results must contain for the script to continue. If absent, no result may be an error. */
  expectedResultText?: string;
}

const createCall = (name: string, input: object) => ({ name, input });
const CHECK = createCall('shell', { command: 'node check.js' });
const SAVE_CHECK = createCall('shell', { command: 'node check.js > check.log' });
const TASKS = ['Find the wrongly priced order', 'Fix the cause', 'Check every order again'];
const createPlanCall = (done: number) =>
  createCall('write_plan', {
    items: TASKS.map((text, index) => ({
      text,
      status: index < done ? 'done' : index === done ? 'active' : 'pending',
    })),
  });
const SUB_TASK = 'List every file that calls priceOrder, and say whether any repeats the bulk rule.';

/** `handle` is that of the latest spilled result. */
const buildMainSteps = (handle: string): Step[] => [
  {
    thinking: 'One order is said to be priced wrongly. The rules and the orders come first.',
    text: '**This is a scripted demo.** No model reads your message and nothing is billed, but the tools, approvals and figures are real.\n\nA customer was overcharged. I will make a plan and read the orders.',
    calls: [createPlanCall(0), createCall('read_file', { path: 'orders.csv', start_line: 1, end_line: 1000 })],
  },
  {
    text: 'Now the rules, and the code that applies them.',
    calls: [createCall('read_file', { path: 'README.md' }), createCall('read_file', { path: 'src/pricing.js' })],
  },
  {
    text: 'The project has a check for this. Commands need your approval, unless you choose **Switch to Auto** on the card: then I work in a sandbox without asking.',
    calls: [CHECK],
    expectedResultText: 'priced wrongly',
  },
  {
    text: 'That output was large, so only its two ends entered my context. I can search the rest.',
    calls: [createCall('read_tool_result', { handle, match: 'WRONG' })],
  },
  {
    text: 'An order of exactly 10 missed its discount. A sub-agent, with a context of its own, can see what else uses this code.',
    calls: [createPlanCall(1), createCall('delegate', { task: SUB_TASK })],
  },
  {
    text: 'The rule is in one place, so one edit fixes it.',
    calls: [
      createCall('edit_file', {
        path: 'src/pricing.js',
        old_text: 'quantity > BULK_QUANTITY',
        new_text: 'quantity >= BULK_QUANTITY',
      }),
    ],
  },
  { text: 'Checking every order again, and saving the result with a command.', calls: [createPlanCall(2), SAVE_CHECK] },
  { text: 'Every order matches now.', calls: [createPlanCall(3)] },
  {
    text: 'Fixed in src/pricing.js:5. The bulk discount began at 11 items, and the rule says 10:\n\n```js\nconst discount = quantity >= BULK_QUANTITY ? BULK_DISCOUNT : 0;\n```\n\n**Review**, below, opens the changes as a diff. In the file itself, each has Keep and Undo. **Undo all** also removes the file that the command wrote, and `/redo` brings both back.\n\nThe status bar shows the context and what a real model would have cost. **Send any message** to see the finished work folded away.',
  },
  {
    text: 'Between turns, Longwick folds old calls into a short record once that is cheaper than sending them again. Nothing is lost: I can search for what left.',
    calls: [createCall('search_history', { query: 'WRONG promised' })],
  },
  {
    text: 'And I can read any of it again.',
    calls: [createCall('read_file', { path: 'orders.csv', start_line: 400, end_line: 600 })],
  },
  { text: 'One last look at the change.', calls: [createCall('read_file', { path: 'src/pricing.js' })] },
  {
    text: 'That is the end of the script. These commands work on the session as they would on a real one:\n\n| Command | Shows |\n| --- | --- |\n| `/cost` | The bill, and what the cache saved |\n| `/context` | What fills the window |\n| `/compact` | A summary in place of older history |\n| `/tree` | Turns and checkpoints to go back to |\n| `/undo`, `/redo` | The changes reverted, and restored |',
  },
];

const SUB_STEPS: Step[] = [
  { text: 'Searching for callers.', calls: [createCall('grep', { pattern: 'priceOrder|BULK_' })] },
  { text: '`check.js` and `src/receipt.js` call `priceOrder`. Only `src/pricing.js` holds the bulk rule.' },
];

const STEP_FAILED_REPLY =
  'That step was refused or failed, and a script cannot find another way. Send any message to try it again.';
const SCRIPT_ENDED_REPLY =
  'The script is over. To see it again, type `/undo` and then `/new`. To work with a real model, run `npm start`.';
const SUMMARY = `## Goal
Find and fix a wrongly priced order. (This summary is scripted.)

## Finding
\`priceOrder\` in src/pricing.js must give the bulk discount from 10 items, not from 11.

## Verification
\`node check.js\` compares every order with its promised price.`;

function getNextStep({ body, text }: FakeRequest): FakeReply {
  const last = toParts(body.messages.at(-1).content);
  if (/^\[From Longwick.*Write a summary/.test(last.at(-1).text ?? '')) return { text: SUMMARY };

  const delegated = joinPartText(toParts(body.messages[0].content)).endsWith(SUB_TASK);
  const steps = delegated ? SUB_STEPS : buildMainSteps([...text.matchAll(/handle (r\d+)/g)].at(-1)?.[1] ?? '');
  const lastReplyText = joinPartText(toParts(body.messages.findLast(({ role }) => role === 'assistant')?.content));
  const currentStepIndex = steps.findLastIndex((step) => text.includes(step.text.split('\n')[0]));
  if (lastReplyText === STEP_FAILED_REPLY) return steps[currentStepIndex];
  const expectedResultText = steps[currentStepIndex]?.expectedResultText;
  if (expectedResultText ? !JSON.stringify(last).includes(expectedResultText) : last.some((part) => part.is_error))
    return { text: STEP_FAILED_REPLY };
  return steps[currentStepIndex + 1] ?? { text: SCRIPT_ENDED_REPLY };
}

export const createScriptResponder = (chunkDelayMs: number) => (request: FakeRequest) => ({
  ...getNextStep(request),
  chunkDelayMs,
});
