export const computeMedian = (numbers: number[]) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
export const formatCount = (number: number) => number.toLocaleString('en-US');
export const formatMs = (time: number) => `${time < 20 ? time.toFixed(2) : formatCount(Math.round(time))} ms`;

/** Multiples of a feature's usual input size. */
export const SCALES = [1, 10];

type Goal = [wording: string, met: boolean];

export const checkBelow = (figure: number, limit: number, unit: string): Goal => [
  `under ${limit} ${unit}`,
  figure < limit,
];

export function printMethod(text: string) {
  console.log(`  Method: ${text}`);
}

export function printFigure(label: string, figure: string, goal?: Goal) {
  const verdict = goal ? `goal: ${goal[0]}, ${goal[1] ? 'met' : 'MISSED'}` : '';
  console.log(`  ${label.padEnd(70)} ${figure.padEnd(26)} ${verdict}`.trimEnd());
}

export async function measureMs(action: () => unknown) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

export async function measureMedian(runs: number, measure: () => Promise<number>) {
  const figures: number[] = [];
  while (figures.length < runs) figures.push(await measure());
  return computeMedian(figures);
}
