// The macOS backend. @anthropic-ai/sandbox-runtime generates the Seatbelt profile. Its `SandboxManager` has one
// configuration and one proxy for the whole process, so the profile generator is imported directly.
import {
  type MacOSSandboxParams,
  wrapCommandWithSandboxMacOS,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import { quote } from '@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js';
import type { ProcessSpec, ProxyAddress, SandboxBackend, SandboxPolicy } from './types';

/** Where users' files are. The rest of the system stays readable. */
const USER_DATA_PATHS = ['/Users', '/Volumes', '/private/tmp', '/private/var/folders', '/private/var/root'];
const WRITABLE_DEVICES = ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/fd', '/dev/dtracehelper'];

export function buildSeatbeltParameters(
  policy: SandboxPolicy,
  shell: ProcessSpec,
  proxy?: ProxyAddress,
): MacOSSandboxParams {
  const writablePaths = [...policy.writablePaths, policy.temporaryDirectory];
  return {
    // The library sets TMPDIR to a directory that all its users share.
    command: `exec ${quote(['/usr/bin/env', `TMPDIR=${policy.temporaryDirectory}`, shell.program, ...shell.args])}`,
    binShell: '/bin/sh',
    needsNetworkRestriction: true,
    ...(proxy &&
      'port' in proxy && { httpProxyPort: proxy.port, proxyAuthToken: proxy.token, allowLocalBinding: true }),
    allowUnixSockets: [policy.temporaryDirectory],
    // The `literal` lists keep `*` and `[` in a file name from being read as a pattern.
    readConfig: {
      denyOnly: [],
      literalDenyOnly: [...USER_DATA_PATHS, ...policy.hiddenPaths],
      literalAllowWithinDeny: [...policy.readablePaths, ...writablePaths, ...policy.symlinks.keys()].filter(
        (path) => !policy.hiddenPaths.includes(policy.symlinks.get(path) ?? path),
      ),
    },
    writeConfig: {
      allowOnly: WRITABLE_DEVICES,
      literalAllowOnly: writablePaths,
      denyWithinAllow: [],
      literalDenyWithinAllow: [...policy.protectedPaths, ...policy.hiddenPaths].filter(
        // In a profile a denial overrides every grant, including those below it.
        (path) => policy.protectedPaths.includes(path) || !writablePaths.some((root) => root.startsWith(`${path}/`)),
      ),
    },
  };
}

export const seatbeltBackend: SandboxBackend = {
  proxyTransport: 'tcp',
  createWrapper: async (policy, _, proxy) => (shell) => ({
    program: '/bin/sh',
    args: ['-c', `exec ${wrapCommandWithSandboxMacOS(buildSeatbeltParameters(policy, shell, proxy))}`],
    env: shell.env,
  }),
};
