import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatReport } from '../../extension/cli/report-text';
import { addTotals, ZERO_TOTALS } from '../../extension/protocol/totals';
import { createSession, createSubSession, deleteSession, getSessionDirectory } from '../../extension/session/store';
import { getStatePath } from '../../extension/base/directories';
import { buildCacheReport } from '../../extension/usage/cache-report';
import { formatUsageCsv } from '../../extension/usage/csv';
import { readUsageHistory } from '../../extension/usage/history';
import { Ledger } from '../../extension/usage/ledger';
import { createEmptyScan, scanTranscript } from '../../extension/usage/transcript-scan';
import { appendUsage } from './billing';

const getTranscriptPath = (id: string) => join(getSessionDirectory(id), 'transcript.jsonl');
const sumSlots = (slots) => slots.map((slot) => slot.totals).reduce(addTotals, ZERO_TOTALS);
const sumAllSessions = () => sumSlots([...readUsageHistory()].flatMap((session) => session.slots));

function createSavedSession(input = 1000) {
  const log = createSession(['/projects/shop']);
  log.append({ type: 'user', text: 'Fix the basket' });
  appendUsage(log, { input });
  return log;
}

it("counts a sub-agent's requests once, and no text that looks like an event", () => {
  const log = createSavedSession();
  const { id, parent, at, ...billed } = appendUsage(createSubSession(log, 'a1'), { input: 20 });
  log.append({ ...billed, agent: 'a1' });
  log.append({ type: 'user', text: readFileSync(getTranscriptPath(log.id), 'utf8') });
  expect([...readUsageHistory()]).toMatchObject([
    { title: 'Fix the basket', project: '/projects/shop', damaged: false },
  ]);
  expect(sumAllSessions()).toMatchObject({ requests: 2, input: 1020 });
});

it('counts events whatever the order of their keys', () => {
  const path = getTranscriptPath(createSavedSession().id);
  const events = readFileSync(path, 'utf8').trim().split('\n').map(JSON.parse);
  const reversed = events.map((event) => JSON.stringify(Object.fromEntries(Object.entries(event).reverse())));
  writeFileSync(path, `${reversed.join('\n')}\n`);
  expect([...readUsageHistory()]).toMatchObject([{ damaged: false }]);
  expect(sumAllSessions()).toMatchObject({ requests: 1, input: 1000 });
});

it('scans only the bytes appended to a transcript, and drops a deleted session', () => {
  const [log, other] = [createSavedSession(1000), createSavedSession(5)];
  expect(sumAllSessions().input).toBe(1005);
  const path = getTranscriptPath(log.id);
  writeFileSync(path, readFileSync(path, 'utf8').replace('"input":1000', '"input":9999'));
  appendUsage(log, { input: 30 });
  deleteSession(other.id);
  expect(sumAllSessions().input).toBe(1030);
  expect(readFileSync(getStatePath('usage-index.json'), 'utf8')).not.toMatch(new RegExp(`${other.id}|basket`));
  expect(statSync(getStatePath('usage-index.json')).mode & 0o777).toBe(0o600);

  writeFileSync(getStatePath('usage-index.json'), '[["torn');
  expect(sumAllSessions().input).toBe(10_029);
});

it.each([
  ['noise', '\0\0 not JSON\n'],
  ['null', 'null\n'],
  ['a cut event', '{"id":8,"parent":7,"at":1,"type":"usage","usage":{"inp\n'],
  ['missing figures', '{"id":8,"parent":7,"at":1,"type":"usage","model":"a/b","usage":{},"cost":"x"}\n'],
])('keeps the rest of a session that holds %s, and says that it is damaged', (_, line) => {
  const log = createSavedSession();
  appendFileSync(getTranscriptPath(log.id), line);
  appendUsage(log, { input: 1 });
  expect([...readUsageHistory()]).toMatchObject([{ damaged: true }]);
  expect(sumAllSessions().input).toBe(1001);
});

it('lists the other sessions when a transcript is unreadable or of a newer format', () => {
  const newer = getTranscriptPath(createSavedSession(0).id);
  writeFileSync(newer, readFileSync(newer, 'utf8').replace(/"version":\d+/, '"version":99'));
  createSavedSession();
  mkdirSync(join(getTranscriptPath('broken'), 'not-a-file'), { recursive: true });
  expect(sumAllSessions().input).toBe(1000);
  expect(formatReport(buildCacheReport())).toContain('2 sessions could not be read in full.');
});

it('matches the ledger when a scan ends at any byte offset, for lines of any length', () => {
  const step = fc.record({
    text: fc.string({ unit: 'binary' }),
    size: fc.constantFrom(0, 100_000, 600_000),
    input: fc.nat(1e6),
  });
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 6 }), fc.nat(), (steps, cut) => {
    const log = createSession([]);
    for (const { text, size, input } of steps) {
      log.append({ type: 'user', text: text.padEnd(size) });
      appendUsage(log, { input });
    }
    const whole = readFileSync(getTranscriptPath(log.id));
    writeFileSync(getTranscriptPath(log.id), whole.subarray(0, whole.length - (cut % whole.length)));
    const partial = scanTranscript(log.id, createEmptyScan());
    writeFileSync(getTranscriptPath(log.id), whole);
    const scan = scanTranscript(log.id, partial);
    const { requests, input } = new Ledger(log).total;
    expect(sumSlots(scan.slots)).toMatchObject({ requests, input });
    expect(scan).toMatchObject({ damaged: false, bytes: whole.length });
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

it('aggregates cache usage across sessions', () => {
  expect(formatReport(buildCacheReport())).toContain('No saved session has made a request yet.');
  const log = createSavedSession();
  appendUsage(createSavedSession(), { cacheRead: 8000 });
  log.append({ type: 'cache_notice', footer: '', text: '', reused: 0, expected: 9000, extraCost: 0.25 });
  const text = formatReport(buildCacheReport());
  expect(text).toMatch(/Hit rate +80%/);
  expect(text).toMatch(/Saved by caching +\$0\.0152/);
  expect(text).toMatch(new RegExp(`${log.id} +\\$0\\.2500 +1 notice`));
});

it.each(['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', '\r=1'])('exports %j as text, and numbers unquoted', (label) => {
  const totals = { ...ZERO_TOTALS, requests: 1, cost: 0.123456789, saved: -0.5 };
  const csv = formatUsageCsv('session', [
    { key: 's1', label, detail: 'a,"b"', firstDay: '2027-01-04', lastDay: '2027-01-05', totals },
  ]);
  expect(csv).toContain(`\n"s1","'${label}","a,""b""",1,0,0,0,0,,0.123456789,-0.5,0,0,"2027-01-04","2027-01-05"\n`);
});
