// The diagnostic log. Callers pass identifiers and figures only: never the text of a prompt, reply or tool result.
import { getErrorCode, UserError } from './errors';

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';
export type LogFields = Record<string, string | number | boolean | undefined>;
/** Receives each formatted entry, and filters by `level` itself. */
export type LogSink = (level: LogLevel, entry: string) => void;

const MAX_CAUSE_DEPTH = 5;

let sink: LogSink | undefined;
/** Longest first, since one secret may contain another. */
let secrets: string[] = [];

/** Sets the destination for the whole process. Without a sink, entries are discarded unformatted. */
export function setLogSink(newSink: LogSink | undefined): void {
  sink = newSink;
}

/** Replaces each of `values` in all later entries. Secrets accumulate, so a rotated key stays hidden. */
export function addLogSecrets(values: readonly string[]): void {
  secrets = [...new Set([...secrets, ...values])].filter(Boolean).sort((a, b) => b.length - a.length);
}

function redactSecrets(text: string): string {
  return secrets.reduce((redacted, secret) => redacted.replaceAll(secret, '[key removed]'), text);
}

function formatFields(fields: LogFields): string {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => {
      const text = redactSecrets(String(value));
      return ` ${name}=${/^[\w./:@+-]+$/.test(text) ? text : JSON.stringify(text)}`;
    })
    .join('');
}

function writeEntry(level: LogLevel, message: string, fields: LogFields = {}, details = ''): void {
  sink?.(level, redactSecrets(message) + formatFields(fields) + redactSecrets(details));
}

/** The class, code and stack frames of `error` and its causes. Messages are omitted because they can quote a prompt. */
function formatStack(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return `thrown ${typeof error}`;
  const { stack = '', message, name, cause } = error;
  const frames = stack
    .replace(message, '')
    .split('\n')
    .filter((line) => /^ {4}at .*(:\d+|\))$/.test(line));
  const lines = [[name, getErrorCode(error)].filter(Boolean).join(' '), ...frames];
  if (cause !== undefined && depth < MAX_CAUSE_DEPTH) lines.push(`Caused by: ${formatStack(cause, depth + 1)}`);
  return lines.join('\n');
}

export const logger = {
  debug: (message: string, fields?: LogFields): void => writeEntry('debug', message, fields),
  info: (message: string, fields?: LogFields): void => writeEntry('info', message, fields),
  warn: (message: string, fields?: LogFields): void => writeEntry('warn', message, fields),
  error: (message: string, fields?: LogFields): void => writeEntry('error', message, fields),
};

/** Logs a caught `error`: a `UserError` by its code at level `debug`, any other with its stack at level `error`. */
export function logError(message: string, error: unknown, fields?: LogFields): void {
  if (error instanceof UserError) writeEntry('debug', message, { ...fields, code: error.code });
  else writeEntry('error', message, fields, `\n${formatStack(error)}`);
}
