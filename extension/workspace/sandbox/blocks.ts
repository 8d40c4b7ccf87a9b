// The kernel does not report denials, so they are inferred from a command's text and output.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isWithin, tryRealPath, tryStat } from '../../base/file-system';
import { isReadable } from './path-sets';
import type { SandboxAccess, SandboxPolicy } from './types';

const MAX_CHECKED_WORDS = 300;
const MAX_NAMED_PATHS = 3;

const WRITE_ERROR = /read-only file system|(?:device or )?resource busy/i;
/** These can fail without a message when `.git` is read-only. */
const SILENT_GIT_WRITE = /\bgit (?:stash|rebase|cherry-pick|revert|merge)(?:\s|;|$)/;
/** Seatbelt reports every denial as EPERM. */
const SEATBELT_ERROR = /operation not permitted/i;
const PATH_ERROR =
  /^.*(?:no such file|permission denied|operation not permitted|not found|nonexistent|does not exist|can(?:no|')t (?:open|find|access)|\bE(?:NOENT|ACCES)\b).*$/gim;
const NETWORK_ERROR =
  /network is unreachable|could not resolve|name resolution|connection refused|(?:failed to|could ?n[o']t|cannot) connect|(?:connect|getaddrinfo) E[A-Z_]+/i;
const PROCESS_COMMAND = /(?:^|[\s;&|(])(?:ps|pgrep|pkill|kill|killall|lsof|ss|netstat)(?:\s|$)/;

interface CommandOutcome {
  command: string;
  cwd: string;
  output: string;
  hasFailed: boolean;
}

/** Returns the paths in the command or its error messages that exist on the host and are hidden by `policy`. */
function findHiddenPaths(policy: SandboxPolicy, { command, cwd, output, hasFailed }: CommandOutcome): string[] {
  const errorLines =
    output
      .split('\n')
      .filter((line) => line.length < 1000)
      .join('\n')
      .match(PATH_ERROR) ?? [];
  const text = [...errorLines, command].join('\n').replace(/(?<![\w/.])~(?=[/\s]|$)|\$HOME\b|\$\{HOME\}/g, homedir);
  const words = [
    ...(text.match(/(?<=["'‘])[^"'’\n]+(?=["'’])/g) ?? []),
    ...(text.match(/[^\s"'`‘’:;,=<>|&()]+/g) ?? []),
  ];
  const hiddenPaths = [...new Set(words)].slice(0, MAX_CHECKED_WORDS).flatMap((word) => {
    const namedPath = resolve(cwd, word);
    const path = tryRealPath(namedPath) ?? tryRealPath(dirname(namedPath));
    if (!path || /^\/(?:tmp|var\/tmp|(?:dev|proc)(?:\/.*)?)?$/.test(path) || isReadable(policy, path)) return [];
    // The command's own /tmp may have a file of the same name.
    if (isWithin('/tmp', path) && tryStat(join(policy.temporaryDirectory, path.slice(4)))?.isFile()) return [];
    const isNamedByError = errorLines.some((line) => line.includes(word));
    // Code in a command often has `../`, which is relative to the file that it writes and not to `cwd`.
    if (isWithin(path, cwd) && word.startsWith('.') && !isNamedByError) return [];
    // A hidden directory appears empty and a secret file has a placeholder, so reading them produces no error.
    return hasFailed || errorLines.length || existsSync(namedPath) ? [path] : [];
  });
  return [...new Set(hiddenPaths)].slice(0, MAX_NAMED_PATHS);
}

/** Returns one sentence for each restriction that the command appears to have met. */
export function describeBlocks(policy: SandboxPolicy, access: SandboxAccess, outcome: CommandOutcome): string[] {
  const { command, output, hasFailed } = outcome;
  // A successful read-only command may have printed a file that merely contains an error message.
  const errorText = hasFailed || access === 'workspace-write' ? output : '';
  const hiddenPaths = findHiddenPaths(policy, outcome);
  const isWriteBlocked =
    WRITE_ERROR.test(errorText) ||
    (hasFailed && SILENT_GIT_WRITE.test(command)) ||
    (process.platform === 'darwin' && SEATBELT_ERROR.test(errorText));
  return [
    hasFailed && output.startsWith('bwrap: ') && 'It could not start.',
    hiddenPaths.length > 0 && `It blocks access to ${hiddenPaths.join(', ')}.`,
    isWriteBlocked &&
      (access === 'read-only'
        ? 'It blocks writes outside $TMPDIR.'
        : 'It blocks writes outside the workspace and $TMPDIR, and to .git, protected and secret files.'),
    NETWORK_ERROR.test(errorText) &&
      `It blocks connections to servers and sockets that this command did not start${access === 'read-only' ? '' : ', except to remote hosts through $HTTPS_PROXY'}.`,
    PROCESS_COMMAND.test(command) && hasFailed && 'It hides the processes that this command did not start.',
  ].filter((sentence) => sentence !== false);
}
