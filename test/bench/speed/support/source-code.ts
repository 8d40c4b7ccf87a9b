// Real source code as benchmark input: slices of the TypeScript compiler, whose version the lockfile pins.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from '../../../../scripts/launch/programs.js';

const SOURCE_LINES = readFileSync(join(CHECKOUT, 'node_modules/typescript/lib/_tsc.js'), 'utf8')
  .split(/\r?\n/)
  .slice(12_000)
  .filter((line) => line.length <= 200);
let nextLineIndex = 0;

/** Each call returns the next `lineCount` lines, wrapping around at the end of the source. */
export const takeSourceLines = (lineCount: number) =>
  Array.from({ length: lineCount }, () => SOURCE_LINES[nextLineIndex++ % SOURCE_LINES.length]);

export const takeSourceText = (lineCount: number) => `${takeSourceLines(lineCount).join('\n')}\n`;

/** The extension `.java` gives syntax colours without starting a language server, which would compete for the CPU. */
export function writeCodeFiles(directory: string, fileCount: number, lineCount: number) {
  mkdirSync(directory, { recursive: true });
  for (let index = 0; index < fileCount; index++)
    writeFileSync(join(directory, `${index}.java`), takeSourceText(lineCount));
}

/** Returns a command that appends `marker` to the first line, and to every `interval`th after it, of each file. */
export const createMarkCommand = (glob: string, interval: number, marker: string) =>
  `perl -pi -e 's|$| // ${marker}| if $. % ${interval} == 1; close ARGV if eof' ${glob}`;
