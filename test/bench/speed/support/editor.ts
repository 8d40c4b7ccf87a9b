import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { type Editor, startEditor } from '../../../editor/harness';
import { type EditorOptions, TIMEOUT_MS } from '../../../editor/workbench';
import { measureMs } from './figures';

/** The packaged extension in code-server. It shares the sessions that this process saves, and its model server. */
export async function withEditor(use: (editor: Editor) => Promise<void>, settings?: EditorOptions['settings']) {
  const env = {
    ANTHROPIC_BASE_URL: process.env.ANTHROPIC_BASE_URL,
    XDG_STATE_HOME: join(homedir(), '.local/state'),
    ANTHROPIC_API_KEY: 'test-anthropic-key-0123456789',
  };
  const editor = await startEditor({ env, settings });
  await use(editor).finally(editor.close);
}

/** Returns the panel's page, with the `__name` helper defined that tsx inserts into functions passed to `evaluate`. */
export async function getPanelPage(editor: Editor) {
  await editor.openChat();
  const page = editor.panel().locator('html');
  await page.evaluate('globalThis.__name = (value) => value');
  return page;
}

/** Text of the panel, or one of its elements. */
type ExpectedContent = string | { selector: string };

/** From the event that `act` causes to the frame that shows `expected`, on the panel's own clock. */
export async function timeUntilShown(
  editor: Editor,
  cause: string,
  expected: ExpectedContent,
  act: () => Promise<void>,
) {
  const page = await getPanelPage(editor);
  const watch = await page.evaluateHandle(
    (root, [cause, expected, timeoutMs]) => ({
      time: new Promise<number>((resolve, reject) => {
        setTimeout(() => reject(new Error(`Timed out waiting for ${JSON.stringify(expected)}.`)), timeoutMs);
        const start = ({ timeStamp }: Event) => {
          new MutationObserver((_, observer) => {
            if (
              !(typeof expected === 'string'
                ? root.textContent.includes(expected)
                : root.querySelector(expected.selector))
            )
              return;
            observer.disconnect();
            requestAnimationFrame(() => resolve(performance.now() - timeStamp));
          }).observe(root, { subtree: true, childList: true, characterData: true });
        };
        root.addEventListener(cause, start, { once: true, capture: true });
      }),
    }),
    [cause, expected, TIMEOUT_MS] as const,
  );
  await act();
  return watch.evaluate(({ time }) => time);
}

export function timeTyping(editor: Editor, text: string, expected: string) {
  return timeUntilShown(editor, 'input', expected, () => editor.messageBox().fill(text));
}

export async function timeSending(editor: Editor, line: string, expected: string) {
  await editor.openChat();
  // The trailing space closes the completion list, which would otherwise consume the Enter key.
  await editor.messageBox().fill(`${line} `);
  return timeUntilShown(editor, 'keydown', expected, () => editor.messageBox().press('Enter'));
}

export async function timeClicking(editor: Editor, button: Locator, expected: ExpectedContent) {
  await button.hover();
  return timeUntilShown(editor, 'click', expected, () => button.click());
}

/** From the start of `act` until the workbench element `selector` contains `expected`, on this process's clock. */
export function timeWorkbench({ page }: Editor, act: () => Promise<unknown>, selector: string, expected: string) {
  const elements = `[...document.querySelectorAll(${JSON.stringify(selector)})]`;
  return measureMs(async () => {
    await act();
    await page.waitForFunction(
      `${elements}.some((element) => element.textContent.replace(/\\s/g, ' ').includes(${JSON.stringify(expected)}))`,
    );
  });
}

export async function clearPanel(editor: Editor) {
  await editor.send('/new');
  await editor.panel().getByLabel('Welcome').waitFor();
}
