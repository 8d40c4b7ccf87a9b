// Theme switching and axe checks for webviews.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { AxeResults } from 'axe-core';
import type { FrameLocator } from 'playwright-core';
import { expect } from 'vitest';
import type { Editor } from './harness';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const THEMES = { light: 'Light 2026', 'high-contrast': 'Dark High Contrast', dark: 'Dark 2026' };

export async function findAxeViolations(view: FrameLocator) {
  const frame = (await (await view.locator('html').elementHandle())!.ownerFrame())!;
  await frame.evaluate(AXE);
  const { violations } = await frame.evaluate<AxeResults>('axe.run({ iframes: false })');
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}

/** Runs axe on `view` and saves a screenshot in each theme kind. Leaves the dark theme active. */
export async function checkEveryTheme(editor: Editor, name: string, view = editor.panel()) {
  const { page } = editor;
  for (const [kind, theme] of Object.entries(THEMES)) {
    await editor.runCommand('Preferences: Color Theme');
    await page.getByPlaceholder('Select Color Theme').fill(theme);
    await page.locator('.quick-input-list .monaco-list-row').filter({ hasText: theme }).first().click();
    await view.locator(`body.vscode-${kind}`).waitFor();
    await editor.screenshot(`${name}-${kind}`);
    expect.soft(await findAxeViolations(view), `${name}, ${kind}`).toEqual([]);
  }
}
