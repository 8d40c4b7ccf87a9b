import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runInExtensionHost } from './extension-host';

const getSuitePath = (name) => fileURLToPath(new URL(`${name}.suite.ts`, import.meta.url));

test('the extension activates and registers every command and setting in its manifest', async () => {
  const files = { '.vscode/settings.json': JSON.stringify({ 'longwick.allowCommands': ['rm'] }) };
  await expect(runInExtensionHost(getSuitePath('activation'), { files })).resolves.toBeUndefined();
});

test('a suite that fails is reported', async () => {
  await expect(runInExtensionHost(getSuitePath('failing'))).rejects.toThrow(/This suite always fails|Test run failed/);
});
