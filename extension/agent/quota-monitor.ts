import { raceWithAbort } from '../base/abort';
import { logError } from '../base/logger';
import { formatResetTime } from '../protocol/format';
import type { ModelInfo, Provider } from '../providers/types';
import type { QuotaReading } from '../session/events';
import type { Settings } from '../settings/schema';

/** A reading starts a process or a request, so steps share one. `empty` applies while the provider reports no window. */
const READING_TTL_MS = { usual: 60_000, nearReserve: 10_000, empty: 10 * 60_000 };
/** Within this fraction of the reserve, a few steps can reach it. */
const NEAR_RESERVE_FRACTION = 0.05;
/** The end of a turn waits this long for a reading, at most. */
const FINAL_READING_TIMEOUT_MS = 3000;

interface QuotaSource {
  provider: Provider;
  model: ModelInfo;
}

interface QuotaState {
  windows: QuotaReading[];
  readAt: number;
  pendingRead?: Promise<void>;
}

/** Returns the windows with at most `reservePercent` left. */
export function findExhaustedWindows(windows: QuotaReading[], reservePercent: number): QuotaReading[] {
  return windows.filter(({ usedFraction }) => Math.round(usedFraction * 1000) >= (100 - reservePercent) * 10);
}

/** The time at which all of `windows` have reset, if each states one. */
export function getLatestResetTime(windows: QuotaReading[]): number | undefined {
  const times = windows.flatMap(({ resetsAt }) => resetsAt ?? []);
  return times.length && times.length === windows.length ? Math.max(...times) : undefined;
}

export function describeQuotaWindow({ label, usedFraction, resetsAt }: QuotaReading): string {
  const reset = resetsAt ? ` and resets at ${formatResetTime(resetsAt)}` : '';
  return `The ${label.toLowerCase()} usage window is ${Math.round(usedFraction * 100)}% used${reset}.`;
}

/** Tracks the usage windows of the subscriptions that a session uses. */
export class QuotaMonitor {
  private readonly states = new Map<string, QuotaState>();
  private readonly abortController = new AbortController();
  /** The user chose to use the reserve of these windows, by label, until the given reset time. */
  private readonly releasedReserves = new Map<string, number>();
  private lastSource: QuotaSource | undefined;

  constructor(private readonly onChange: () => void) {}

  /** The latest reading for `model`, without the windows that have reset since. */
  getWindows({ provider }: ModelInfo): QuotaReading[] {
    return this.states.get(provider)?.windows.filter(({ resetsAt = Infinity }) => resetsAt > Date.now()) ?? [];
  }

  /** Refreshes an old reading, and returns the windows that are down to the reserve. Waits only if a reserve is set. */
  async findReservedWindows(
    source: QuotaSource,
    { quotaReservePercent }: Settings,
    signal: AbortSignal,
  ): Promise<QuotaReading[]> {
    this.lastSource = source;
    const { model } = source;
    const nearWindows = findExhaustedWindows(this.getWindows(model), quotaReservePercent + NEAR_RESERVE_FRACTION * 100);
    const ttlKind = !this.states.get(model.provider)?.windows.length
      ? 'empty'
      : nearWindows.length
        ? 'nearReserve'
        : 'usual';
    const pendingRead = this.refreshReading(source, READING_TTL_MS[ttlKind]);
    if (!quotaReservePercent) return [];
    await raceWithAbort(pendingRead, signal);
    return findExhaustedWindows(this.getWindows(model), quotaReservePercent).filter(
      ({ label }) => (this.releasedReserves.get(label) ?? 0) <= Date.now(),
    );
  }

  /** Lets requests use the reserve of `windows` until they reset. */
  releaseReserve(windows: QuotaReading[]): void {
    for (const { label, resetsAt = Infinity } of windows) this.releasedReserves.set(label, resetsAt);
  }

  /** Reads the windows of the last step's provider again, unless it is known to report none. */
  async readCurrentWindows(): Promise<QuotaReading[] | undefined> {
    const source = this.lastSource;
    const state = source && this.states.get(source.model.provider);
    if (!source || !state || !(state.windows.length || state.pendingRead)) return undefined;
    const timeout = AbortSignal.timeout(FINAL_READING_TIMEOUT_MS);
    // After a timeout, the previous reading is returned.
    await raceWithAbort(this.refreshReading(source, 0), timeout).catch(() => undefined);
    return state.windows.length ? state.windows : undefined;
  }

  close(): void {
    this.abortController.abort();
  }

  private async refreshReading({ provider, model }: QuotaSource, maxAgeMs: number): Promise<void> {
    if (!model.subscription || !provider.quota) return;
    const state = this.states.get(model.provider) ?? { windows: [], readAt: -Infinity };
    this.states.set(model.provider, state);
    if (!state.pendingRead && Date.now() - state.readAt < maxAgeMs) return;
    const { signal } = this.abortController;
    await (state.pendingRead ??= provider
      .quota(signal)
      .then(({ windows }) => {
        state.windows = windows.map(({ label, usedFraction, resetsAt }) => ({ label, usedFraction, resetsAt }));
        this.onChange();
      })
      // The provider still enforces its limit, so a failed reading must not stop the turn.
      .catch((error: unknown) => void (signal.aborted || logError('Reading the quota failed', error)))
      .finally(() => Object.assign(state, { readAt: Date.now(), pendingRead: undefined })));
  }
}
