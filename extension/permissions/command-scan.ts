// Over-approximates what a command line runs. Unlike `parseBash` it accepts any syntax, so it may only restrict.
import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { type CommandPermission, type ScannedCommand, UNKNOWN_TEXT } from './types';

export interface Invocation extends ScannedCommand {
  /** Every possible working directory: a `cd` may fail, or end with its subshell. */
  directories: string[];
}

/** Lines without quotes, variables, operators or brackets. A backslash is an ordinary character only in PowerShell. */
export const PLAIN_LINES = { posix: /^[\w./:=+-][\w./:=+ -]*$/, powershell: /^[\w./\\:=+-][\w./\\:=+ -]*$/ };
const MAX_DIRECTORIES = 32;
const MAX_SCRIPT_DEPTH = 4;
/** A wrapper's own options end within this many words. */
const MAX_WRAPPER_WORDS = 12;

export const createWordSet = (words: string): Set<string> => new Set(words.split(' '));

const WRAPPERS = createWordSet(
  'builtin bunx busybox command doas env exec ionice nice noglob nohup npx parallel setsid stdbuf sudo time timeout watch xargs',
);
const SHELLS = createWordSet('bash dash fish ksh sh zsh');

export function getProgramName(word = ''): string {
  return word.replace(/^.*[/\\]|\.exe$/gi, '');
}

async function splitCommands(line: string, shell: CommandPermission['shell']): Promise<ScannedCommand[]> {
  if (shell === 'posix' && !PLAIN_LINES.posix.test(line)) return (await import('./bash-scan')).scanBash(line);
  return line.split(/[;|&\n(){}]/).flatMap((part): ScannedCommand[] => {
    const words = (part.match(/"[^"]*"|'[^']*'|[^\s>]+/g) ?? []).map((word) => word.replace(/^["']|["']$/g, ''));
    const path = />\s*["']?([^\s"'>]+)/.exec(part)?.[1];
    const start = words.findIndex((word) => !/^\w+=/.test(word));
    return [{ words: words.slice(start), redirect: path ? { path, isWrite: true } : undefined }];
  });
}

/** Returns the commands that a wrapper or `find -exec` may start. Arguments from standard input are unknown. */
function listWrappedCommands(words: string[]): string[][] {
  const program = getProgramName(words[0]);
  if (program === 'find')
    return words.flatMap((word, index) =>
      /^-(?:exec|ok)(?:dir)?$/.test(word)
        ? [words.slice(index + 1).map((next) => next.replace('{}', UNKNOWN_TEXT))]
        : [],
    );
  if (!WRAPPERS.has(program) || (program === 'command' && /^-v$/i.test(words[1] ?? ''))) return [];
  const inputWords = program === 'xargs' || program === 'parallel' ? [UNKNOWN_TEXT] : [];
  const commands: string[][] = [];
  for (let index = 1; index < Math.min(words.length, MAX_WRAPPER_WORDS); index++) {
    if (/^(?:-|\d|\w+=|\{)/.test(words[index] ?? '')) continue;
    commands.push([...words.slice(index), ...inputWords]);
    // A word after an option may be that option's value, so the search continues.
    if (!words[index - 1]?.startsWith('-')) break;
  }
  return commands;
}

function findInlineScript([program, ...args]: string[]): string | undefined {
  if (program === 'eval') return args.join(' ');
  const index = args.findIndex((word) => /^-\w*c\w*$/.test(word));
  return SHELLS.has(getProgramName(program)) && index >= 0 ? args[index + 1] : undefined;
}

function isAccessible(directory: string): boolean {
  try {
    accessSync(`${directory}/.`, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Lists every simple command and redirection in the line, including those in wrappers, `sh -c` and `eval`. */
export async function scanCommandLine({ command, cwd, shell }: CommandPermission): Promise<Invocation[]> {
  const invocations: Invocation[] = [];
  let directories = [cwd];
  // A leading `cd` persists unless it is in a pipeline or a background list.
  const hasLeadingCd = /^\s*cd [^;&|()\n]+(?:&&|;|\n)/.test(command) && !/(?<![&>|])&(?![&>])/.test(command);

  async function addCommand(scanned: ScannedCommand, depth: number): Promise<void> {
    const { words } = scanned;
    invocations.push({ ...scanned, directories });
    if (/^(?:cd|pushd|Set-Location)$/i.test(words[0] ?? '')) {
      const target = words.slice(1).find((word) => !word.startsWith('-')) ?? homedir();
      const targets = directories.map((directory) => resolve(directory, target));
      const isCertain = invocations.length === 1 && hasLeadingCd && targets.every(isAccessible);
      directories = isCertain ? targets : [...new Set([...directories, ...targets])].slice(0, MAX_DIRECTORIES);
    }
    if (depth === MAX_SCRIPT_DEPTH) return;
    for (const wrapped of listWrappedCommands(words)) await addCommand({ words: wrapped }, depth + 1);
    const script = findInlineScript(words);
    for (const inner of script ? await splitCommands(script, 'posix') : []) await addCommand(inner, depth + 1);
  }

  for (const scanned of await splitCommands(command, shell)) await addCommand(scanned, 0);
  return invocations;
}
