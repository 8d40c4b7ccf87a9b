/** Returns the range of whole lines in `before` to replace in order to get `after`. Offsets are in characters. */
export function findChangedSpan(before: string, after: string): { start: number; end: number; replacement: string } {
  const [oldLines, newLines] = [before.split(/(?<=\n)/), after.split(/(?<=\n)/)];
  const minLineCount = Math.min(oldLines.length, newLines.length);
  let head = 0;
  while (head < minLineCount && oldLines[head] === newLines[head]) head++;
  let tail = 0;
  while (tail < minLineCount - head && oldLines.at(-1 - tail) === newLines.at(-1 - tail)) tail++;
  const start = oldLines.slice(0, head).join('').length;
  const suffixLength = oldLines.slice(oldLines.length - tail).join('').length;
  return { start, end: before.length - suffixLength, replacement: after.slice(start, after.length - suffixLength) };
}
