import { fstatSync } from 'node:fs';
import { UsageError } from '../base/errors';
import type { Attachment } from '../session/content';
import { printToStderr } from './terminal';

/** More than twice the text that fits in the largest context window. */
const MAX_INPUT_BYTES = 10_000_000;
/** A pipe or socket may be inherited from a parent that never writes to it or closes it. */
const FIRST_BYTE_TIMEOUT_SECONDS = 3;
/** A shell closes a pipe when its writer exits, but a program that spawns Longwick may leave its socket open. */
const SOCKET_IDLE_TIMEOUT_SECONDS = 5;

/** Reads until end of file or a timeout. An omitted timeout is unlimited. */
async function readStandardInput(timeouts: { firstByteSeconds?: number; idleSeconds?: number } = {}): Promise<string> {
  const chunks: Buffer[] = [];
  const iterator = (process.stdin as AsyncIterable<Buffer>)[Symbol.asyncIterator]();
  for (let byteCount = 0; ;) {
    const seconds = chunks.length ? timeouts.idleSeconds : timeouts.firstByteSeconds;
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<undefined>((resolve) => {
      if (seconds) timer = setTimeout(() => resolve(undefined), seconds * 1000);
    });
    const next = await Promise.race([iterator.next(), timeout]).finally(() => clearTimeout(timer));
    if (!next) {
      const effect = chunks.length ? `only its first ${byteCount} bytes are attached` : 'is left out';
      printToStderr(`Warning: standard input was silent for ${seconds} seconds, and ${effect}. "-p -" waits for it.`);
    }
    if (!next || next.done) break;
    if ((byteCount += next.value.length) > MAX_INPUT_BYTES)
      throw new UsageError('Standard input is over 10 MB. Save it as a file, and name the file in a short prompt.');
    chunks.push(next.value);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks)).trimEnd();
  if (text.includes('\0')) throw new UsageError('Standard input is not UTF-8 text. Convert it, then try again.');
  return text;
}

/** Reads the prompt for `-p -`, with no timeout. */
export async function readPrompt(): Promise<string> {
  const text = await readStandardInput();
  if (!text) throw new UsageError('"-p -" reads the prompt from standard input, which was empty.');
  return text;
}

/** Returns standard input as an attachment, as in `git diff | longwick -p "Review this"`. */
export async function readPipedAttachments(): Promise<Attachment[]> {
  const input = fstatSync(0);
  if (input.isCharacterDevice() || input.isDirectory()) return [];
  const text = await readStandardInput({
    firstByteSeconds: input.isFile() ? undefined : FIRST_BYTE_TIMEOUT_SECONDS,
    idleSeconds: input.isSocket() ? SOCKET_IDLE_TIMEOUT_SECONDS : undefined,
  });
  return text ? [{ type: 'text', label: 'Standard input', text }] : [];
}
