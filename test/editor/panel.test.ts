import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { createGate } from '../support/gate';
import { type Editor, startEditor } from './harness';
import { saveLongSession } from './long-session';
import { findAxeViolations, checkEveryTheme } from './accessibility';
import { waitForExpectation, screenshotOnFailure, createUserActions } from './user';

const CART = 'export function total(prices) {\n  return prices.reduce((a, b) => a + b);\n}\n';
const REPLY = [
  '## The cause',
  '`total` in `src/cart.js:2` has **no initial value**, so an empty cart throws.',
  '```js\n// An empty cart costs nothing.\nexport function total(prices = []) {\n  return prices.reduce((a, b) => a + b, 0) ?? "free";\n}\n```',
  '- [x] Fixed\n- [ ] See [the reference](https://example.com/reduce)',
  '| Cart | Total |\n|---|--:|\n| empty | 0 |',
].join('\n\n');

let editor: Editor;
let fake: FakeProvider;
let cacheAge = 0;
const scriptErrors: string[] = [];

const panel = () => editor.panel();
const box = () => editor.messageBox();
const getButton = (name: string | RegExp) => panel().getByRole('button', { name, exact: true });
const waitForText = (text: string | RegExp) => panel().getByText(text).first().waitFor();
const waitForIdle = () => panel().locator('footer').getByText('ready').waitFor();
const readCartFile = () => readFileSync(join(editor.directory, 'src/cart.js'), 'utf8');

async function pressEnterOn(target: Locator) {
  await target.focus();
  await target.press('Enter');
}

beforeAll(async () => {
  fake = await startFakeProvider({ now: () => Date.now() + cacheAge });
  editor = await startEditor({
    files: { 'src/cart.js': CART, 'README.md': '# Shop\n' },
    env: { ANTHROPIC_API_KEY: 'test-anthropic-key-0123456789', ANTHROPIC_BASE_URL: fake.url },
    settings: { 'longwick.keepCacheWarm': false, 'longwick.keepRecentTokens': 1000 },
  });
  editor.page.on('pageerror', ({ stack = '' }) => stack.includes('dist/webview') && scriptErrors.push(stack));
  execFileSync('git', ['init', '-q', '-b', 'trunk'], { cwd: editor.directory });
  await editor.openChat();
});

beforeEach(async () => {
  await editor.send('/new');
  await waitForText('What shall we work on?');
});

screenshotOnFailure(() => editor);
afterEach(() => {
  expect(scriptErrors.splice(0)).toEqual([]);
});

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

test('a task is approved, reviewed and undone by keyboard, with no axe violation in any theme', async () => {
  expect(await findAxeViolations(panel())).toEqual([]);
  const edit = { path: 'src/cart.js', old_text: 'a + b)', new_text: 'a + b, 0)' };
  const createPlanCall = (status: string) => ({
    name: 'write_plan',
    input: { items: [{ text: 'Fix the total', status }] },
  });
  fake.queue(
    {
      thinking: 'The cart is the place to start.',
      calls: [createPlanCall('active'), { name: 'read_file', input: { path: edit.path } }],
    },
    { calls: [{ name: 'edit_file', input: edit }] },
    { calls: [{ name: 'shell', input: { command: 'rm README.md' } }] },
    { text: REPLY },
  );
  await editor.send('An empty cart crashes. Fix it.');

  await waitForText('Edit src/cart.js?');
  await waitForText('a + b, 0)');
  await checkEveryTheme(editor, 'panel-approval');
  await editor.send('yes');
  await panel().getByLabel('Queued').getByText('yes').waitFor();
  expect(readCartFile()).toBe(CART);
  await box().press('Control+Enter');

  await waitForText('Run this command?');
  await panel().getByLabel('Reason for refusing').fill('Keep the readme');
  await panel().getByLabel('Reason for refusing').press('Enter');
  await waitForText('1 file changed');
  expect(fake.requests.at(-1)!.text).toContain('Keep the readme');
  expect(existsSync(join(editor.directory, 'README.md'))).toBe(true);
  await panel().locator('.hljs-keyword').first().waitFor();
  await waitForText(/Next message ~\$.* cache warm \d/);

  await pressEnterOn(getButton(/Read cart\.js, edited cart\.js/));
  await pressEnterOn(getButton('Edited src/cart.js'));
  await panel().getByLabel('Changes').waitFor();
  await checkEveryTheme(editor, 'panel');

  await pressEnterOn(panel().getByRole('link', { name: 'src/cart.js:2' }));
  await editor.page.getByText('Ln 2, Col').waitFor();
  await pressEnterOn(getButton('Review src/cart.js, edited'));
  await editor.page.locator('.monaco-diff-editor').waitFor();
  await pressEnterOn(getButton('Undo all'));
  await waitForText('Undone');
  expect(readCartFile()).toBe(CART);
});

test('what a model or a tool writes stays text, and secrets are masked', async () => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const image = `${fake.url}/pixel.png`;
  fake.queue({ text: `<img src="${image}"> <b>bold</b> ![a](${image}) [run](javascript:alert(1)) ${token} end` });
  await editor.send('<i>Hello</i>');
  await waitForText('[hidden] end');
  await waitForText('<b>bold</b>');
  await waitForText('<i>Hello</i>');
  const conversation = panel().getByLabel('Conversation');
  expect(await conversation.locator('img, b, i, a:not([href="#"])').count()).toBe(0);
  expect(await conversation.getByRole('link').allTextContents()).toEqual(['Image: a']);

  fake.queue({ text: `${'>'.repeat(5000)} deep` });
  await editor.send('Quote it');
  await waitForText('deep');
});

test('the message box completes, recalls history, respects IME composition, and keeps its draft', async () => {
  await box().pressSequentially('/stat');
  await panel().getByRole('option', { name: '/status' }).waitFor();
  expect(await findAxeViolations(panel())).toEqual([]);
  await box().fill('Look at @car');
  await panel().getByRole('option', { name: 'cart.js' }).waitFor();
  await box().press('Enter');
  await waitForExpectation(() => box().inputValue()).toBe('Look at @src/cart.js ');

  await box().dispatchEvent('keydown', { key: 'Enter', isComposing: true });
  expect(await box().inputValue()).toBe('Look at @src/cart.js ');
  await box().press('Enter');
  await waitForText('Done.');
  expect(fake.requests.at(-1)!.text).toContain('prices.reduce');
  await box().press('ArrowUp');
  await waitForExpectation(() => box().inputValue()).toBe('Look at @src/cart.js ');

  await editor.send('/autocompact sideways');
  await panel().getByRole('alert').waitFor();
  await waitForExpectation(() => box().inputValue()).toBe('/autocompact sideways');
  await editor.reload();
  await waitForExpectation(() => box().inputValue()).toBe('/autocompact sideways');
});

test('a pasted or dropped image is scaled down, and survives a reload with the draft', async () => {
  for (const eventType of ['paste', 'drop']) {
    await box().evaluate(async (element, type) => {
      const canvas = new OffscreenCanvas(4000, 1000);
      canvas.getContext('2d')!.fillRect(0, 0, 50, 50);
      const data = new DataTransfer();
      data.items.add(new File([await canvas.convertToBlob()], `${type}.png`, { type: 'image/png' }));
      const init = { clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true };
      element.dispatchEvent(type === 'paste' ? new ClipboardEvent(type, init) : new DragEvent(type, init));
    }, eventType);
    await getButton(`Remove ${eventType}.png`).waitFor();
  }
  await box().fill('What is this?');
  await editor.screenshot('panel-images');
  await editor.reload();
  await getButton('Remove drop.png').waitFor();
  await getButton('Remove paste.png').click();
  await box().press('Enter');
  await waitForText('Done.');
  const blocks = fake.requests.at(-1)!.body.messages.flatMap((message: { content: unknown }) => message.content);
  const png = Buffer.from(blocks.find(({ type }: { type: string }) => type === 'image').source.data, 'base64');
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([1568, 392]);
});

test('a code block is copied, and inserted at the cursor', async () => {
  fake.queue({ text: '```md\nA line for the readme\n```' });
  await editor.send('Write a line');
  await panel().getByLabel('Code', { exact: true }).hover();
  await getButton('Copy code').click();
  await waitForExpectation(() => editor.page.evaluate(() => navigator.clipboard.readText())).toBe(
    'A line for the readme',
  );
  await createUserActions(editor, fake).openFile('README.md');
  await getButton('Insert at cursor').click();
  await editor.page.locator('.editor-instance').getByText('A line for the readme').waitFor();
  await editor.screenshot('panel-code');
  await editor.runCommand('File: Revert File');
});

test('a retry shows its wait, Esc stops it and returns the queue, and an error offers its remedy', async () => {
  fake.queue({ error: { status: 429, headers: { 'retry-after': '50' } } });
  await editor.send('First');
  await waitForText(/Trying again in \d+ s/);
  await editor.send('And then this');
  await panel().getByLabel('Queued').getByText('And then this').waitFor();
  await box().press('Escape');
  await waitForExpectation(() => box().inputValue()).toBe('And then this');

  fake.queue({ error: { status: 401 } }, { text: 'Half a', stop: 'length' });
  await box().press('Enter');
  await getButton('Enter a key').waitFor();
  await checkEveryTheme(editor, 'panel-error');
  await getButton('Try again').click();
  await waitForText(/cut off/);
});

test('a summary can be edited and undone, and reports are rendered', async () => {
  for (const part of [1, 2, 3]) {
    fake.queue({ text: `Part ${part}. ${'Many words go here. '.repeat(300)}` });
    await editor.send(`Write part ${part}`);
    await waitForText(`Part ${part}.`);
    await waitForIdle();
  }
  fake.queue({ text: 'Three parts were written.' });
  await editor.send('/compact');
  await waitForText(/Summarised as you asked: .* → .* tokens/);
  await getButton('Edit').click();
  await panel().getByLabel('New text').fill('Only part two matters.');
  await getButton('Save').click();
  await panel().getByLabel('Summary').getByText('Only part two matters.').waitFor();

  for (const command of ['context', 'status', 'cost', 'tree', 'help']) {
    await editor.send(`/${command}`);
    await getButton('Close the report').waitFor();
    if (command === 'context') await waitForText(/^The [\d.]+k in use$/);
    if (command === 'context' || command === 'tree') await checkEveryTheme(editor, `panel-${command}`);
    else expect.soft(await findAxeViolations(panel()), command).toEqual([]);
    await getButton('Close the report').click();
    await getButton('Close the report').waitFor({ state: 'detached' });
  }
  await getButton('Undo').click();
  await waitForText(/tokens\. Undone\./);
});

test('the transcript follows a stream until the user scrolls up', async () => {
  const generateParagraphs = (name: string) =>
    Array.from({ length: 60 }, (_, index) => `${name} ${index}.`).join('\n\n');
  const conversation = panel().getByLabel('Conversation');
  const getDistanceFromEnd = () =>
    conversation.evaluate((list) => list.scrollHeight - list.scrollTop - list.clientHeight);
  const held = createGate();
  const calls = [{ name: 'list_files', input: {} }];
  fake.queue({ text: generateParagraphs('Early'), wait: held.wait, calls }, { text: generateParagraphs('Late') });
  await editor.send('Write at length');
  await waitForText('Early 59.');
  await waitForExpectation(getDistanceFromEnd).toBeLessThan(2);

  const pointerWhileScrolling = await conversation.evaluate(async (list) => {
    list.scrollTop -= 1;
    await new Promise((drawn) => list.addEventListener('scroll', () => requestAnimationFrame(drawn)));
    return getComputedStyle(list.querySelector('.row')!).pointerEvents;
  });
  expect(pointerWhileScrolling).toBe('auto');

  await conversation.hover();
  await editor.page.mouse.wheel(0, -200);
  await waitForExpectation(getDistanceFromEnd).toBeGreaterThan(100);
  held.open();
  await waitForIdle();
  await waitForExpectation(getDistanceFromEnd).toBeGreaterThan(1000);
  await getButton('Scroll to the end').click();
  await waitForExpectation(getDistanceFromEnd).toBeLessThan(2);
});

test('a narrowing footer drops the key hint, and keeps the cache notice', async () => {
  fake.queue({ text: 'One.' }, { text: 'Two.' });
  await editor.send('Many words go here. '.repeat(400));
  await waitForText('One.');
  await waitForIdle();
  cacheAge += 2 * 3600_000;
  await editor.send('Again');
  const footer = panel().locator('footer');
  await footer.getByText(/cache miss 0\//).waitFor();
  const getVisiblePartsAtWidth = (width: number) =>
    footer.evaluate((element, pixels) => {
      element.style.width = `${pixels}px`;
      const { bottom } = element.querySelector('.facts')!.getBoundingClientRect();
      const notice = element.querySelector('button[aria-expanded]')!.getBoundingClientRect();
      const shown = [
        ...(notice.height > 0 && notice.bottom <= element.getBoundingClientRect().bottom ? ['.notice'] : []),
        ...(element.querySelector('.hint')!.getBoundingClientRect().top < bottom ? ['.hint'] : []),
      ];
      element.style.width = '';
      return shown;
    }, width);
  expect(await getVisiblePartsAtWidth(500)).toEqual(['.notice', '.hint']);
  expect(await getVisiblePartsAtWidth(150)).toEqual(['.notice']);
  await editor.screenshot('panel-notice');
});

test('10,000 messages keep a bounded DOM, can be searched, and are restored after a reload mid-stream', async () => {
  await editor.send(`/resume ${saveLongSession(editor, 10_000)}`);
  await waitForText('Answer 4999.');
  const countElements = () => panel().locator('*').count();
  expect(await countElements()).toBeLessThan(1500);

  await box().press('Control+f');
  await panel().getByLabel('Find in the conversation').fill('question 1234?');
  await waitForText('1 of 1');
  await waitForExpectation(() => panel().getByText('Question 1234?').isVisible()).toBe(true);
  await editor.screenshot('panel-find');
  expect(await countElements()).toBeLessThan(1500);
  await panel().getByLabel('Find in the conversation').press('Escape');

  await editor.send('/tree');
  await panel().getByLabel('Report', { exact: true }).getByText('Question 4999?').waitFor();
  await waitForExpectation(() =>
    panel()
      .getByLabel('Report', { exact: true })
      .evaluate((list) => list.scrollTop),
  ).toBeGreaterThan(0);
  await editor.screenshot('panel-long-report');
  expect(await countElements()).toBeLessThan(1500);
  expect(await findAxeViolations(panel())).toEqual([]);

  const held = createGate();
  fake.queue({ text: 'The stream has begun. ', wait: held.wait });
  await editor.send('Go on');
  await waitForText('The stream has begun.');
  await panel()
    .locator('html')
    .evaluate((page) => page.classList.add('first-load'));
  await editor.runCommand('Developer: Reload Webviews');
  await panel().locator('html:not(.first-load)').waitFor();
  await waitForText('The stream has begun.');
  await getButton('Stop').waitFor();

  // A new tab starts with no state, like a view that was disposed.
  await editor.runCommand('Longwick: Open Chat in an Editor Tab');
  await editor.tab().getByText('The stream has begun.').waitFor();
  held.open();
  await waitForIdle();
  await editor.screenshot('panel-tab');
  expect(await editor.tab().getByText('The stream has begun.').count()).toBe(1);
});
