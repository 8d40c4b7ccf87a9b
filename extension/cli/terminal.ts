// All writes to standard output and standard error.
import { stripVTControlCharacters } from 'node:util';
import { maskSecrets } from '../protocol/secrets';

export const EXIT_CODES = { success: 0, failure: 1, badUsage: 2, signalBase: 128 };

let hasOutputFailed = false;
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // EPIPE is expected when a reader such as `head` exits early; any other error means that the output was lost.
  if (error.code === 'EPIPE' || hasOutputFailed) return;
  hasOutputFailed = true;
  printToStderr(`longwick: Cannot write the output (${error.message}).`);
});
process.stderr.on('error', () => undefined);

/**
 * Prevents text from a model, tool or file from moving the cursor, setting the window title or writing the clipboard.
 */
function stripControlCharacters(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
}

function writeLine(stream: NodeJS.WriteStream, text: string): void {
  const sanitized = stream.isTTY ? maskSecrets(stripControlCharacters(text)) : stripControlCharacters(text);
  stream.write(sanitized.endsWith('\n') ? sanitized : `${sanitized}\n`);
}

export function printToStdout(text: string): void {
  process.stderr.uncork();
  writeLine(process.stdout, text);
}

/** For progress, warnings, errors and the context meter. */
export function printToStderr(text: string): void {
  writeLine(process.stderr, text);
}

/** Buffers the line until the event loop's next turn, so that a slow terminal does not delay the next request. */
export function printProgress(text: string): void {
  if (!process.stderr.writableCorked) {
    process.stderr.cork();
    setImmediate(() => process.stderr.uncork());
  }
  printToStderr(text);
}

/** Prints `value` as one line of JSON, with control characters escaped instead of removed. */
export function printJson(value: object): void {
  const mask = (_: string, part: unknown): unknown => (typeof part === 'string' ? maskSecrets(part) : part);
  const json = JSON.stringify(value, process.stdout.isTTY ? mask : undefined);
  process.stdout.write(`${json.replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`)}\n`);
}

/** Exits once both output streams are flushed, without waiting for idle connections to close. */
export async function exitAfterFlush(code: number): Promise<never> {
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write('', () => setImmediate(resolve)));
  }
  process.exit(hasOutputFailed ? code || EXIT_CODES.failure : code);
}
