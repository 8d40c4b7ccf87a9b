// Decides which paths a sandboxed command can read and write, independently of the platform.
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { getConfigPath, getStatePath } from '../../base/directories';
import { isWithin, listAncestors, tryRealPath } from '../../base/file-system';
import type { Settings } from '../../settings/schema';
import type { PathScanner, ScanResult } from './path-scanner';
import { findRepository } from './repository';
import { listToolchainPaths, SYSTEM_PATHS, SYSTEM_SECRET_PATHS } from './toolchains';
import type { DeniedPaths, SandboxAccess, SandboxPolicy } from './types';

/** How deep the directories in `sandbox.allowRead` and `sandbox.allowWrite` are scanned for secret files. */
const ALLOWED_PATH_SCAN_DEPTH = 3;

export interface PolicyInput {
  folders: string[];
  access: SandboxAccess;
  settings: Pick<Settings, 'sandbox.allowRead' | 'sandbox.allowWrite'>;
  denied: DeniedPaths;
  env: NodeJS.ProcessEnv;
  cacheDirectory: string;
  temporaryDirectory: string;
  controlDirectory: string;
}

export interface PolicyResult {
  policy: SandboxPolicy;
  /** The state of the workspace before the command. */
  scan: ScanResult;
  rescan(): Promise<ScanResult>;
}

const resolveAll = (paths: string[]): string[] => [...new Set(paths.flatMap((path) => tryRealPath(path) ?? []))];

/** Node also resolves packages in the `node_modules` of each ancestor, and any of these may be a symlink. */
function listPackageDirectories(folder: string): string[] {
  const path = join(folder, 'node_modules');
  const target = tryRealPath(path) ?? '';
  // A command can create the symlink, so its target must be a package directory too.
  const paths = basename(target) === 'node_modules' ? [target] : [];
  return dirname(folder) === folder ? paths : [...paths, ...listPackageDirectories(dirname(folder))];
}

/** Maps each symlink among the components of `paths`, named by its resolved directory, to its target. */
function findSymlinks(paths: string[]): Map<string, string> {
  const symlinks = new Map<string, string>();
  for (const path of paths.filter((candidate) => (tryRealPath(candidate) ?? candidate) !== candidate)) {
    for (const component of [path, ...listAncestors(path)]) {
      const name = join(tryRealPath(dirname(component)) ?? '/', basename(component));
      const target = tryRealPath(name);
      if (target && target !== name) symlinks.set(name, target);
    }
  }
  return symlinks;
}

export async function buildPolicy(input: PolicyInput, scanner: PathScanner): Promise<PolicyResult> {
  const { settings, denied, temporaryDirectory, controlDirectory } = input;
  const home = tryRealPath(homedir()) ?? homedir();
  const folders = resolveAll(input.folders);
  const expandEntries = (entries: string[]): string[] =>
    entries.map((entry) =>
      resolve(
        folders[0] ?? home,
        entry.replace(/^~(?=\/|$)/, () => home),
      ),
    );
  const allowRead = expandEntries(settings['sandbox.allowRead']);
  const allowWrite = expandEntries(settings['sandbox.allowWrite']);
  // A command can replace a path in the workspace with a symlink, so such a path must not grant access to its target.
  const isOutside = (path: string): boolean => ![...folders, ...input.folders].some((folder) => isWithin(folder, path));
  const toolchainNames = listToolchainPaths(home, input.env).filter(isOutside);
  const isInSystemPath = (path: string): boolean => SYSTEM_PATHS.some((directory) => isWithin(directory, path));
  const toolchains = resolveAll(toolchainNames).filter(
    (path) => !isWithin(path, home) && (!isInSystemPath(path) || isWithin(home, path)),
  );
  const extraReadable = resolveAll(allowRead.filter(isOutside));
  const extraWritable = resolveAll(allowWrite.filter(isOutside));
  const repositories = folders.flatMap((folder) => findRepository(folder, home) ?? []);
  // git reports every file that it cannot see as deleted, so the whole work tree is readable.
  const workTrees = repositories.map(({ workTree }) => workTree).filter(isOutside);

  const scanDepths = new Map([
    ...toolchains.map((path) => [path, 1] as const),
    ...[...extraReadable, ...extraWritable].map((path) => [path, ALLOWED_PATH_SCAN_DEPTH] as const),
    ...[...folders, ...workTrees].map((path) => [path, Infinity] as const),
  ]);
  const scan = await scanner.scanRoots(scanDepths, denied);
  // A setting that names a secret or protected path exactly overrides the default, but never a deny rule.
  const secretPaths = scan.hiddenPaths.filter(
    (path) => ![...allowRead, ...allowWrite].includes(path) || denied.isReadDenied(path),
  );
  const gitDirectories = repositories.flatMap(({ gitDirectory, commonDirectory }) => [gitDirectory, commonDirectory]);
  const nestedRepositories = scan.protectedPaths
    .filter((path) => basename(path) === '.git' && !repositories.some(({ workTree }) => workTree === dirname(path)))
    .flatMap((path) => findRepository(dirname(path), home) ?? []);
  const isWritable = input.access === 'workspace-write';
  const workspaceRoots = [...folders, ...extraWritable];
  const readablePaths = [
    ...resolveAll(SYSTEM_PATHS),
    ...toolchains,
    ...extraReadable,
    ...[...workTrees, ...gitDirectories, ...folders.flatMap(listPackageDirectories)].filter(isOutside),
    ...(isWritable ? [] : workspaceRoots),
  ];
  const isInWorkspaceRoot = (path: string): boolean => workspaceRoots.some((root) => isWithin(root, path));
  const protectedPaths = resolveAll([
    ...[...scan.protectedPaths, ...gitDirectories].filter((path) => !allowWrite.includes(path)),
    ...scan.editDeniedPaths,
    ...denied.literalPaths.filter((path) => denied.isEditDenied(path)),
    ...allowRead.filter((path) => scan.hiddenPaths.includes(path) && !allowWrite.includes(path)),
  ]).filter(isInWorkspaceRoot);
  const exemptPaths = scan.exemptPaths.filter((path) => isInWorkspaceRoot(path) && !denied.isEditDenied(path));
  const hiddenPaths = [
    ...resolveAll([...SYSTEM_SECRET_PATHS, home]).filter(
      (path) => ![...extraReadable, ...extraWritable].includes(path),
    ),
    ...resolveAll([getStatePath(), getConfigPath(), ...secretPaths]),
    ...resolveAll([...denied.literalPaths, ...readablePaths].filter((path) => denied.isReadDenied(path))),
  ];

  const linkNames = [...SYSTEM_PATHS, ...toolchainNames, ...allowRead, ...allowWrite, ...input.folders, homedir()];
  const policy: SandboxPolicy = {
    readablePaths: [...new Set(readablePaths)],
    writablePaths: [...resolveAll([input.cacheDirectory]), ...(isWritable ? [...workspaceRoots, ...exemptPaths] : [])],
    protectedPaths: isWritable ? protectedPaths : [],
    hiddenPaths: [...new Set(hiddenPaths)],
    secretPaths: resolveAll(secretPaths.filter((path) => !denied.isReadDenied(path))),
    symlinks: findSymlinks([...linkNames, input.cacheDirectory]),
    temporaryDirectory,
    controlDirectory,
    repositories: [...repositories, ...nestedRepositories].filter(({ workTree }) =>
      hiddenPaths.some((path) => isWithin(workTree, path)),
    ),
  };
  return { policy, scan, rescan: () => scanner.scanRoots(scanDepths, denied) };
}
