// Version 0.1.0 logged no baselines. They are computed when such a log is read, and exist only in memory.
import { getCatalogMetadata } from '../providers/catalog';
import { isCompaction, type SessionEvent } from '../session/events';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { type BaselineOptions, computeBaseline } from './baseline';
import { countPromptTokens, priceRequest } from './price';

/** The log does not record the user's threshold, so the lowest default is assumed. */
const THRESHOLD_WINDOW_RATIO = 0.8;
/** Of those that version 0.1.0 logged. */
const OPTIONAL_TRIGGERS = new Set(['manual', 'price', 'expired']);
const COST_TOLERANCE_DOLLARS = 1e-6;

/** Returns undefined unless the catalog's prices reproduce the logged cost: other rates are not recorded. */
function getCatalogOptions(event: SessionEvent<'usage'>, fixedChars: number): BaselineOptions | undefined {
  const { usage, cost, sentChars } = event;
  const metadata = getCatalogMetadata(event.model);
  const model = { ...metadata, ref: event.model };
  if (Math.abs((priceRequest(usage, model).cost ?? Infinity) - (cost ?? 0)) > COST_TOLERANCE_DOLLARS) return undefined;
  return {
    model,
    fixedTokens: Math.round((fixedChars * countPromptTokens(usage)) / sentChars),
    thresholdTokens: (metadata?.window ?? Infinity) * THRESHOLD_WINDOW_RATIO,
  };
}

/** Whether `event` can make a session differ from its baseline. */
export function isOptionalSaving(event: SessionEvent): boolean {
  if (event.type === 'usage') return event.purpose === 'warm';
  return isCompaction(event) && OPTIONAL_TRIGGERS.has(event.trigger);
}

/** Sets `baseline` on the `usage` events before the first that has one. */
export function addMissingBaselines(log: ReadonlySessionLog): void {
  let fixedChars = 0;
  let mayDiffer = false;
  for (const event of log.events) {
    if (event.type === 'prefix')
      fixedChars = event.sections.reduce((sum, { text }) => sum + text.length, JSON.stringify(event.tools).length);
    mayDiffer ||= isOptionalSaving(event);
    if (!mayDiffer || event.type !== 'usage' || event.agent || !event.cost) continue;
    if (event.baseline) return;
    const options = getCatalogOptions(event, fixedChars);
    const baseline = options && computeBaseline(log, event, event.parent ?? -1, options);
    if (baseline) event.baseline = baseline;
  }
}
