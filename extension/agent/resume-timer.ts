/** Timers stand still while the computer sleeps, so the clock is checked at least this often. */
const MAX_TIMER_MS = 30_000;
/** Allows for a provider's clock that is behind the local one. */
const RESET_MARGIN_MS = 5000;

/** Calls `onDue` once, shortly after a limit's reset time. */
export class ResumeTimer {
  /** The reset time, in epoch milliseconds, while the timer is set. */
  resetsAt: number | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onDue: () => void) {}

  /** `undefined` cancels the timer. */
  setResetTime(resetsAt: number | undefined): void {
    clearTimeout(this.timer);
    this.resetsAt = resetsAt;
    if (resetsAt === undefined) return;
    const dueTime = resetsAt + RESET_MARGIN_MS;
    this.timer = setTimeout(
      () => {
        if (Date.now() < dueTime) return this.setResetTime(resetsAt);
        this.resetsAt = undefined;
        this.onDue();
      },
      Math.max(0, Math.min(dueTime - Date.now(), MAX_TIMER_MS)),
    );
  }
}
