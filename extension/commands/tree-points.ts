// The events that `/tree` lists and moves to: turn starts and compactions.
import { type CompactionEvent, type EventType, isCompaction, type SessionEvent } from '../session/events';
import type { ReadonlySessionLog } from '../session/readonly-log';

export type TreePoint = SessionEvent<'user'> | CompactionEvent;

export function startsTurn(event: SessionEvent): event is SessionEvent<'user'> {
  return event.type === 'user' && !event.steering;
}

export function isPoint(event: SessionEvent): event is TreePoint {
  return startsTurn(event) || isCompaction(event);
}

export function findParentPoint(log: ReadonlySessionLog, point: SessionEvent): TreePoint | undefined {
  let event = log.get(point.parent ?? -1);
  while (event && !isPoint(event)) event = log.get(event.parent ?? -1);
  return event;
}

/** Events by which the user changes a branch's state without a turn. */
const USER_STATE_EVENTS = new Set<EventType>(['pin', 'unpin', 'summary_edit', 'model', 'plan_mode']);

/**
 * Returns the event id to move the head to: the state in which the user left `point`, including the pins, summary
 * edits and model choices of every earlier visit.
 */
export function findDestination(log: ReadonlySessionLog, point: TreePoint): number {
  let destination = point.id;
  let hasTurnEnded = false;
  // `destination`, and those of its descendants that count only if a state change follows them.
  let tips = new Set([point.id]);
  for (const event of log.events.slice(log.events.indexOf(point) + 1)) {
    if (!tips.has(event.parent ?? -1) || startsTurn(event)) continue;
    const isBranchOrUndo = event.type === 'branch' || (event.type === 'file_change' && event.undoes);
    if (isCompaction(point) ? isPoint(event) || event.type === 'reply' : hasTurnEnded && isCompaction(event)) continue;
    // A reply after the end is a retry of the same turn.
    if (event.type === 'turn_end' || event.type === 'reply') hasTurnEnded = event.type === 'turn_end';
    if (isCompaction(point) ? USER_STATE_EVENTS.has(event.type) : !isBranchOrUndo) {
      destination = event.id;
      tips = new Set();
    }
    tips.add(event.id);
  }
  return destination;
}

/** Returns the id of the event at which `point` first ended. Files do not branch, so later visits do not count. */
export function findFileRestorePoint(log: ReadonlySessionLog, point: TreePoint): number {
  if (isCompaction(point)) return point.id;
  let last: SessionEvent = point;
  let ended = false;
  for (const event of log.events.slice(log.events.indexOf(point) + 1)) {
    const undoesFiles = event.type === 'file_change' && event.undoes;
    if (event.type === 'branch' || startsTurn(event) || undoesFiles || (ended && isCompaction(event))) break;
    // A reply after the end is a retry of the same turn.
    if (event.type === 'turn_end' || event.type === 'reply') ended = event.type === 'turn_end';
    last = event;
  }
  return last.id;
}
