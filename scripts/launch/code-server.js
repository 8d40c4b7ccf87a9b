// VS Code in a browser, for `npm start` and for the editor tests.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findProgram, runSync, SetupError, TOOLS } from './programs.js';

const PREFIX = join(TOOLS, 'code-server');

/** Keeps VS Code's own welcome page and chat from covering Longwick. */
export const BASE_USER_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'telemetry.telemetryLevel': 'off',
  'remote.autoForwardPorts': false,
};

export const findCodeServer = () => findProgram('code-server', join(PREFIX, 'bin'));

/** Installs code-server into `.tools` and returns its path, or `undefined` without micromamba or on Windows. */
export function installCodeServer() {
  const micromamba = findProgram('micromamba');
  if (!micromamba || process.platform === 'win32') return undefined;
  console.log(`Installing code-server into ${PREFIX}`);
  runSync(micromamba, [
    'create',
    '--yes',
    '--quiet',
    '-p',
    PREFIX,
    '--override-channels',
    '-c',
    'conda-forge',
    'code-server',
  ]);
  return findCodeServer();
}

/** conda-forge's launcher splits its arguments at spaces, so its Node is started directly. */
function resolveLaunchCommand(launcher) {
  const bin = dirname(realpathSync(launcher));
  const entry = join(bin, '../share/code-server/out/node/entry.js');
  return existsSync(entry) ? [join(bin, 'node'), entry] : [launcher];
}

/** Returns the arguments that store an editor's settings and extensions in the directory `profile`. */
export const getProfileArguments = (profile) => [
  `--user-data-dir=${join(profile, 'data')}`,
  `--extensions-dir=${join(profile, 'extensions')}`,
];

/** Writes `settings` as the user settings of a new profile. An existing settings file is not overwritten. */
export function createProfile(profile, settings) {
  const file = join(profile, 'data/User/settings.json');
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  if (!existsSync(file)) writeFileSync(file, JSON.stringify(settings, null, 2));
}

/**
 * Starts code-server on loopback.
 * @param {{ launcher: string, profile: string, vsix?: string, password?: string, port?: number,
 *   trustAll?: boolean, env?: NodeJS.ProcessEnv }} options
 */
export async function startCodeServer({ launcher, profile, vsix, password, port = 0, trustAll, env = process.env }) {
  const config = join(profile, 'config.yaml');
  writeFileSync(config, JSON.stringify(password ? { auth: 'password', password } : { auth: 'none' }), { mode: 0o600 });
  // These variables would override the configuration file, or forward the command to a running editor.
  const { PASSWORD, HASHED_PASSWORD, PORT, CODE_SERVER_HOST, VSCODE_IPC_HOOK_CLI, ...childEnv } = env;
  const [program, ...common] = [
    ...resolveLaunchCommand(launcher),
    `--config=${config}`,
    ...getProfileArguments(profile),
  ];
  if (vsix) runSync(program, [...common, '--install-extension', vsix, '--force'], { env: childEnv, stdio: 'pipe' });

  const flags = [
    'telemetry',
    'update-check',
    'proxy',
    'getting-started-override',
    ...(trustAll ? ['workspace-trust'] : []),
  ];
  const args = [...common, `--bind-addr=127.0.0.1:${port}`, ...flags.map((flag) => `--disable-${flag}`)];
  // `detached` creates a process group, so that the extension hosts can be killed with the server.
  const child = spawn(program, args, { env: childEnv, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'exit');
  const killProcessGroup = (signal) => {
    try {
      process.kill(-child.pid, signal);
    } catch {
      // The process group has already exited.
    }
  };
  const onExit = () => killProcessGroup('SIGTERM');
  process.once('exit', onExit);

  const url = await new Promise((resolve, reject) => {
    let output = '';
    const onOutput = (chunk) => {
      output = (output + chunk).slice(-4_000);
      const address = /listening on (http:\S+)\s/.exec(output)?.[1];
      if (address) resolve(address);
    };
    child.stdout.on('data', onOutput);
    child.stderr.on('data', onOutput);
    exited.then(() => reject(new SetupError(`code-server did not start:\n${output}`)), reject);
  });

  return {
    exited,
    /** Returns the URL of a window on `directory`, or of an empty window. */
    getWindowUrl: (directory) =>
      directory ? `${url}?folder=${encodeURIComponent(directory).replaceAll('%2F', '/')}` : `${url}?ew=true`,
    async stop() {
      process.off('exit', onExit);
      killProcessGroup('SIGKILL');
      await exited;
    },
  };
}
