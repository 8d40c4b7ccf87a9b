// Shared set-up of the editor tests: the packaged extension, a clean profile and a browser.
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import {
  createProfile,
  findCodeServer,
  BASE_USER_SETTINGS,
  startCodeServer,
} from '../../scripts/launch/code-server.js';
import { findProgram, runNpm } from '../../scripts/launch/programs.js';
import { omitPersonalVariables } from '../support/environment';
import { getRunDirectory } from '../support/run-directory';

export interface EditorOptions {
  /** The workspace's files, by relative path. */
  files?: Record<string, string | Buffer>;
  /** User settings by their full names, such as `longwick.model`. */
  settings?: Record<string, unknown>;
  env?: NodeJS.ProcessEnv;
  /** Enables workspace trust, so the workspace starts untrusted. */
  trust?: boolean;
  /** Directories of unpacked extensions to install beside Longwick. */
  extensions?: string[];
}

/** Sized for a loaded machine; only a failing test waits this long. */
export const TIMEOUT_MS = 60_000;
const TEST_SETTINGS = {
  'chat.disableAIFeatures': true,
  // Opening a script would otherwise make the editor download type definitions.
  'js/ts.tsserver.automaticTypeAcquisition.enabled': false,
  'typescript.disableAutomaticTypeAcquisition': true,
};
const CHROMIUM_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Builds and packages the extension once per run, and returns the .vsix path. */
export function getPackagedExtension() {
  const vsix = join(getRunDirectory(), 'longwick.vsix');
  // Vitest sets NODE_ENV to "test", which would give a development build.
  const env = { ...process.env, NODE_ENV: 'production' };
  if (!existsSync(vsix)) runNpm(['run', 'package', '--', '-o', vsix], { env, stdio: 'pipe' });
  return vsix;
}

/** A workspace, a home and an editor profile, outside the checkout. */
export function createEditorProfile({ files = {}, settings, env, extensions = [] }: EditorOptions) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'longwick-editor-')));
  const [directory, home, profile] = ['project', 'home', 'profile'].map((name) => join(root, name));
  for (const each of [directory, home]) mkdirSync(each);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  createProfile(profile, { ...BASE_USER_SETTINGS, ...TEST_SETTINGS, ...settings });
  for (const source of extensions) cpSync(source, join(profile, 'extensions', basename(source)), { recursive: true });
  return {
    directory,
    home,
    profile,
    env: { ...omitPersonalVariables(process.env), HOME: home, USERPROFILE: home, EXTENSIONS_GALLERY: '{}', ...env },
    remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}

function findChromium() {
  const found = ['chromium', 'chromium-browser', 'google-chrome'].map((name) => findProgram(name)).find(Boolean);
  const path = process.env.CHROMIUM ?? found;
  if (!path) throw new Error('The editor tests need Chromium: put it on PATH, or its path in CHROMIUM.');
  return path;
}

/** Starts code-server and a browser with a blank page. `close` also deletes the profile. */
export async function openWorkbench(
  editorProfile: ReturnType<typeof createEditorProfile>,
  options: { vsix?: string; trustAll: boolean },
) {
  const disposers: (() => unknown)[] = [editorProfile.remove];
  const close = async () => {
    while (disposers.length) await disposers.pop()!();
  };
  try {
    const launcher = findCodeServer();
    if (!launcher) throw new Error('The editor tests need code-server: `npm start -- --browser` installs it.');
    const server = await startCodeServer({
      launcher,
      profile: editorProfile.profile,
      env: editorProfile.env,
      ...options,
    });
    disposers.push(server.stop);
    const browser = await chromium.launch({ executablePath: findChromium(), args: CHROMIUM_FLAGS });
    disposers.push(() => browser.close());
    const context = await browser.newContext({
      viewport: { width: 1400, height: 900 },
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    context.setDefaultTimeout(TIMEOUT_MS);
    return { page: await context.newPage(), url: server.getWindowUrl(editorProfile.directory), close };
  } catch (error) {
    await close();
    throw error;
  }
}
