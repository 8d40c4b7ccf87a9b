// Runs a suite inside the extension host: in desktop VS Code where that can be had, and otherwise in code-server.
import { existsSync, realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { build } from 'vite';
import { getProfileArguments } from '../../scripts/launch/code-server.js';
import { CHECKOUT, findDesktopCode } from '../../scripts/launch/programs.js';
import { getRunDirectory } from '../support/run-directory';
import { createEditorProfile, openWorkbench, getPackagedExtension, type EditorOptions } from './workbench';

type EditorProfile = ReturnType<typeof createEditorProfile>;

/** Where the application is, from its `code` command: on Linux, Windows and macOS. */
const APPLICATIONS = ['../../code', '../../Code.exe', '../../../../MacOS/Code', '../../../../MacOS/Electron'];

/** TEST_VSCODE_VERSION ("stable", "insiders" or a number) asks for a download. */
function chooseDesktop() {
  const version = process.env.TEST_VSCODE_VERSION;
  if (version) return { version };
  const code = findDesktopCode();
  const vscodeExecutablePath = code && APPLICATIONS.map((path) => resolve(realpathSync(code), path)).find(existsSync);
  return vscodeExecutablePath ? { vscodeExecutablePath } : undefined;
}

async function bundleSuite(suite: string) {
  const name = `${basename(suite, '.ts')}.cjs`;
  await build({
    configFile: false,
    logLevel: 'error',
    ssr: { noExternal: true },
    build: {
      ssr: suite,
      outDir: getRunDirectory(),
      emptyOutDir: false,
      rolldownOptions: { external: ['vscode'], output: { format: 'cjs', entryFileNames: name } },
    },
  });
  return join(getRunDirectory(), name);
}

async function runInCodeServer(editorProfile: EditorProfile, extensionTestsPath: string) {
  const { page, url, close } = await openWorkbench(editorProfile, { trustAll: true });
  try {
    const log: string[] = [];
    let finish: (code: number) => void;
    const finished = new Promise<number>((resolve) => (finish = resolve));
    await page.exposeFunction('codeAutomationLog', (_: string, parts: unknown[]) => log.push(parts.join(' ')));
    await page.exposeFunction('codeAutomationExit', (code: number) => finish(code));
    const paths = Object.entries({ extensionDevelopmentPath: resolve(CHECKOUT), extensionTestsPath });
    const payload = paths.map(([name, path]) => [name, `vscode-remote://${new URL(url).host}${encodeURI(path)}`]);
    await page.goto(`${url}&payload=${encodeURIComponent(JSON.stringify(payload))}`);
    if (await finished) throw new Error(`The suite failed in the extension host:\n${log.join('\n')}`);
  } finally {
    await close();
  }
}

/** `suite` is a TypeScript file that exports `run()`, may import `vscode`, and throws to fail. */
export async function runInExtensionHost(suite: string, options: EditorOptions = {}) {
  getPackagedExtension();
  const extensionTestsPath = await bundleSuite(suite);
  const editorProfile = createEditorProfile(options);
  const desktop = chooseDesktop();
  if (!desktop) return runInCodeServer(editorProfile, extensionTestsPath);
  // The runner merges these into this process's environment, so variables that the profile omits must be set to
  // undefined.
  const blanked = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  await runTests({
    ...desktop,
    extensionDevelopmentPath: resolve(CHECKOUT),
    extensionTestsPath,
    extensionTestsEnv: { ...blanked, ...editorProfile.env },
    launchArgs: [editorProfile.directory, ...getProfileArguments(editorProfile.profile)],
  }).finally(editorProfile.remove);
}
