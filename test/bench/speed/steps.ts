// Bundled first, as the product is: under tsx each `import()` takes a third of a step, which would hide any growth.
import { join } from 'node:path';
import { build } from 'vite';
import { runSync } from '../../../scripts/launch/programs.js';
import { getRunDirectory } from '../../support/run-directory';

await build({
  configFile: false,
  logLevel: 'error',
  build: {
    ssr: join(import.meta.dirname, 'support/step-growth.ts'),
    outDir: getRunDirectory(),
    emptyOutDir: false,
    rolldownOptions: { output: { codeSplitting: false } },
  },
  ssr: { noExternal: true, external: ['@vscode/ripgrep'], resolve: { mainFields: ['module', 'main'] } },
});
runSync(process.execPath, [join(getRunDirectory(), 'step-growth.js')]);
