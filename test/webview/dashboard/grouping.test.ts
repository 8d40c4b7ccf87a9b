import { afterEach, expect, it, vi } from 'vitest';
import { ZERO_TOTALS } from '../../../extension/protocol/totals';
import { listEntriesSince, getFirstDay, groupEntries, buildTimeline } from '../../../webview/dashboard/grouping';

const createSlot = (time: string, model: string, cost: number, input = 0) => ({
  at: new Date(time).getTime(),
  model,
  totals: { ...ZERO_TOTALS, requests: 1, cost, input },
});
const createSession = (id: string, project: string, ...slots) => ({
  id,
  title: `Task ${id}`,
  project,
  slots,
  damaged: false,
});
const getTestDate = () => new Date('2027-03-15T09:00');
const listEntries = (first = '') =>
  listEntriesSince(
    [
      createSession(
        'a',
        '/work/shop',
        createSlot('2027-03-15T00:00', 'big', 4),
        createSlot('2027-03-14T23:45', 'small', 1, 900),
      ),
      createSession('b', 'C:\\old\\shop', createSlot('2027-03-09T00:00', 'big', 2)),
      createSession('c', '', createSlot('2027-03-08T23:45', 'big', 8)),
    ],
    first,
  );

afterEach(() => vi.unstubAllEnvs());

it.each([
  ['model', 'cost', ['big 14', 'small 1']],
  ['model', 'tokens', ['small 1', 'big 14']],
  ['project', 'cost', ['No folder 8', 'shop 5', 'shop 2']],
  ['day', 'cost', ['2027-03-15 4', '2027-03-14 1', '2027-03-09 2', '2027-03-08 8']],
  ['session', 'cost', ['Task c 8', 'Task a 5', 'Task b 2']],
])('groups by %s, ordered for %s', (grouping, measure, rows) => {
  expect(groupEntries(listEntries(), grouping, measure).map(({ label, totals }) => `${label} ${totals.cost}`)).toEqual(
    rows,
  );
});

it.each(['UTC', 'America/New_York', 'Asia/Kathmandu'])('charts each local day of a week in %s', (zone) => {
  vi.stubEnv('TZ', zone);
  const first = getFirstDay(7, getTestDate());
  const { series, columns } = buildTimeline(listEntries(first), 'day', 'cost', first, getTestDate());
  expect(series).toEqual(['big', 'small']);
  expect(columns.map((column) => column.total)).toEqual([2, 0, 0, 0, 0, 1, 4]);
  expect(columns[5]).toMatchObject({ period: '2027-03-14', values: [0, 1] });
});

it('charts a long history by month, and merges the smaller groups', () => {
  const sessions = [1, 2, 3, 4, 5, 6, 7].map((n) =>
    createSession(`${n}`, '', createSlot('2026-10-20T12:00', 'big', n)),
  );
  const { series, columns } = buildTimeline(listEntriesSince(sessions, ''), 'session', 'cost', '', getTestDate());
  expect(series.slice(-2)).toEqual(['Task 3', 'Others']);
  expect(columns).toHaveLength(6);
  expect(columns[0]).toEqual({ period: '2026-10', values: [7, 6, 5, 4, 3, 3], total: 28 });
});
