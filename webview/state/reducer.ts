import type { Report } from '../../extension/protocol/report';
import type { Row } from '../../extension/protocol/rows';
import type { Status, Update } from '../../extension/protocol/to-panel';

/** Maximum cached rows. The least recently fetched are evicted, and fetched again when they become visible. */
export const MAX_CACHED_ROWS = 400;

interface View {
  sequence: number;
  /** Incremented by each reset. */
  generation: number;
  /** True after a gap in `sequence`. Updates are ignored until the next reset. */
  isOutOfSync: boolean;
  count: number;
  rows: ReadonlyMap<number, Row>;
  status: Status | undefined;
  report: Report | null;
}

export const EMPTY_VIEW: View = {
  sequence: 0,
  generation: 0,
  isOutOfSync: false,
  count: 0,
  rows: new Map(),
  status: undefined,
  report: null,
};

function reduceRows(view: View, { reset, rows: changed, append, count }: Update): View['rows'] {
  if (!reset && !changed.length && !append && count >= view.count) return view.rows;
  const rows = new Map(reset ? [] : view.rows);
  for (const [index, row] of changed) {
    rows.delete(index);
    rows.set(index, row);
  }
  const streaming = append && rows.get(append[0]);
  if (streaming?.kind === 'reply' && append) rows.set(append[0], { ...streaming, text: streaming.text + append[1] });
  for (const index of rows.keys()) if (index >= count) rows.delete(index);
  // The last row is never evicted, because it may be streaming.
  for (const index of rows.keys()) if (rows.size > MAX_CACHED_ROWS && index !== count - 1) rows.delete(index);
  return rows;
}

export function reduceView(view: View, update: Update): View {
  if (!update.reset && (view.isOutOfSync || !view.status || update.sequence !== view.sequence + 1))
    return { ...view, isOutOfSync: true };
  return {
    sequence: update.sequence,
    generation: view.generation + (update.reset ? 1 : 0),
    isOutOfSync: false,
    count: update.count,
    rows: reduceRows(view, update),
    // A reset contains every field.
    status: Object.keys(update.status).length ? ({ ...view.status, ...update.status } as Status) : view.status,
    report: update.report === undefined ? view.report : update.report,
  };
}
