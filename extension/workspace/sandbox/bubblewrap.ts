// The Linux backend. It calls bwrap directly: @anthropic-ai/sandbox-runtime creates mount points in the workspace,
// leaves the host's sockets reachable once Unix sockets are allowed, and takes over 100 ms for each command.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { isWithin, listAncestors, tryRealPath, tryStat } from '../../base/file-system';
import { logError } from '../../base/logger';
import { createHelperEnvironment } from '../helper-environment';
import { createIndexCopies, type GitRunner } from './git-index';
import { isReadable, isWritable } from './path-sets';
import type { ProcessSpec, SandboxBackend, SandboxPolicy } from './types';

/** The process stays in its job's process group, through which it is stopped. It has no terminal to inject input into. */
export const ISOLATION_OPTIONS = ['--unshare-all', '--cap-drop', 'ALL', '--proc', '/proc', '--dev', '/dev'];

const PROXY_SOCKET_PATH = '/run/longwick/proxy.sock';
const PIN_DIRECTORY = '/run/longwick/pins';
/** A comment in most configuration formats, so that npm, dotenv and recursive searches continue without an error. */
const SECRET_PLACEHOLDER = '# Hidden by the sandbox. Reading it needs unsandboxed_reason.\n';
const SOCAT_PATH = '/run/longwick/bridge';
/** Below the ephemeral range, and not a default of any development server. */
const PROXY_PORT = 31_280;

/** Starts the bridge from loopback to the proxy's socket, waits until it listens, and ends it with the shell. */
const BRIDGE_SCRIPT = `bridge=$({ { ${SOCAT_PATH} -d -d TCP4-LISTEN:${PROXY_PORT},bind=127.0.0.1,fork,backlog=128 UNIX-CONNECT:${PROXY_SOCKET_PATH} 2>&1 3>&- & echo $! >&3; } |
while read -r line; do case $line in *listening*) break;; esac; done; } 3>&1)
"$@"; status=$?; kill "$bridge" 2>/dev/null; exit $status`;

/** Returns the paths of the sockets that are bound in this network namespace. A read-only mount does not block them. */
function listHostSockets(): string[] {
  const paths = new Set(readFileSync('/proc/net/unix', 'utf8').match(/(?<= \d+ )\/.*/g));
  return [...paths].flatMap((path) => tryRealPath(path) ?? []);
}

function getPlaceholderPath({ controlDirectory }: SandboxPolicy): string {
  return join(controlDirectory, 'placeholder');
}

/**
 * Keeps the ancestors of `paths` from being renamed, which would move them out of their rules. The kernel refuses to
 * rename a directory that is a mount point anywhere in the namespace, so the mounts are made in a covered directory,
 * where they do not make renames across those directories fail.
 */
function buildPinOptions(paths: string[], writablePaths: string[]): string[] {
  const ancestors = [...new Set(paths.flatMap(listAncestors))]
    .filter((path) => writablePaths.some((root) => isWithin(root, path)))
    .sort();
  if (ancestors.every((path) => writablePaths.includes(path))) return [];
  return [...ancestors.flatMap((path) => ['--ro-bind', path, PIN_DIRECTORY + path]), '--tmpfs', PIN_DIRECTORY];
}

/** Builds a root file system that contains only the paths of `policy`. */
function buildMountOptions(policy: SandboxPolicy, indexCopies: [string, string][]): string[] {
  const { readablePaths, writablePaths, protectedPaths, temporaryDirectory } = policy;
  const boundPaths = [...readablePaths, ...writablePaths];
  const hiddenPaths = [...policy.hiddenPaths, ...listHostSockets()].filter(
    (path) => boundPaths.includes(path) || isReadable(policy, dirname(path)),
  );
  const isHidden = (path: string): boolean => hiddenPaths.includes(path);
  const symlinks = [...policy.symlinks].filter(([name]) => !isReadable(policy, dirname(name)));
  // Without these, a write beside a workspace under /tmp would appear to succeed.
  const emptyDirectories = new Set(
    [...boundPaths, ...symlinks.map(([name]) => name)].flatMap((path) => /^\/tmp\/[^/]+(?=\/)/.exec(path) ?? []),
  );
  for (const path of boundPaths) emptyDirectories.delete(path);
  for (const path of hiddenPaths) if (tryStat(path)?.isDirectory()) emptyDirectories.add(path);

  const mounts = [
    // Each mount takes time, so a path inside another read-only one gets none.
    ...readablePaths
      .filter((path) => !isReadable(policy, dirname(path)) || path === '/' || isWritable(policy, path))
      .map((path) => ['--ro-bind', path, path]),
    ...writablePaths.map((path) => ['--bind', path, path]),
    ...protectedPaths.filter((path) => isReadable(policy, path)).map((path) => ['--ro-bind', path, path]),
  ].filter(([, path = '']) => !isHidden(path));
  mounts.push(
    ...indexCopies.map(([copy, index]) => ['--ro-bind', copy, index]),
    ...[...emptyDirectories].map((path) => ['--tmpfs', path]),
    // A device on a bind mount cannot be opened.
    ...hiddenPaths
      .filter((path) => !emptyDirectories.has(path))
      .map((path) => ['--ro-bind', policy.secretPaths.includes(path) ? getPlaceholderPath(policy) : '/dev/null', path]),
  );
  const getTargetLength = (mount: string[]): number => mount.at(-1)?.length ?? 0;
  return [
    ...['--bind', temporaryDirectory, '/tmp', '--bind', temporaryDirectory, '/var/tmp'],
    ...buildPinOptions([...protectedPaths, ...hiddenPaths], writablePaths),
    ...mounts.sort((first, second) => getTargetLength(first) - getTargetLength(second)).flat(),
    ...symlinks.flatMap(([name, target]) => ['--symlink', target, name]),
    ...[...emptyDirectories].flatMap((path) => ['--remount-ro', path]),
  ];
}

/** The repository's configuration can start programs, so git is confined too. */
function createGitRunner(bwrap: string, { controlDirectory }: SandboxPolicy): GitRunner {
  const options = ['--ro-bind', '/', '/', '--bind', controlDirectory, controlDirectory, ...ISOLATION_OPTIONS];
  const git = [
    'git',
    '--literal-pathspecs',
    '-c',
    'core.fsmonitor=false',
    '-c',
    'core.splitIndex=false',
    '-c',
    'core.hooksPath=/dev/null',
  ];
  return async (cwd, indexPath, args) => {
    const env = { ...createHelperEnvironment(), GIT_INDEX_FILE: indexPath };
    return (await promisify(execFile)(bwrap, [...options, ...git, ...args], { cwd, env, maxBuffer: Infinity })).stdout;
  };
}

export function createBubblewrapBackend(bwrap: string, socat: string): SandboxBackend {
  return {
    proxyTransport: 'unix',
    async createWrapper(policy, cwd, proxy) {
      const indexCopies = await createIndexCopies(policy, createGitRunner(bwrap, policy)).catch((error: unknown) => {
        // A git that cannot read the repository here cannot print its files in the sandbox either.
        logError('Copying the git index for the sandbox failed', error);
        return [];
      });
      if (!tryStat(getPlaceholderPath(policy))) writeFileSync(getPlaceholderPath(policy), SECRET_PLACEHOLDER);
      const socketPath = proxy && 'socketPath' in proxy ? proxy.socketPath : undefined;
      const options = [
        ...ISOLATION_OPTIONS,
        ...buildMountOptions(policy, indexCopies),
        ...(socketPath ? ['--ro-bind', socketPath, PROXY_SOCKET_PATH, '--ro-bind', socat, SOCAT_PATH] : []),
        ...['--remount-ro', '/', '--chdir', cwd],
      ];
      const proxyUrl = `http://127.0.0.1:${PROXY_PORT}`;
      const proxyVariables = Object.entries({
        http_proxy: proxyUrl,
        https_proxy: proxyUrl,
        no_proxy: 'localhost,127.0.0.1,::1,0.0.0.0',
      }).flatMap(([name, value]) => [
        [name, value],
        [name.toUpperCase(), value],
      ]);
      return ({ program, args, env }): ProcessSpec => ({
        program: bwrap,
        // On a descriptor, the options are out of reach of `pgrep -f`. So is the script, in a variable.
        args: [
          '--args',
          '3',
          ...(socketPath ? ['/bin/sh', '-c', 'eval "unset LW_BRIDGE; $LW_BRIDGE"', 'sh'] : []),
          program,
          ...args,
        ],
        env: {
          ...env,
          TMPDIR: '/tmp',
          ...(socketPath && { ...Object.fromEntries(proxyVariables), LW_BRIDGE: BRIDGE_SCRIPT }),
        },
        descriptorInput: options.map((option) => `${option}\0`).join(''),
      });
    },
  };
}
