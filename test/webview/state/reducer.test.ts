import { expect, test } from 'vitest';
import type { Row } from '../../../extension/protocol/rows';
import type { Update } from '../../../extension/protocol/to-panel';
import { EMPTY_VIEW, MAX_CACHED_ROWS, reduceView } from '../../../webview/state/reducer';

const createReply = (text: string): Row => ({ kind: 'reply', text, pinned: false });
const createUpdate = (sequence: number, rest: Partial<Update> = {}): Update => ({
  type: 'update',
  sequence,
  count: 2,
  rows: [],
  status: {},
  ...rest,
});
const rows: Update['rows'] = [
  [0, createReply('Old')],
  [1, createReply('Hel')],
];
const initialView = reduceView(
  EMPTY_VIEW,
  createUpdate(1, { reset: true, rows, status: { warming: false, planMode: true } }),
);

test('streamed text is appended to its row, without mutating the previous view or other rows', () => {
  const next = reduceView(initialView, createUpdate(2, { append: [1, 'lo'], status: { warming: true } }));
  expect([next.rows.get(1), initialView.rows.get(1)]).toEqual([createReply('Hello'), createReply('Hel')]);
  expect(next.rows.get(0)).toBe(initialView.rows.get(0));
  expect(next.status).toEqual({ warming: true, planMode: true });
});

test('after a sequence gap, updates are ignored until a reset', () => {
  const outOfSyncView = [createUpdate(3, { append: [1, 'p'] }), createUpdate(2, { append: [1, 'lo'] })].reduce(
    reduceView,
    initialView,
  );
  expect([outOfSyncView.isOutOfSync, outOfSyncView.rows.get(1)]).toEqual([true, createReply('Hel')]);
  const resetView = reduceView(outOfSyncView, createUpdate(9, { reset: true, rows: [[1, createReply('Hello')]] }));
  expect([resetView.isOutOfSync, [...resetView.rows]]).toEqual([false, [[1, createReply('Hello')]]]);
});

test('a discarded reply is removed', () => {
  expect([...reduceView(initialView, createUpdate(2, { count: 1 })).rows.keys()]).toEqual([0]);
});

test('the row cache is bounded, and retains the last row', () => {
  const count = 5000;
  let view = reduceView(initialView, createUpdate(2, { count, rows: [[count - 1, createReply('Streaming')]] }));
  for (let index = 0; index < 1000; index++)
    view = reduceView(view, createUpdate(3 + index, { count, rows: [[index, createReply('')]] }));
  expect(view.rows.size).toBe(MAX_CACHED_ROWS);
  expect([0, 999, count - 1].map((index) => view.rows.has(index))).toEqual([false, true, true]);
});
