import type { SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';
import type { Settings } from '../settings/schema';
import type { Collector } from './collector';

let active: { address: string; collector: Promise<Collector> } | undefined;

function getCollector(settings: Settings): Promise<Collector> | undefined {
  const endpoint = settings['openTelemetry.endpoint'];
  const headers = settings['openTelemetry.headers'];
  const address = endpoint ? JSON.stringify([endpoint, headers]) : undefined;
  if (address !== active?.address) {
    void active?.collector.then((collector) => collector.close());
    active = address
      ? { address, collector: import('./collector').then(({ Collector }) => new Collector(endpoint, headers)) }
      : undefined;
  }
  return active?.collector;
}

/** Records `event` for the OpenTelemetry collector. Without an endpoint in `settings`, nothing is loaded or sent. */
export function exportUsage(event: SessionEvent<'usage'>, log: SessionLog, settings: Settings): void {
  void getCollector(settings)?.then((collector) => collector.recordUsage(event, log, settings));
}

/** Exports pending metrics and shuts the collector down, at process exit. Never rejects. */
export async function flushTelemetry(): Promise<void> {
  const closing = active?.collector;
  active = undefined;
  await (await closing)?.close();
}

/** The error message of the latest export, if it failed. */
export async function getTelemetryError(): Promise<string | undefined> {
  return (await active?.collector)?.lastExportError;
}
