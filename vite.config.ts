import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig, type EnvironmentOptions, type Plugin } from 'vite';
import { renderExtensionPage, renderManual } from './scripts/extension-pages';
import { appendNotices, NOTICES_FILE } from './scripts/third-party-notices';

/** Lists each bundled package with its licence text. */
const license = { fileName: NOTICES_FILE };

/** Worker threads load these files, so they must not depend on the program's own entry. */
const WORKER_ENTRIES = {
  markdown: 'extension/tools/web/markdown.ts',
  'scan-worker': 'extension/workspace/checkpoints/scan-worker.ts',
};

/**
 * The cloud SDKs use every API resource of Anthropic's SDK, and a module is bundled whole into one chunk. With their own
 * copy of those modules, the chunk that every Anthropic request loads is a third of the size.
 */
const separateCloudResources: Plugin = {
  name: 'separate-cloud-resources',
  enforce: 'pre',
  async resolveId(source, importer = '') {
    if (!/@anthropic-ai\/\w+-sdk\/|\?cloud$/.test(importer)) return null;
    const resolved = await this.resolve(source, importer);
    const isCopied = resolved && /@anthropic-ai\/sdk\/(?:client\.|resources\/)/.test(resolved.id);
    return isCopied ? { ...resolved, id: `${resolved.id}?cloud` } : resolved;
  },
};

function createNodeBundle(directory: string, input: Record<string, string>): EnvironmentOptions {
  return {
    consumer: 'server',
    resolve: {
      noExternal: true,
      external: ['vscode', '@vscode/ripgrep'],
      // jsonc-parser's `main` is a UMD build whose requires a bundler cannot follow.
      mainFields: ['module', 'main'],
    },
    build: {
      outDir: `dist/${directory}`,
      target: 'node20',
      minify: true,
      sourcemap: true,
      license,
      rolldownOptions: {
        input: { ...input, ...WORKER_ENTRIES },
        external: ['vscode'],
        // The shell parser's WebAssembly glue has an `eval` that we never reach.
        checks: { eval: false },
        // `import()` becomes `require`, because code from the command line's code cache cannot call it.
        output: {
          format: 'cjs',
          dynamicImportInCjs: false,
          entryFileNames: '[name].cjs',
          chunkFileNames: '[name]-[hash].cjs',
        },
      },
    },
  };
}

const executableCli: Plugin = {
  name: 'executable-cli',
  applyToEnvironment: ({ name }) => name === 'cli',
  writeBundle: ({ dir = '' }) => chmodSync(join(dir, 'longwick.cjs'), 0o755),
};

const extensionPages: Plugin = {
  name: 'extension-pages',
  applyToEnvironment: ({ name }) => name === 'extension',
  generateBundle() {
    this.emitFile({ type: 'asset', fileName: 'extension-page.md', source: renderExtensionPage() });
    this.emitFile({ type: 'asset', fileName: 'manual.md', source: renderManual('../..') });
  },
};

export default defineConfig({
  base: './',
  publicDir: false,
  plugins: [svelte({ configFile: false }), separateCloudResources, executableCli, extensionPages, appendNotices],
  builder: {
    // The Svelte plugin adds an `ssr` environment, which has nothing to build.
    async buildApp(builder) {
      for (const name of ['cli', 'extension', 'client']) await builder.build(builder.environments[name]);
    },
  },
  environments: {
    cli: createNodeBundle('cli', { longwick: 'extension/cli/main.ts' }),
    extension: createNodeBundle('extension', { main: 'extension/editor/main.ts' }),
    client: {
      build: {
        outDir: 'dist/webview',
        modulePreload: false,
        license,
        rolldownOptions: {
          input: { chat: 'webview/chat.ts', dashboard: 'webview/dashboard/main.ts' },
          output: { entryFileNames: '[name].js', assetFileNames: '[name][extname]' },
        },
      },
    },
  },
});
