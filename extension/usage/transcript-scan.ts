import { closeSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { slotSchema, type UsageSlot } from '../protocol/dashboard';
import { addTotals, ZERO_TOTALS } from '../protocol/totals';
import { FORMAT_VERSION, type SessionEvent } from '../session/events';
import { TRANSCRIPT_FILE } from '../session/log-file';
import { getSessionDirectory, openSession } from '../session/store';
import { toUsageTotals } from './ledger';
import { addMissingBaselines, isOptionalSaving } from './missing-baselines';

const SLOT_MS = 15 * 60_000;
/** Fits in the CPU cache between the read and the search. The buffer doubles for a longer line. */
const CHUNK_BYTES = 256 * 1024;
/** Matches at any position in a line. Quotes inside JSON strings are escaped, so message text never matches. */
const SCANNED_EVENT_TYPE = /"type"\s*:\s*"(?:session|usage|cache_notice|fold|trim|summary)"/;
const NEWLINE = 10;

export const scanSchema = z.object({
  /** Number of transcript bytes scanned; always ends at a line boundary. */
  bytes: z.number(),
  slots: z.array(slotSchema),
  misses: z.number(),
  missCost: z.number(),
  damaged: z.boolean(),
});
export type TranscriptScan = z.infer<typeof scanSchema>;

export const createEmptyScan = (): TranscriptScan => ({ bytes: 0, slots: [], misses: 0, missCost: 0, damaged: false });

const sharedChunk = Buffer.allocUnsafe(CHUNK_BYTES);

/** Calls `visit` for each complete line from `startOffset`, and returns the offset after the last one. */
function forEachLine(
  path: string,
  startOffset: number,
  visit: (chunk: Buffer, start: number, end: number) => void,
): number {
  const descriptor = openSync(path, 'r');
  try {
    for (let offset = startOffset, buffer = sharedChunk; ;) {
      const chunk = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, offset));
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) visit(chunk, start, end);
      offset += start;
      if (chunk.length < buffer.length) return offset;
      if (start === 0) buffer = Buffer.allocUnsafe(buffer.length * 2);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** False for an event of a newer format, or with invalid figures. */
function isValidEvent(event: SessionEvent): boolean {
  if (event.type === 'session') return event.version <= FORMAT_VERSION;
  if (event.type !== 'usage') return true;
  const { input, output, webSearches, cost, saved, savedVersusBaseline } = toUsageTotals(event);
  const sum = event.at + input + output + webSearches + cost + saved + savedVersusBaseline;
  return Number.isFinite(sum) && typeof event.model === 'string';
}

function addEvent(scan: TranscriptScan, slots: Map<string, UsageSlot>, event: SessionEvent): void {
  if (event.type === 'cache_notice') {
    scan.misses++;
    scan.missCost += Number(event.extraCost) || 0;
  }
  if (event.type !== 'usage') return;
  const at = event.at - (event.at % SLOT_MS);
  const key = `${at} ${event.model}`;
  const totals = addTotals(slots.get(key)?.totals ?? ZERO_TOTALS, toUsageTotals(event));
  slots.set(key, { at, model: event.model, totals });
}

/** Returns `events` with the baselines that their version did not log. Computing those needs the whole log. */
function completeBaselines(id: string, events: SessionEvent[]): SessionEvent[] {
  const firstIndex = events.findIndex(isOptionalSaving);
  const next = events.find(
    (event, index) => index >= firstIndex && event.type === 'usage' && event.purpose !== 'summary' && !event.agent,
  );
  if (firstIndex < 0 || next?.type !== 'usage' || next.baseline || !next.cost) return events;
  const log = openSession(id, { save: false });
  addMissingBaselines(log);
  return events.map((event) => log.get(event.id) ?? event);
}

/** Extends `previousScan` with the bytes appended since. Only lines that match `SCANNED_EVENT_TYPE` are parsed. */
export function scanTranscript(id: string, previousScan: TranscriptScan): TranscriptScan {
  const scan = { ...previousScan };
  const slots = new Map(previousScan.slots.map((slot) => [`${slot.at} ${slot.model}`, slot]));
  const events: SessionEvent[] = [];
  scan.bytes = forEachLine(join(getSessionDirectory(id), TRANSCRIPT_FILE), previousScan.bytes, (chunk, start, end) => {
    const line = chunk.toString('latin1', start, end).trim();
    const isObject = line.startsWith('{') && line.endsWith('}');
    if (!line || (isObject && !SCANNED_EVENT_TYPE.test(line))) return;
    try {
      const event = JSON.parse(chunk.toString('utf8', start, end)) as SessionEvent;
      if (isValidEvent(event)) events.push(event);
      else scan.damaged = true;
    } catch {
      scan.damaged = true;
    }
  });
  for (const event of scan.damaged ? events : completeBaselines(id, events)) addEvent(scan, slots, event);
  return { ...scan, slots: [...slots.values()] };
}
