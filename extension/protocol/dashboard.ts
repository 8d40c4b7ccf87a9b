// Messages between the host and the usage dashboard, in both directions. Each receiver validates them.
import * as z from 'zod';
import { totalsSchema } from './totals';

/** One model's totals for the 15 minutes from `at`. Such an interval lies within one day in every time zone. */
export const slotSchema = z.object({ at: z.number(), model: z.string(), totals: totalsSchema });
export type UsageSlot = z.infer<typeof slotSchema>;

const sessionSchema = z.object({
  id: z.string(),
  title: z.string(),
  /** The first workspace folder's path; empty for a window with no folder. */
  project: z.string(),
  slots: z.array(slotSchema),
  /** True if all or part of the session's log is unreadable. */
  damaged: z.boolean(),
});
export type SessionUsage = z.infer<typeof sessionSchema>;

const groupingSchema = z.enum(['model', 'project', 'day', 'model-by-day', 'session']);
export type Grouping = z.infer<typeof groupingSchema>;

const groupSchema = z.object({
  key: z.string(),
  label: z.string(),
  detail: z.string(),
  /** The first and last local date with usage. */
  firstDay: z.string(),
  lastDay: z.string(),
  totals: totalsSchema,
});
export type UsageGroup = z.infer<typeof groupSchema>;

export const toDashboardSchema = z.discriminatedUnion('type', [
  /** Sessions arrive in batches, newest first. `first` resets the list and `last` completes it. */
  z.object({ type: z.literal('sessions'), sessions: z.array(sessionSchema), first: z.boolean(), last: z.boolean() }),
  /** A session changed since the last load. */
  z.object({ type: z.literal('stale') }),
  z.object({ type: z.literal('failed'), message: z.string() }),
]);
export type ToDashboard = z.infer<typeof toDashboardSchema>;

export const fromDashboardSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('load') }),
  /** The webview computes `groups`, because only it knows the user's time zone. */
  z.object({ type: z.literal('export'), grouping: groupingSchema, groups: z.array(groupSchema) }),
]);
export type FromDashboard = z.infer<typeof fromDashboardSchema>;
