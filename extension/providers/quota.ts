// Quotas of pay-per-token providers. Rate limits arrive in response headers, so the latest are persisted.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { formatCost, formatTokens } from '../protocol/format';
import { PRIVATE_FILE_OPTIONS, PRIVATE_DIRECTORY_OPTIONS, getStatePath } from '../base/directories';
import type { Endpoint } from './endpoint';
import type { Quota, QuotaWindow } from './types';

const RATE_LIMIT_LABELS = {
  requests: 'Requests',
  tokens: 'Tokens',
  'input-tokens': 'Input tokens',
  'output-tokens': 'Output tokens',
  'project-tokens': 'Project tokens',
};
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

interface RateLimit {
  label: string;
  limit: number;
  remaining: number;
  resetsAt?: number;
}

/** Parses Anthropic's timestamp or OpenAI's duration, such as `6m0s`, to epoch milliseconds. */
export function parseResetTime(text: string, now: number): number | undefined {
  if (/^\d{4}-/.test(text)) return Date.parse(text) || undefined;
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|[smhd])/g)];
  return parts.length
    ? parts.reduce((time, [, count, unit]) => time + Number(count) * UNIT_MS[unit!]!, now)
    : undefined;
}

function parseRateLimits(responseHeaders: Headers): RateLimit[] {
  // `Headers.get` validates its argument on each call, and most of these names are absent.
  const headers = new Map(responseHeaders);
  return Object.entries(RATE_LIMIT_LABELS).flatMap(([name, label]) => {
    const read = (field: string): string =>
      headers.get(`anthropic-ratelimit-${name}-${field}`) ?? headers.get(`x-ratelimit-${field}-${name}`) ?? '';
    const limit = parseFloat(read('limit'));
    const remaining = limit > 0 ? parseFloat(read('remaining')) : NaN;
    return remaining >= 0 ? [{ label, limit, remaining, resetsAt: parseResetTime(read('reset'), Date.now()) }] : [];
  });
}

export class RateLimits {
  private latest?: RateLimit[];

  constructor(private readonly provider: string) {}

  private get path(): string {
    return getStatePath('rate-limits', `${encodeURIComponent(this.provider)}.json`);
  }

  get hasData(): boolean {
    return this.latest !== undefined || existsSync(this.path);
  }

  recordHeaders(headers: Headers): void {
    const limits = parseRateLimits(headers);
    if (!limits.length) return;
    this.latest = limits;
    try {
      mkdirSync(dirname(this.path), PRIVATE_DIRECTORY_OPTIONS);
      writeFileSync(this.path, JSON.stringify(limits), PRIVATE_FILE_OPTIONS);
    } catch {
      // A write failure must not fail the request. The limits remain in memory.
    }
  }

  clear(): void {
    this.latest = undefined;
    rmSync(this.path, { force: true });
  }

  getWindows(): QuotaWindow[] {
    return (this.latest ?? this.loadSavedLimits()).map(({ label, limit, remaining, resetsAt }) => {
      const hasReset = resetsAt !== undefined && resetsAt <= Date.now();
      const remainingAmount = hasReset ? limit : Math.min(remaining, limit);
      const detail = `${formatTokens(remainingAmount)} of ${formatTokens(limit)} left`;
      return { label, usedFraction: 1 - remainingAmount / limit, resetsAt: hasReset ? undefined : resetsAt, detail };
    });
  }

  private loadSavedLimits(): RateLimit[] {
    try {
      return JSON.parse(readFileSync(this.path, 'utf8')) as RateLimit[];
    } catch {
      // The file is missing or truncated; the next response replaces it.
      return [];
    }
  }
}

/** OpenRouter's limits reset at midnight UTC, and its weeks start on Monday. */
function getNextResetTime(period: string | null | undefined): number | undefined {
  const now = new Date();
  const [year, month, day] = [now.getUTCFullYear(), now.getUTCMonth(), now.getUTCDate()];
  if (period === 'daily') return Date.UTC(year, month, day + 1);
  if (period === 'weekly') return Date.UTC(year, month, day + 8 - (now.getUTCDay() || 7));
  return period === 'monthly' ? Date.UTC(year, month + 1) : undefined;
}

export async function fetchOpenRouterQuota(endpoint: Endpoint, signal: AbortSignal): Promise<Quota> {
  type Key = {
    limit: number | null;
    limit_remaining: number | null;
    limit_reset?: string | null;
    usage: number;
    is_free_tier?: boolean;
  };
  const { data } = await endpoint.getJson<{ data: Key }>('key', signal);
  const plan = data.is_free_tier ? 'Free' : undefined;
  if (data.limit === null) {
    const text = `This key has no spending limit. It has spent ${formatCost(data.usage)}.`;
    return { plan, windows: [], note: { text, url: 'https://openrouter.ai/settings/credits' } };
  }
  const remainingAmount = Math.max(0, data.limit_remaining ?? data.limit - data.usage);
  const window: QuotaWindow = {
    label: data.limit_reset ? `Key limit, ${data.limit_reset}` : 'Key limit',
    usedFraction: data.limit ? 1 - remainingAmount / data.limit : 1,
    resetsAt: getNextResetTime(data.limit_reset),
    detail: `${formatCost(remainingAmount)} of ${formatCost(data.limit)} left`,
  };
  return { plan, windows: [window] };
}
