import { formatPlural } from '../../extension/protocol/format';
import type { Step } from '../../extension/protocol/rows';
import { truncateToLine } from '../../extension/base/text';

const MAX_COMMAND_CHARS = 32;

/** Returns the file's name if there is one file, and otherwise the count. */
function describeFiles(steps: Step[]): string {
  const [first = '', ...others] = new Set(steps.flatMap(({ paths, subject }) => paths ?? subject));
  return others.length ? formatPlural(others.length + 1, 'file') : first.slice(first.lastIndexOf('/') + 1);
}

function describeCommands([first, ...others]: Step[]): string {
  return others.length
    ? formatPlural(others.length + 1, 'command')
    : truncateToLine(first?.subject ?? '', MAX_COMMAND_CHARS);
}

/** Plan steps have no phrase, because the plan is shown above the message box. */
const PHRASES: [Step['sort'], (steps: Step[]) => string][] = [
  ['read', (steps) => `read ${describeFiles(steps)}`],
  ['search', ({ length }) => (length === 1 ? 'searched once' : `searched ${length} times`)],
  ['edit', (steps) => `edited ${describeFiles(steps)}`],
  ['command', (steps) => `ran ${describeCommands(steps)}`],
  ['agent', ({ length }) => `delegated ${formatPlural(length, 'task')}`],
  ['other', ({ length }) => `used ${formatPlural(length, 'tool')}`],
];

/** `Read 3 files, ran npm test, 1 failed`. */
export function summariseRun(steps: Step[]): string {
  const filterByState = (state: Step['state']): Step[] => steps.filter((step) => step.state === state);
  const done = PHRASES.flatMap(([sort, phrase]) => {
    const matchingSteps = steps.filter((step) => step.sort === sort && step.happened);
    return matchingSteps.length ? [phrase(matchingSteps)] : [];
  });
  const failurePhrases = (['failed', 'refused', 'stopped'] as const).flatMap((state) =>
    filterByState(state).length ? [`${filterByState(state).length} ${state}`] : [],
  );
  const text = [...done, ...failurePhrases].join(', ') || formatPlural(steps.length, 'step');
  return text.charAt(0).toUpperCase() + text.slice(1);
}
