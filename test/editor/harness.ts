// The packaged extension, installed in a clean code-server and driven through Chromium.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { CHECKOUT } from '../../scripts/launch/programs.js';
import { createEditorProfile, openWorkbench, getPackagedExtension, TIMEOUT_MS, type EditorOptions } from './workbench';

const WEBVIEW = 'iframe.webview.ready[src*="extensionId=longwick.longwick"]';
const SIDE_VIEW = '[src*="purpose=webviewView"]';
const PALETTE_ATTEMPT_TIMEOUT_MS = 5_000;

export type Editor = Awaited<ReturnType<typeof startEditor>>;

/** What a user can do on a page that shows the workbench. */
function createControls(page: Page) {
  const frame = (selector: string) => page.locator(selector).last().contentFrame().frameLocator('#active-frame');
  /** The chat view in the side bar. */
  const panel = () => frame(WEBVIEW + SIDE_VIEW);
  const statusBarItem = () => page.locator('[id="longwick.longwick.context"]');
  const messageBox = () => panel().getByLabel('Message', { exact: true });

  /** Retries if the palette closes, which happens when a loading view takes the focus. */
  async function runCommand(title: string) {
    const deadline = Date.now() + TIMEOUT_MS;
    const timeout = PALETTE_ATTEMPT_TIMEOUT_MS;
    const rows = page.locator('.quick-input-list .monaco-list-row');
    for (;;) {
      try {
        await page.keyboard.press('F1');
        await page.locator('.quick-input-box input').fill(`>${title}`, { timeout });
        const exact = rows.filter({ has: page.getByText(title, { exact: true }) });
        const partial = rows.filter({ hasText: title });
        await partial.first().waitFor({ timeout });
        return await ((await exact.count()) ? exact : partial).first().click({ timeout });
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
    }
  }

  async function openChat() {
    if (!(await page.locator(WEBVIEW + SIDE_VIEW).isVisible())) await runCommand('Longwick: Open Chat');
    await messageBox().waitFor();
  }

  return {
    panel,
    /** The latest Longwick page in an editor tab: the dashboard, or the chat. */
    tab: () => frame(`${WEBVIEW}:not(${SIDE_VIEW})`),
    statusBarItem,
    messageBox,
    runCommand,
    openChat,
    /** Types into the message box and presses Enter, opening the chat first if need be. */
    async send(text: string) {
      await openChat();
      await messageBox().fill(text);
      await messageBox().press('Enter');
    },
    async reload() {
      await Promise.all([page.waitForEvent('load'), runCommand('Developer: Reload Window')]);
      await statusBarItem().waitFor();
    },
    async setSideBarWidth(pixels: number) {
      const { x, y, width } = (await page.locator('.part.sidebar').boundingBox())!;
      await page.mouse.move(x + width, y + 200);
      await page.mouse.down();
      await page.mouse.move(x + pixels, y + 200, { steps: 4 });
      await page.mouse.up();
    },
    /** Saves a screenshot of the window as test-results/NAME.png. */
    async screenshot(name: string) {
      mkdirSync(join(CHECKOUT, 'test-results'), { recursive: true });
      await page.screenshot({ path: join(CHECKOUT, 'test-results', `${name}.png`) });
    },
  };
}

/** Resolves once the extension is active. */
export async function startEditor(options: EditorOptions = {}) {
  const vsix = getPackagedExtension();
  const editorProfile = createEditorProfile(options);
  const { page, url, close } = await openWorkbench(editorProfile, { vsix, trustAll: !options.trust });
  const editor = {
    page,
    directory: editorProfile.directory,
    home: editorProfile.home,
    close,
    ...createControls(page),
    /** Another window on the same folder, with an extension host of its own. */
    async openWindow() {
      const other = await page.context().newPage();
      await other.goto(url);
      await createControls(other).statusBarItem().waitFor();
      return { page: other, ...createControls(other) };
    },
  };
  try {
    await page.goto(url);
    await editor.statusBarItem().waitFor();
    return editor;
  } catch (error) {
    await editor.screenshot('failed-start').finally(close);
    throw error;
  }
}
