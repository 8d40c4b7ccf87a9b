import { closeSync, writeFileSync } from 'node:fs';
import { getErrorCode, getErrorMessage } from '../../base/errors';
import { readByteRange } from '../../base/file-system';
import { sliceText } from '../../base/text';
import type { Settings } from '../../settings/schema';
import { countNewlines } from '../../base/lines';
import type { OutputExcerpt } from '../../spill/reduce';
import { createOutputFile, getOutputPath } from '../../spill/store';

/** Maximum output in a command's result. The full output is in its log file. */
export const TAIL_BYTES = 16_000;
const MAX_BYTES_PER_CHAR = 3;

/** A command's output: all of it in a file, and only its two ends in memory. */
export class OutputLog {
  readonly name: string;
  readonly path: string;
  /** The error code of the first failed write, after which the file is incomplete. */
  failure: string | undefined;
  chars = 0;
  private newlines = 0;
  private start = '';
  private end = '';
  private descriptor: number | undefined;

  constructor(sessionId: string, handle: string, settings: Settings) {
    this.name = `${handle}.log`;
    this.path = getOutputPath(sessionId, this.name);
    this.tryFileOperation(() => (this.descriptor = createOutputFile(sessionId, this.name, settings)));
  }

  get excerpt(): OutputExcerpt {
    const lines = this.newlines + (this.end && !this.end.endsWith('\n') ? 1 : 0);
    return { start: this.start, end: this.end, chars: this.chars, lines };
  }

  /** Writes synchronously, which applies backpressure to a command that prints faster than the disk writes. */
  write(text: string): void {
    if (!text) return;
    if (this.chars < TAIL_BYTES) this.start += sliceText(text, 0, TAIL_BYTES - this.chars);
    const end = text.length < TAIL_BYTES ? this.end + text : text;
    this.end = sliceText(end, Math.max(0, end.length - TAIL_BYTES));
    this.chars += text.length;
    this.newlines += countNewlines(text);
    const { descriptor } = this;
    if (descriptor !== undefined) this.tryFileOperation(() => writeFileSync(descriptor, text));
  }

  /** The end of what came after the first `skipChars` characters, in at most `maxBytes`. */
  getTail(maxBytes: number, skipChars = 0): string {
    const text = sliceText(this.end, Math.max(0, this.end.length - (this.chars - skipChars)));
    if (Buffer.byteLength(text) <= maxBytes) return text;
    return Buffer.from(text)
      .subarray(-maxBytes)
      .toString()
      .replace(/^\uFFFD{1,3}/, '');
  }

  /** Reads up to `maxBytes` from the start of the file. Returns undefined if it is incomplete or unreadable. */
  readStart(maxBytes: number): string | undefined {
    if (this.failure) return undefined;
    try {
      return readByteRange(this.path, 0, Math.min(maxBytes, this.chars * MAX_BYTES_PER_CHAR)).toString();
    } catch {
      return undefined;
    }
  }

  close(): void {
    const { descriptor } = this;
    this.descriptor = undefined;
    if (descriptor !== undefined) this.tryFileOperation(() => closeSync(descriptor));
  }

  private tryFileOperation(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.failure ??= getErrorCode(error) ?? getErrorMessage(error);
      this.close();
    }
  }
}
