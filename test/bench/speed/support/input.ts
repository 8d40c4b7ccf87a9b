// Seeded generators of benchmark input.
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

let seed = 1;

function nextRandom() {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return (seed >>> 8) / 2 ** 24;
}

/** Generates lines of random words with a skewed frequency distribution. */
export function generateText(chars: number) {
  let text = '';
  while (text.length < chars)
    text += Math.floor(1300 + nextRandom() ** 4 * 1e6).toString(36) + (seed % 11 ? ' ' : '\n');
  return text;
}

/** As in the referee's sessions: about 400 characters at the median, and 5,000 at the 90th percentile. */
export function sampleResultChars() {
  const normal = Math.sqrt(-2 * Math.log(1 - nextRandom())) * Math.cos(2 * Math.PI * nextRandom());
  return Math.min(40_000, Math.ceil(400 * Math.exp(1.95 * normal)));
}

/** Creates the directory `name` in the home directory, makes it the working directory, and returns its path. */
export function enterWorkspace(name: string) {
  const directory = join(homedir(), name);
  mkdirSync(directory, { recursive: true });
  process.chdir(directory);
  return directory;
}

/** The default workspace and working directory. */
export const PROJECT = enterWorkspace('project');

const FILES_PER_DIRECTORY = 50;

/** Writes the source files with indexes `from` to `to`, three directories deep. */
export function writeSourceFiles(root: string, from: number, to: number) {
  for (let index = from; index < to; index++) {
    const module = Math.floor(index / FILES_PER_DIRECTORY);
    const directory = join(root, `package${Math.floor(module / FILES_PER_DIRECTORY)}`, 'src', `module${module}`);
    if (index % FILES_PER_DIRECTORY === 0) mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, `${generateText(1).trim()}-handler${index}.ts`), generateText(200));
  }
}
