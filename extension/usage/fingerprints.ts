// Compares requests without revealing their text. Runs only after a cache miss.
import { createHmac, randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { formatPlural } from '../protocol/format';
import type { ModelRequest } from '../providers/types';
import type { ToolSchema } from '../session/content';
import type { SessionEvent } from '../session/events';
import { PRIVATE_FILE_OPTIONS, PRIVATE_DIRECTORY_OPTIONS, getStatePath } from '../base/directories';

const MAX_NAMED_TOOLS = 5;
const DIGEST_CHARS = 16;

export interface SentRequest {
  request: ModelRequest;
  /** The length of `request.messages` when it was sent; the array may have grown since. */
  messageCount: number;
  billed: SessionEvent<'usage'>;
}

function describeToolChanges(before: ToolSchema[], after: ToolSchema[]): string {
  const earlier = new Map(before.map((tool) => [tool.name, tool]));
  const names = new Set(after.map((tool) => tool.name));
  const changes = {
    added: after.filter((tool) => !earlier.has(tool.name)),
    removed: before.filter((tool) => !names.has(tool.name)),
    edited: after.filter((tool) => !isDeepStrictEqual(earlier.get(tool.name) ?? tool, tool)),
  };
  const parts = Object.entries(changes).flatMap(([change, tools]) => {
    const named = tools.slice(0, MAX_NAMED_TOOLS).map((tool) => tool.name);
    const more = tools.length > MAX_NAMED_TOOLS ? ` and ${tools.length - MAX_NAMED_TOOLS} more` : '';
    return tools.length ? [`${change} ${named.join(', ')}${more}`] : [];
  });
  return parts.join('; ') || 'reordered';
}

function formatGap(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 120) return `${seconds}s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)}m` : `${Math.round(seconds / 3600)}h`;
}

export function compareRequests(earlier: SentRequest, later: SentRequest, hasDiagnosis: boolean): string {
  const [before, after] = [earlier.request, later.request];
  const changedIndex = before.messages
    .slice(0, earlier.messageCount)
    .findIndex((message, index) => !isDeepStrictEqual(message, after.messages[index]));
  const differences = [
    !isDeepStrictEqual(before.tools, after.tools) &&
      `Tool definitions changed (${describeToolChanges(before.tools, after.tools)}).`,
    before.webSearch !== after.webSearch && `Web search was turned ${after.webSearch ? 'on' : 'off'}.`,
    before.system !== after.system && 'System prompt changed.',
    before.effort !== after.effort && `Effort changed (${before.effort ?? 'default'} to ${after.effort ?? 'default'}).`,
    changedIndex >= 0 && `Message ${changedIndex + 1} of ${earlier.messageCount} changed.`,
  ].filter(Boolean);
  if (differences.length) return differences.join(' ');

  const appended = formatPlural(later.messageCount - earlier.messageCount, 'message');
  const gap = formatGap(later.billed.startedAt - earlier.billed.startedAt);
  return `Request fingerprints unchanged; ${appended} appended (~${gap} gap)${hasDiagnosis ? '' : ', cause unknown'}.`;
}

/** The directory for fingerprint files, or `undefined` if they are disabled. */
export function getFingerprintDirectory(debug: boolean): string | undefined {
  const configuredDirectory = process.env.LONGWICK_CACHE_DIAGNOSTICS;
  if (configuredDirectory)
    return configuredDirectory.toLowerCase() === 'off' ? undefined : resolve(configuredDirectory);
  return debug ? getStatePath('cache-diagnostics') : undefined;
}

/** Writes sizes and digests of `recent` to a new file in `directory`, and returns its path. */
export function writeFingerprints(directory: string, recent: SentRequest[], step: number): string {
  // An unkeyed hash of a short message could be brute-forced, so digests use a random key that is not stored.
  const key = randomBytes(32);
  const createFingerprint = (value: unknown): { chars: number; digest: string } => {
    const json = JSON.stringify(value);
    return { chars: json.length, digest: createHmac('sha256', key).update(json).digest('hex').slice(0, DIGEST_CHARS) };
  };
  const requests = recent.map(({ request, messageCount, billed }) => ({
    event: billed.id,
    startedAt: new Date(billed.startedAt).toISOString(),
    model: billed.model,
    effort: request.effort,
    webSearch: request.webSearch,
    usage: billed.usage,
    cacheMarks: request.cacheBreakpoints,
    tools: request.tools.map((tool) => ({ name: tool.name, ...createFingerprint(tool) })),
    system: createFingerprint(request.system),
    messages: request.messages
      .slice(0, messageCount)
      .map((message) => ({ role: message.role, ...createFingerprint(message) })),
  }));

  const time = new Date().toISOString().replace(/[-:]|\..*/g, '');
  const path = join(directory, `${time}-${randomBytes(3).toString('hex')}-step${step}.json`);
  mkdirSync(directory, PRIVATE_DIRECTORY_OPTIONS);
  writeFileSync(path, JSON.stringify({ requests }, null, 2), PRIVATE_FILE_OPTIONS);
  return path;
}
