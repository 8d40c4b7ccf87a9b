// `npm run screenshots`: the README's screenshots, taken from the demo in a real editor.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { CHECKOUT } from '../../scripts/launch/programs.js';
import { startDemo } from '../demo';
import { startEditor } from './harness';

const PANEL_WIDTH = 560;
/** The panel alone is taller, so that the whole of /context fits. */
const HEIGHTS = { window: 900, panel: 1120 };

const demo = await startDemo(0);
const files = Object.fromEntries(
  readdirSync(demo.directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [relative(demo.directory, path), readFileSync(path)]),
);
const editor = await startEditor({
  files,
  env: { ANTHROPIC_API_KEY: demo.env.ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL: demo.fake.url },
  settings: {
    ...demo.settings,
    'workbench.startupEditor': 'none',
    'workbench.colorTheme': 'Default Dark Modern',
    'editor.minimap.enabled': false,
    'js/ts.tsserver.useSyntaxServer': 'always',
    'typescript.tsserver.useSyntaxServer': 'always',
  },
});
const { page, panel } = editor;
const waitForText = (text: string) => panel().getByText(text).first().waitFor();
const waitForIdle = () => panel().getByRole('button', { name: 'Stop' }).waitFor({ state: 'hidden' });
const approval = () => panel().getByRole('region', { name: 'Approval' });

async function allowApproval(shown: string) {
  await approval().getByText(shown).first().waitFor();
  await approval().getByRole('button', { name: 'Allow', exact: true }).click();
}

const setHeight = (height: number) => page.setViewportSize({ ...page.viewportSize()!, height });
const getPanelBox = async () => (await page.locator('iframe.webview.ready').boundingBox())!;

const saveScreenshot = (name: string, clip?: Awaited<ReturnType<typeof getPanelBox>>) =>
  page.screenshot({ path: join(CHECKOUT, 'media/screenshots', `${name}.png`), clip, animations: 'disabled' });

try {
  await setHeight(HEIGHTS.panel);
  await editor.openChat();
  await editor.setSideBarWidth(PANEL_WIDTH);
  await editor.send('A customer says that they were overcharged. Find out why, and fix it.');
  await allowApproval('node check.js');
  await approval().getByText('BULK_QUANTITY').first().waitFor();
  await saveScreenshot('approval', await getPanelBox());
  await allowApproval('BULK_QUANTITY');
  await allowApproval('check.log');
  await waitForText('Send any message');
  await waitForIdle();
  await setHeight(HEIGHTS.window);
  await panel().getByText('src/pricing.js:5').click();
  await page.locator('.monaco-editor .mtk1').first().waitFor();
  await page.locator('.statusbar .codicon-modifier-spin').first().waitFor({ state: 'hidden' });
  await editor.messageBox().click();
  await saveScreenshot('editor');

  await setHeight(HEIGHTS.panel);
  await editor.send('What did the check print for that order?');
  await waitForText('That is the end of the script');
  await waitForIdle();
  await editor.send('/context');
  await waitForText('Largest');
  await saveScreenshot('context', await getPanelBox());
} finally {
  await Promise.all([editor.close(), demo.fake.close()]);
  demo.removeFiles();
}
