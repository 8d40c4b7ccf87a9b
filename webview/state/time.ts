import { createSubscriber } from 'svelte/reactivity';

const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
const UNITS = [
  ['d', 86_400 * SECOND_MS],
  ['h', 3600 * SECOND_MS],
  ['min', MINUTE_MS],
] as const;

const subscribeToClock = createSubscriber((update) => {
  const timer = setInterval(update, SECOND_MS);
  return () => clearInterval(timer);
});

/** Returns the current time. Reactive: it updates each second while it has a subscriber. */
export function getReactiveTime(): number {
  subscribeToClock();
  return Date.now();
}

/** `40 s`, `4 min`, `3 h`, `2 d`. */
export function formatDuration(milliseconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => milliseconds >= size) ?? ['s', SECOND_MS];
  return `${Math.max(0, Math.round(milliseconds / size))} ${unit}`;
}

/** `8 s`, `2 min 5 s`. */
export function formatElapsedTime(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / SECOND_MS));
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function formatAge(milliseconds: number): string {
  return milliseconds < MINUTE_MS ? 'just now' : `${formatDuration(milliseconds)} ago`;
}
