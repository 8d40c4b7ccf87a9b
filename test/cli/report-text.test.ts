import { expect, test } from 'vitest';
import { formatReport } from '../../extension/cli/report-text';

test('every kind of block prints', () => {
  const go = { label: 'Go', command: '/tree 3' };
  const text = formatReport({
    title: 'Title',
    blocks: [
      { type: 'text', text: 'Plain.' },
      { type: 'link', text: 'More', url: 'https://example.test' },
      {
        type: 'rows',
        heading: 'Rows',
        rows: [
          { label: 'One', value: '1k', detail: 'first', current: true },
          { label: 'Two', value: '200', depth: 1, actions: [go] },
        ],
      },
      { type: 'bar', label: 'Week', fraction: 1.2, caption: 'over' },
      {
        type: 'stack',
        segments: [
          { label: 'Used', tokens: 1000 },
          { label: 'Free', tokens: 3000 },
        ],
      },
      {
        type: 'chart',
        heading: 'Requests',
        points: [
          { tokens: 7000, cost: 0, marks: [] },
          { tokens: 1000, cost: 0.5, marks: ['fold'] },
        ],
      },
      { type: 'actions', actions: [go] },
    ],
  });
  expect(text).toMatchInlineSnapshot(`
    "Title

    Plain.

    More: https://example.test

    Rows
    * One    1k   first
        Two  200  [/tree 3]

    Week
      [████████████████████] over

      Used  1k  [█████░░░░░░░░░░░░░░░] 25%
      Free  3k  [███████████████░░░░░] 75%

    Requests
      Context  █▂  peak 7k
      Cost     ▁█  peak $0.5000
      Events    f  f fold, t trim, s summary, m cache miss

      Go:  /tree 3"
  `);
});

test('a chart of any length fits a terminal and keeps its peak', () => {
  const points = Array.from({ length: 200_000 }, (_, at) => ({ tokens: at === 777 ? 9000 : 1, cost: 0, marks: [] }));
  const text = formatReport({ title: 'Context', blocks: [{ type: 'chart', heading: 'Requests', points }] });
  expect(Math.max(...text.split('\n').map((line) => line.length))).toBeLessThan(90);
  expect(text).toMatch(/█▁+ +peak 9k/);
});
