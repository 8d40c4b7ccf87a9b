import { execFile } from 'node:child_process';
import { findOnPath } from '../../base/find-on-path';
import { createHelperEnvironment } from '../helper-environment';
import type { SandboxProbe } from './types';

const PROBE_TIMEOUT_MS = 10_000;

/** Returns the error output of `program` if it fails. */
function findFailure(program: string, args: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = { cwd: '/', env: createHelperEnvironment(), timeout: PROBE_TIMEOUT_MS };
    execFile(program, args, options, (error, _, stderr) => resolve(error ? stderr.trim() || error.message : undefined));
  });
}

async function probeLinux(): Promise<SandboxProbe> {
  const [bwrap, socat] = [findOnPath('bwrap'), findOnPath('socat')];
  if (!bwrap || !socat) {
    const packages = [...(bwrap ? [] : ['bubblewrap']), ...(socat ? [] : ['socat'])].join(' and ');
    return { unavailableReason: `The sandbox needs ${packages}, which your package manager can install.` };
  }
  const { createBubblewrapBackend, ISOLATION_OPTIONS } = await import('./bubblewrap');
  // An installed bwrap still fails where user namespaces are restricted.
  const failure = await findFailure(bwrap, ['--ro-bind', '/', '/', ...ISOLATION_OPTIONS, '/bin/sh', '-c', ':']);
  return failure
    ? { unavailableReason: `bubblewrap cannot start (${failure}). It needs unprivileged user namespaces.` }
    : { backend: createBubblewrapBackend(bwrap, socat) };
}

async function probeMacOS(): Promise<SandboxProbe> {
  const failure = await findFailure('/usr/bin/sandbox-exec', ['-p', '(version 1)(allow default)', '/usr/bin/true']);
  return failure
    ? { unavailableReason: `sandbox-exec cannot start (${failure}).` }
    : { backend: (await import('./seatbelt')).seatbeltBackend };
}

/** Finds the operating system's sandbox and runs an empty command in it. */
export async function probeSandbox(): Promise<SandboxProbe> {
  if (process.platform === 'linux') return probeLinux();
  if (process.platform === 'darwin') return probeMacOS();
  return { unavailableReason: 'The sandbox needs Linux (including WSL 2) or macOS.' };
}
