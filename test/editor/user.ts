// Common user actions. Each resolves when the editor shows its result.
import { afterEach, expect } from 'vitest';
import type { FakeProvider } from '../fake-provider';
import type { Editor } from './harness';
import { TIMEOUT_MS } from './workbench';

export const waitForExpectation = <Value>(read: () => Value) => expect.poll(read, { timeout: TIMEOUT_MS });

/** Saves a screenshot for each failing test in the file. */
export function screenshotOnFailure(editor: () => Editor) {
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail')
      await editor().screenshot(`failed-${task.name.replace(/\W+/g, '-').slice(0, 60)}`);
  });
}

export function createUserActions(editor: Editor, fake: FakeProvider) {
  const { page } = editor;
  const input = page.locator('.quick-input-box input');
  const choices = page.locator('.quick-input-list .monaco-list-row');
  const waitForText = (text: string | RegExp) => editor.panel().getByText(text).last().waitFor();
  const clickButton = (name: string) => editor.panel().getByRole('button', { name, exact: true }).last().click();
  const selectQuickPickItem = (text: string) => choices.filter({ hasText: text }).first().click();
  const waitForIdle = () => editor.panel().locator('footer').getByText('Enter sends').waitFor({ state: 'attached' });
  let replyCount = 0;

  /**
   * Queues `calls` and a final reply. The returned function waits for that reply and returns the last request's text.
   */
  function queueTurn(...calls: { name: string; input: object }[]) {
    const text = `Reply ${++replyCount}.`;
    fake.queue(...calls.map((call) => ({ calls: [call] })), { text });
    return async () => {
      await waitForText(text);
      await waitForIdle();
      return fake.requests.findLast(({ prewarm }) => !prewarm)!.text;
    };
  }

  return {
    waitForText,
    clickButton,
    selectQuickPickItem,
    waitForIdle,
    queueTurn,
    findNotification: (text: string) => page.locator('.notification-toast').filter({ hasText: text }),
    async runTurn(prompt: string, ...calls: { name: string; input: object }[]) {
      const finished = queueTurn(...calls);
      await editor.send(prompt);
      return finished();
    },
    /** Answers the input box with that title. */
    async submitInputBox(title: string, text: string) {
      await page.locator('.quick-input-title').filter({ hasText: title }).waitFor();
      await input.fill(text);
      await input.press('Enter');
    },
    async startNewSession() {
      await editor.send('/new');
      await editor.panel().getByRole('region', { name: 'Welcome' }).waitFor();
    },
    async openFile(file: string) {
      await editor.runCommand('Go to File...');
      await input.fill(file);
      await selectQuickPickItem(file);
      await page.locator(`.monaco-editor.focused[data-uri$="${file}"]`).waitFor();
    },
    /** The palette's entries that match. */
    async searchPalette(text: string) {
      await page.keyboard.press('F1');
      await input.fill(`>${text}`);
      await choices
        .filter({ hasText: new RegExp(`${text}|No matching`) })
        .first()
        .waitFor();
      const titles = await choices.locator('.label-name').allInnerTexts();
      await page.keyboard.press('Escape');
      return titles.filter(Boolean);
    },
  };
}
