import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const PRIVATE_DIRECTORY_OPTIONS = { recursive: true, mode: 0o700 } as const;
export const PRIVATE_FILE_OPTIONS = { mode: 0o600 } as const;

export function getStatePath(...parts: string[]): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'longwick', ...parts);
}

export function getConfigPath(...parts: string[]): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'longwick', ...parts);
}

/** Returns a path for files that can be deleted at any time and contain no user data. */
export function getCachePath(...parts: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'longwick', ...parts);
}

/** Claude Code's directory for the user's own files, which `CLAUDE_CONFIG_DIR` moves from `~/.claude`. */
export function getClaudeDirectory(): string {
  const configured = process.env.CLAUDE_CONFIG_DIR;
  // A relative path starts in the home directory, so that a workspace cannot supply the user's files.
  return configured ? resolve(homedir(), configured.replace(/^~(?=[/\\]|$)/, '.')) : join(homedir(), '.claude');
}
