// The model sees `REMOVED_KEY` instead of each provider key. Its writes must never replace a key with that placeholder.
import { UserError } from '../base/errors';
import { escapeRegExp } from '../base/lines';
import { REMOVED_KEY, type Redactor } from '../base/redaction';

/**
 * Restores the keys of `file` in the lines of `written` that were copied from it. A line that matches two different
 * keys is left unchanged.
 */
export function restoreKeys(file: string, written: string, redactor: Redactor): string {
  if (!written.includes(REMOVED_KEY) || !redactor.containsKey(file)) return written;
  const anyKey = `(?:${[...redactor.keys, REMOVED_KEY].map(escapeRegExp).join('|')})`;
  return written.replace(/.+/g, (line) => {
    if (!line.includes(REMOVED_KEY)) return line;
    const copied = line.trim();
    const [original, other] = new Set(
      file.match(new RegExp(copied.split(REMOVED_KEY).map(escapeRegExp).join(anyKey), 'g')),
    );
    return original && !other ? line.replace(copied, () => original) : line;
  });
}

/** Throws if `written` contains the placeholder more often than `before`, the text that it replaces. */
export function assertNoPlaceholder(written: string, consequence: string, before = ''): void {
  if (written.split(REMOVED_KEY).length <= before.split(REMOVED_KEY).length) return;
  throw new UserError(
    'key_placeholder',
    `${consequence}: ${REMOVED_KEY} only stands for a key that is hidden from you, and writing it could destroy that key. Use edit_file and leave the key's line as it is, or ask the user to put the key in.`,
  );
}
