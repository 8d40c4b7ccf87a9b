// Writes the manifest's contributions and the reference pages. With --check, only reports the outdated files.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { buildManifestFields } from './contributions';
import { renderCommandsPage, renderSettingsPage } from './reference';

const manifest = JSON.parse(readFileSync('package.json', 'utf8')) as object;
const files = {
  'package.json': JSON.stringify({ ...manifest, ...buildManifestFields() }, null, 2),
  'docs/settings.md': renderSettingsPage(),
  'docs/commands.md': renderCommandsPage(),
};

for (const [filepath, text] of Object.entries(files)) {
  const formatted = await format(text, { ...(await resolveConfig(filepath)), filepath });
  if (!process.argv.includes('--check')) {
    writeFileSync(filepath, formatted);
  } else if (!existsSync(filepath) || readFileSync(filepath, 'utf8') !== formatted) {
    console.error(`${filepath} is out of date. Run: npm run generate`);
    process.exitCode = 1;
  }
}
