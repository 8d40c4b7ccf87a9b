// A marker file for each session that has a command in progress, in any process. Other writers append what they
// changed, so that it is not credited to the command. After a crash, the marker shows which command was running.
import { appendFileSync, constants, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getStatePath, PRIVATE_DIRECTORY_OPTIONS, PRIVATE_FILE_OPTIONS } from '../../base/directories';
import { isWithin } from '../../base/file-system';
import { hashContent } from '../../base/hash';
import { logError } from '../../base/logger';
import { getProcessIdentity, isProcessRunning } from '../../base/process-identity';

export const HEARTBEAT_MS = 1000;

interface MarkerHeader {
  owner: string;
  roots: string[];
  callId: string;
  /** When the baseline was last known to match the workspace, in epoch milliseconds. */
  startedAt: number;
  /** Only background jobs are running. */
  isBackground: boolean;
}

/** A write by someone else, with the hash of the content that it left. */
export interface ReportedWrite {
  path: string;
  after: string | null;
}

export interface Marker extends MarkerHeader {
  writes: ReportedWrite[];
  /** Another session ran a command in the same directory at the same time. */
  hasOverlap: boolean;
  heartbeatAt: number;
}

const getMarkerDirectory = (): string => getStatePath('checkpoints', 'running');
const getMarkerPath = (sessionId: string): string => join(getMarkerDirectory(), sessionId);

export function readMarker(sessionId: string): Marker | undefined {
  const path = getMarkerPath(sessionId);
  if (!existsSync(path)) return undefined;
  try {
    const lines = readFileSync(path, 'utf8').split('\n').slice(0, -1);
    const [header, ...records] = lines.map((line) => JSON.parse(line) as unknown);
    if (!header) return undefined;
    const writes = records.filter((record) => record !== 'overlap') as ReportedWrite[];
    const hasOverlap = writes.length < records.length;
    return { ...(header as MarkerHeader), writes, hasOverlap, heartbeatAt: statSync(path).mtimeMs };
  } catch (error) {
    logError('Reading a command marker failed', error);
    return undefined;
  }
}

/** Returns the markers of running commands whose roots intersect `paths`, by session id. */
function listLiveMarkers(paths: string[], excludedSessionId?: string): [string, Marker][] {
  const sessionIds = existsSync(getMarkerDirectory()) ? readdirSync(getMarkerDirectory()) : [];
  return sessionIds.flatMap((sessionId): [string, Marker][] => {
    const marker = sessionId === excludedSessionId ? undefined : readMarker(sessionId);
    const intersects = marker?.roots.some((root) => paths.some((path) => isWithin(root, path) || isWithin(path, root)));
    return marker && intersects && isProcessRunning(marker.owner) ? [[sessionId, marker]] : [];
  });
}

function appendRecords(sessionId: string, records: (ReportedWrite | 'overlap')[]): void {
  const lines = records.map((record) => `${JSON.stringify(record)}\n`).join('');
  try {
    // Without O_CREAT, so that a marker that was just removed is not recreated.
    appendFileSync(getMarkerPath(sessionId), lines, { flag: (constants.O_WRONLY | constants.O_APPEND) as never });
  } catch (error) {
    logError('Appending to a command marker failed', error);
  }
}

/** Tells the running commands of every session but `authorSessionId` that they did not make `writes`. */
export function reportWrites(writes: ReportedWrite[], authorSessionId?: string): void {
  const paths = writes.map(({ path }) => path);
  for (const [sessionId] of listLiveMarkers(paths, authorSessionId)) appendRecords(sessionId, writes);
}

/** Reports a document that the user saved. The file is read only if a command is running. */
export function reportSavedFile(path: string): void {
  if (listLiveMarkers([path]).length) reportWrite(path, hashContent(readFileSync(path)));
}

export function reportWrite(path: string, after: string | null): void {
  reportWrites([{ path, after }]);
}

/** Replaces the session's marker. `writes` are carried over from the previous one. */
export function writeMarker(sessionId: string, header: Omit<MarkerHeader, 'owner'>, writes: ReportedWrite[]): void {
  const lines = [{ ...header, owner: getProcessIdentity() }, ...writes].map((line) => `${JSON.stringify(line)}\n`);
  mkdirSync(getMarkerDirectory(), PRIVATE_DIRECTORY_OPTIONS);
  writeFileSync(getMarkerPath(sessionId), lines.join(''), PRIVATE_FILE_OPTIONS);
  for (const [otherSessionId, other] of listLiveMarkers(header.roots, sessionId)) {
    if (!header.isBackground) appendRecords(otherSessionId, ['overlap']);
    if (!other.isBackground) appendRecords(sessionId, ['overlap']);
  }
}

export function touchMarker(sessionId: string): void {
  if (existsSync(getMarkerPath(sessionId))) utimesSync(getMarkerPath(sessionId), new Date(), new Date());
}

export function removeMarker(sessionId: string): void {
  rmSync(getMarkerPath(sessionId), { force: true });
}
