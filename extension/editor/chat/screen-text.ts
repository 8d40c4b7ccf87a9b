import { stripVTControlCharacters } from 'node:util';
import { formatPlural } from '../../protocol/format';
import { maskSecrets } from '../../protocol/secrets';
import { escapeInvisibleCharacters, sliceText, truncateToLine } from '../../base/text';

/** Laying out more plain text than this in one element causes long tasks in the panel. */
const MAX_BLOCK_CHARS = 50_000;
const MAX_TAIL_CHARS = 1500;
const MAX_LABEL_CHARS = 200;
/** Masking reads this far past a truncation point, so that a truncated secret is still recognised. */
const MASK_MARGIN_CHARS = 6000;

export function toLabelText(text: string): string {
  return truncateToLine(maskSecrets(sliceText(text, 0, MASK_MARGIN_CHARS)), MAX_LABEL_CHARS);
}

export function toBlockText(text: string, reveal = false): string {
  const masked = reveal ? text : maskSecrets(text);
  if (masked.length <= MAX_BLOCK_CHARS) return masked;
  const gap = `\n… ${formatPlural(masked.length - MAX_BLOCK_CHARS, 'character')} not shown …\n`;
  return sliceText(masked, 0, MAX_BLOCK_CHARS / 2) + gap + sliceText(masked, masked.length - MAX_BLOCK_CHARS / 2);
}

/** Omits a long trailing word, which may be an incomplete secret. */
export function toStreamingText(text: string): string {
  const masked = maskSecrets(text);
  const unfinished = /[\w-]{12,}$/.exec(masked.slice(-MAX_LABEL_CHARS))?.[0] ?? '';
  return masked.slice(0, masked.length - unfinished.length);
}

/** Escapes control and format characters, so that the displayed text equals the text that would run. */
export function toExactText(text: string, reveal = false): string {
  return escapeInvisibleCharacters(reveal ? text : maskSecrets(text));
}

/** Removes escape sequences, and keeps only the last text that a carriage return wrote over each line. */
export function toTerminalText(output: string): string {
  const text = stripVTControlCharacters(output);
  if (!text.includes('\r')) return text;
  return text
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');
}

export function toTailText(text: string): string {
  const end = (whole: string, chars: number): string => sliceText(whole, Math.max(0, whole.length - chars));
  return end(maskSecrets(toTerminalText(end(text, MASK_MARGIN_CHARS))), MAX_TAIL_CHARS).trimEnd();
}
