// Determines which files a recursive `grep` or `rg` would read.
import { join } from 'node:path';
import { tryStat } from '../base/file-system';
import { runRipgrep } from '../workspace/ripgrep';
import type { Workspace } from '../workspace/types';

const MAX_WALKED_FILES = 500_000;
export const ALL_FILES_OPTIONS = ['--hidden', '--no-ignore', '--glob=!.git'];

const COMMON_VALUE_OPTIONS = 'regexp|file|max-count|(?:after-|before-)?context';
/** The options that take a value. */
const VALUE_OPTIONS = {
  grep: new RegExp(
    `^-[efmABCdD]$|^--(?:${COMMON_VALUE_OPTIONS}|include|exclude(?:-dir|-from)?|label|directories|devices|binary-files|group-separator)$`,
  ),
  rg: new RegExp(
    `^-[efmABCdEgjMrtT]$|^--(?:${COMMON_VALUE_OPTIONS}|i?glob|type(?:-not|-add|-clear)?|replace|sortr?|colors?|encoding|engine|threads|ignore-file|max-(?:depth|columns|filesize)|[\\w-]+-(?:separator|limit))$`,
  ),
};
/** The options of `rg` that select files. */
const RG_SELECTION_OPTION =
  /^-[.uLgtTd]$|^--(?:hidden|unrestricted|follow|no-ignore|no-require-git|i?glob|type(?!-list)|max-depth|ignore-file)/;

type Option = [name: string, value?: string];

export function parseSearchArguments(
  program: 'grep' | 'rg',
  args: string[],
): { options: Option[]; operands: string[] } {
  const options: Option[] = [];
  const operands: string[] = [];
  const queue = [...args];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === '--') operands.push(...queue.splice(0));
    else if (!/^-./.test(word)) operands.push(word);
    else {
      const isLong = word.startsWith('--');
      const [, name = '', rest] = (isLong ? /^([^=]+)(?:=([^]*))?$/ : /^(-[^])([^]+)?$/).exec(word) ?? [];
      const takesValue = VALUE_OPTIONS[program].test(name);
      options.push([name, takesValue ? (rest ?? queue.shift()) : undefined]);
      if (!isLong && !takesValue && rest) queue.unshift(`-${rest}`);
    }
  }
  const hasPatternOption = options.some(([name]) => /^-[ef]$|^--(?:reg|file$|files$)/.test(name));
  return { options, operands: hasPatternOption ? operands : operands.slice(1) };
}

/** Lists the files under `directory` with `rg --files`. Returns `undefined` above `MAX_WALKED_FILES`. */
export async function walkDirectory(
  workspace: Workspace,
  directory: string,
  options: string[],
): Promise<string[] | undefined> {
  if (!tryStat(directory)?.isDirectory()) return [];
  const paths: string[] = [];
  const run = {
    program: await workspace.getRipgrepPath(),
    args: ['--files', '--null', ...options],
    cwd: directory,
    separator: '\0',
  };
  return runRipgrep(run, (name) => paths.push(join(directory, name)) < MAX_WALKED_FILES).then(
    () => (paths.length < MAX_WALKED_FILES ? paths : undefined),
    () => undefined,
  );
}

/** Returns the directories that the search descends into, and the `rg --files` options that select the same files. */
export function planSearchWalk(
  program: 'grep' | 'rg',
  args: string[],
  defaultRoots: string[],
): { roots: string[]; options: string[] } | undefined {
  const { options, operands } = parseSearchArguments(program, args);
  const hasOption = (pattern: RegExp): boolean => options.some(([name]) => pattern.test(name));
  const roots = operands.length ? operands : defaultRoots;
  if (program === 'rg') {
    if (hasOption(/^--files$/)) return undefined;
    const selection = options.filter(([name]) => RG_SELECTION_OPTION.test(name));
    return { roots, options: selection.flatMap(([name, value]) => (value === undefined ? [name] : [name, value])) };
  }
  if (!hasOption(/^-[rRd]$|^--(?:rec|der|dir)/)) return undefined;
  const toGlobs = (option: string, format: (value: string) => string): string[] =>
    options.flatMap(([name, value]) => (name === option && value ? [`--glob=${format(value)}`] : []));
  const includes = toGlobs('--include', (glob) => glob);
  const excludes = toGlobs('--exclude', (glob) => `!${glob}`);
  return {
    roots,
    options: [
      // With both --include and --exclude, grep's result depends on their order, so neither narrows the walk.
      ...(includes.length && excludes.length ? [] : [...includes, ...excludes]),
      ...toGlobs('--exclude-dir', (glob) => `!${glob}/`),
      ...(hasOption(/^-R$|^--der/) ? ['--follow'] : []),
      ...ALL_FILES_OPTIONS,
    ],
  };
}
