/** Whether a sandboxed command may write to the workspace. Only `workspace-write` can request network access. */
export type SandboxAccess = 'read-only' | 'workspace-write';

/** What one command can access. Paths are absolute, with symlinks resolved. The longest matching path decides. */
export interface SandboxPolicy {
  readablePaths: string[];
  writablePaths: string[];
  /** Inside a writable path, but not writable. */
  protectedPaths: string[];
  /** Neither readable nor writable. */
  hiddenPaths: string[];
  /** The hidden paths that are secret by name. A backend may show a placeholder, so that programs do not fail on them. */
  secretPaths: string[];
  /** Maps each symlink through which a readable path is named to that path. */
  symlinks: Map<string, string>;
  /** The command's temporary directory. */
  temporaryDirectory: string;
  /** A directory for the sandbox's own files, which the command cannot access. */
  controlDirectory: string;
  /** The work trees that contain hidden paths, each with its git directory. */
  repositories: { workTree: string; gitDirectory: string }[];
}

/** A process to spawn. */
export interface ProcessSpec {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  /** Written to the process's file descriptor 3. */
  descriptorInput?: string;
}

/** The listening address of a command's HTTP proxy. */
export type ProxyAddress = { socketPath: string } | { port: number; token: string };

export interface SandboxBackend {
  proxyTransport: 'unix' | 'tcp';
  /** Does the asynchronous preparation, and returns a function that confines a shell process. */
  createWrapper(policy: SandboxPolicy, cwd: string, proxy?: ProxyAddress): Promise<(shell: ProcessSpec) => ProcessSpec>;
}

/** `unavailableReason` names what is missing and the remedy. */
export type SandboxProbe = { backend: SandboxBackend } | { unavailableReason: string };

/** The path rules that deny reading or editing. */
export interface DeniedPaths {
  /** Changes whenever the rules do. */
  cacheKey: string;
  /** The paths that a rule names without a wildcard. They may be outside the scanned directories. */
  literalPaths: string[];
  isReadDenied(path: string): boolean;
  isEditDenied(path: string): boolean;
}
