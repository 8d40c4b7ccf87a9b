// `npm start [-- FOLDER]` and `npm run demo`: installs what is missing, builds, and opens an editor with Longwick in it.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import {
  createProfile,
  findCodeServer,
  installCodeServer,
  getProfileArguments,
  BASE_USER_SETTINGS,
  startCodeServer,
} from './launch/code-server.js';
import { findFreePort } from './launch/port.js';
import { CHECKOUT, findDesktopCode, findProgram, runNpm, runSync, SetupError, TOOLS } from './launch/programs.js';

const USAGE =
  'Usage: npm start [-- FOLDER], or npm run demo. Add "-- --browser" to use code-server even if VS Code is installed.';
const NO_EDITOR_MESSAGE = `No editor was found. Install one of these, then run this again:
  - VS Code (https://code.visualstudio.com), with its "code" command on PATH
  - code-server (https://coder.com/docs/code-server/install), on Linux or macOS
  - micromamba (https://mamba.readthedocs.io), with which this script installs code-server itself`;
/** code-server stores secrets in browser storage, which is per origin, so the port should be stable. */
const DEFAULT_PORT = 8377;

const readJson = (path) => JSON.parse(readFileSync(join(CHECKOUT, path), 'utf8'));

function readArguments() {
  try {
    const options = { demo: { type: 'boolean' }, browser: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const directory = resolve(process.env.INIT_CWD ?? '.', positionals[0] ?? '.');
    // Without an argument, the checkout itself is not opened: the window is empty.
    return { ...values, directory: positionals[0] || directory !== resolve(CHECKOUT) ? directory : undefined };
  } catch (error) {
    throw new SetupError(`${error.message}\n${USAGE}`);
  }
}

function checkNode() {
  const minVersion = readJson('package.json').engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(minVersion, 'en', { numeric: true }) < 0) {
    throw new SetupError(`Longwick needs Node.js ${minVersion} or later, and this is ${process.versions.node}.`);
  }
}

function installPackages() {
  const { packages } = readJson('package-lock.json');
  const isUpToDate = Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies })
    .map((name) => `node_modules/${name}`)
    .every(
      (path) => existsSync(join(CHECKOUT, path)) && readJson(`${path}/package.json`).version === packages[path].version,
    );
  if (isUpToDate) return;
  console.log('Installing packages');
  runNpm(['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
}

function loadOrCreatePassword(profile) {
  const file = join(profile, 'password');
  if (!existsSync(file)) writeFileSync(file, randomBytes(12).toString('hex'), { mode: 0o600 });
  return readFileSync(file, 'utf8').trim();
}

function openBrowser(url) {
  const opener = findProgram(process.platform === 'darwin' ? 'open' : 'xdg-open');
  if (opener && process.stdout.isTTY) spawn(opener, [url], { stdio: 'ignore', detached: true }).unref();
}

function openDesktop(code, directory, demo) {
  if (demo) createProfile(demo.profile, { ...BASE_USER_SETTINGS, ...demo.settings });
  const demoArguments = demo ? [...getProfileArguments(demo.profile), '--disable-workspace-trust'] : [];
  runSync(
    code,
    [
      '--new-window',
      `--extensionDevelopmentPath=${resolve(CHECKOUT)}`,
      ...demoArguments,
      ...(directory ? [directory] : []),
    ],
    {
      env: demo?.env,
    },
  );
  console.log('\nVS Code is opening, with Longwick loaded in that window.');
}

async function openInBrowser(launcher, directory, demo) {
  const profile = demo?.profile ?? join(TOOLS, 'profile');
  createProfile(profile, { ...BASE_USER_SETTINGS, ...demo?.settings });
  const password = loadOrCreatePassword(profile);
  const port = demo ? 0 : await findFreePort(DEFAULT_PORT);
  const vsix = join(CHECKOUT, 'longwick.vsix');
  const server = await startCodeServer({ launcher, profile, vsix, password, port, trustAll: !!demo, env: demo?.env });
  console.log(
    `\nLongwick is running in code-server.\n  Address:  ${server.getWindowUrl(directory)}\n  Password: ${password}`,
  );
  openBrowser(server.getWindowUrl(directory));
  void server.exited.then(([code]) => process.exit(code ?? 1));
}

async function main() {
  checkNode();
  const options = readArguments();
  if (options.directory && !statSync(options.directory, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SetupError(`${options.directory} is not a folder.\n${USAGE}`);
  }
  const desktop = options.browser ? undefined : findDesktopCode();
  const editor = desktop ?? findCodeServer() ?? installCodeServer();
  if (!editor) throw new SetupError(NO_EDITOR_MESSAGE);

  installPackages();
  console.log('Building');
  runNpm(['run', desktop ? 'build' : 'package'], { stdio: 'pipe' });

  // process.exit(), unlike a signal's default action, runs the `exit` handlers that stop the server and delete the
  // demo's files.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit());
  let demo;
  if (options.demo) {
    const { tsImport } = await import('tsx/esm/api');
    demo = await (await tsImport('../test/demo/index.ts', import.meta.url)).startDemo();
    process.once('exit', demo.removeFiles);
  }
  await (desktop ? openDesktop : openInBrowser)(editor, demo?.directory ?? options.directory, demo);
  console.log(`\n${demo?.instructions ?? 'Press F1 and choose "Longwick: Open Chat".'}`);
  if (!demo && !options.directory)
    console.log('No project is open. Use File > Open Folder, or run: npm start -- FOLDER');
  if (demo || !desktop) console.log('Press Ctrl+C here to stop.');
}

try {
  await main();
} catch (error) {
  console.error(error instanceof SetupError ? error.message : error);
  process.exit(1);
}
