import { createHash } from 'node:crypto';

/** The hash that names a snapshot, and identifies the version of a file that the model has seen. */
export function hashContent(content: Buffer | string): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 32);
}
