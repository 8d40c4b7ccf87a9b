// One window, from the first run on. Later tests rely on the key that the first run stores.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { type FakeProvider, startFakeProvider } from '../fake-provider';
import { type Editor, startEditor } from './harness';
import { waitForExpectation, screenshotOnFailure, createUserActions } from './user';

const KEY = 'sk-ant-first-run-0123456789';
const ICON = readFileSync(join(import.meta.dirname, '../../media/icon.png'));

let fake: FakeProvider;
let editor: Editor;
let user: ReturnType<typeof createUserActions>;
const policyViolations: string[] = [];

const readWorkspaceFile = (path: string) => readFileSync(join(editor.directory, path), 'utf8');
const createEditCall = (path: string, old_text: string, new_text: string) => ({
  name: 'edit_file',
  input: { path, old_text, new_text },
});
const createReadCall = (path: string) => ({ name: 'read_file', input: { path } });
const getEditorText = () => editor.page.locator('.editor-instance .view-lines').last().innerText();

beforeAll(async () => {
  fake = await startFakeProvider({ apiKey: KEY });
  editor = await startEditor({
    env: { ANTHROPIC_BASE_URL: fake.url },
    settings: {
      'longwick.approvals': 'acceptEdits',
      'longwick.keepCacheWarm': false,
      'files.autoSave': 'off',
    },
    extensions: [join(import.meta.dirname, 'companion')],
    files: {
      'draft.txt': 'alpha\nbeta\n',
      'poem.txt': 'first-verse\nsecond-verse\nthird-verse\n',
      'docs/release notes.md': 'The wick is longer.\n',
      'soup.recipe': 'BURNT onions\nwater\n',
      'tsconfig.json': '{}',
      'count.ts': "export const old: number = 'stale';\nexport const count: number = 1;\n",
      'huge.log': 'a line of a log\n'.repeat(20_000),
      'program.bin': Buffer.from([1, 0, 2, 0]),
      'icon.png': ICON,
    },
  });
  user = createUserActions(editor, fake);
  editor.page.on('console', (message) => {
    if (/Content Security Policy/i.test(message.text())) policyViolations.push(message.text());
  });
});

screenshotOnFailure(() => editor);

afterAll(async () => {
  await editor?.close();
  await fake?.close();
});

describe('the first run', () => {
  it('shows the status bar item before any chat, and a click on it opens the panel', async () => {
    expect(await editor.statusBarItem().innerText()).toMatch(/^\s*0\/102k · no model/);
    await editor.statusBarItem().click();
    await user.waitForText('Welcome to Longwick');
  });

  it('lists the commands in the palette, but no quota', async () => {
    expect(await user.searchPalette('Longwick: Open Chat')).toContain('Longwick: Open Chat');
    expect(await user.searchPalette('compact')).toEqual(
      expect.arrayContaining(['Longwick: Compact Conversation (/compact)', 'Longwick: Auto-Compact (/autocompact)']),
    );
    const reports = await user.searchPalette('Longwick: Show');
    expect(reports).toContain('Longwick: Show Cost (/cost)');
    expect(reports.join()).not.toContain('/usage');
  });

  it('accepts a first key, gets a reply, and shows its cost in the status bar', async () => {
    await editor.panel().getByText('Enter an API key').click();
    await user.selectQuickPickItem('Anthropic');
    await user.submitInputBox('API key', ` ${KEY} `);
    await user.waitForText('What shall we work on?');
    await user.runTurn('Hello');
    await waitForExpectation(() => editor.statusBarItem().innerText()).toMatch(/\d+(\.\d)?k\/1m · ~\$0\.\d{4}/);
    expect(await user.searchPalette('Longwick: Show')).toContain('Longwick: Show Provider Limits (/usage)');
  });

  it('loads the icon font and the highlighter under the content security policy', async () => {
    fake.queue({ text: '```js\nconst wick = 1;\n```' });
    await editor.send('Show some code');
    await editor.panel().locator('.hljs-keyword').waitFor();
    const fonts = await editor
      .messageBox()
      .evaluate(() => [...document.fonts].map((font) => `${font.family} ${font.status}`));
    expect(fonts).toContain('codicon loaded');
    expect(policyViolations).toEqual([]);
  });
});

describe('in a session', () => {
  beforeEach(() => user.startNewSession());

  it('puts the cursor in the message box with the shortcut', async () => {
    await user.openFile('poem.txt');
    await editor.page.keyboard.press('Control+Alt+K');
    await waitForExpectation(() =>
      editor.messageBox().evaluate((box) => document.hasFocus() && box.matches(':focus')),
    ).toBe(true);
  });

  it('reads and edits unsaved text, leaves it unsaved, and lets the user undo the edit', async () => {
    await user.openFile('draft.txt');
    await editor.page.keyboard.type('typed-');
    await editor.page.locator('.tab.dirty').waitFor();
    expect(
      await user.runTurn('Change it', createReadCall('draft.txt'), createEditCall('draft.txt', 'beta', 'gamma')),
    ).toContain('typed-alpha');
    await waitForExpectation(getEditorText).toMatch(/typed-alpha\s+gamma/);
    expect(readWorkspaceFile('draft.txt')).toBe('alpha\nbeta\n');

    await user.openFile('draft.txt');
    await editor.page.keyboard.press('Control+Z');
    await waitForExpectation(getEditorText).toMatch(/typed-alpha\s+beta/);
    await editor.runCommand('File: Revert File');
  });

  it('tells the model of the errors that its edit caused, in a file that was not open', async () => {
    const sent = await user.runTurn(
      'Cook',
      createReadCall('soup.recipe'),
      createEditCall('soup.recipe', 'water', 'BURNT toast'),
    );
    expect(sent).toContain('2:1 Inedible: BURNT toast');
    expect(sent).not.toContain('Inedible: BURNT onions');
    expect(await user.runTurn('And @problems?')).toContain('error soup.recipe:1:1 Inedible: BURNT onions');
  });

  it("waits for the TypeScript server to start, so that the first edit's errors are reported", async () => {
    const sent = await user.runTurn(
      'Break it',
      createReadCall('count.ts'),
      createEditCall('count.ts', '= 1', '= true'),
    );
    expect(sent).toContain("2:14 Type 'boolean' is not assignable to type 'number'");
    expect(sent).not.toContain("Type 'string' is not assignable");
  });

  it('reports each error in a rapid series of TypeScript edits, and none after a clean edit', async () => {
    const edits = [
      ['= true', '= 2'],
      ['= 2', '= missing'],
      ['= missing', '= 3'],
      ['= 3', '= (4'],
      ['= (4', '= 5'],
    ];
    const sent = await user.runTurn('Go on', ...edits.map(([from, to]) => createEditCall('count.ts', from, to)));
    const reported = sent.slice(sent.lastIndexOf('Go on')).match(/Cannot find name 'missing'|'\)' expected|new error/g);
    expect(reported).toEqual(['new error', "Cannot find name 'missing'", 'new error', "')' expected"]);
  });

  it("sends the cursor position, but not the file's content", async () => {
    await user.openFile('poem.txt');
    for (const key of ['Control+Home', 'ArrowDown']) await editor.page.keyboard.press(key);
    const sent = await user.runTurn('What is this line?');
    expect(sent).toContain('Cursor at poem.txt:2');
    expect(sent).not.toContain('second-verse');
    await user.waitForText('Cursor at poem.txt:2');
  });

  it('completes and attaches a path with spaces, a folder and a range of lines', async () => {
    await editor.messageBox().pressSequentially('Read @relnot');
    await editor
      .panel()
      .getByRole('option', { name: /release notes\.md/ })
      .click();
    const completed = await editor.messageBox().inputValue();
    expect(completed).toBe('Read @"docs/release notes.md" ');
    const sent = await user.runTurn(`${completed}and @poem.txt:2, in @docs/. Keep @Override.`);
    expect(sent).toContain('The wick is longer.');
    expect(sent).toContain('second-verse');
    expect(sent).not.toMatch(/first-verse|third-verse/);
  });

  it('refuses a huge file, a binary one and a link out of the workspace, and keeps the message', async () => {
    writeFileSync(join(editor.home, 'diary.txt'), 'private');
    symlinkSync(join(editor.home, 'diary.txt'), join(editor.directory, 'link.txt'));
    const before = fake.requests.length;
    const refusals = {
      'huge.log': /320,000 characters/,
      'program.bin': /is binary/,
      'link.txt': /outside the workspace/,
    };
    for (const [file, message] of Object.entries(refusals)) {
      await editor.send(`Look at @${file}`);
      await user.waitForText(message);
      await waitForExpectation(() => editor.messageBox().inputValue()).toContain(`Look at @${file}`);
    }
    expect(fake.requests).toHaveLength(before);
  });

  it('adds the selection', async () => {
    await user.openFile('poem.txt');
    for (const key of ['Control+Home', 'ArrowDown', 'Shift+ArrowDown']) await editor.page.keyboard.press(key);
    await editor.runCommand('Longwick: Add Selection to Chat');
    await user.waitForText(/poem\.txt:2$/);
    const sent = await user.runTurn('Explain');
    expect(sent).toContain('second-verse');
    expect(sent).not.toContain('third-verse');
  });

  it("attaches the terminal's output, without the provider's key", async () => {
    await editor.runCommand('Terminal: Create New Terminal');
    await editor.page.locator('.terminal-command-decoration').first().waitFor();
    // The editor can miss output that comes in the same instant as a command's start or end.
    await editor.page.keyboard.type(`sleep 1; echo sum-$((40 + 2)) ${KEY}; sleep 1; false\n`);
    await editor.page.locator('.terminal-command-decoration.error').first().waitFor();
    const sent = await user.runTurn('Why? @terminal');
    expect(sent).toMatch(/sum-42.*exit 1/s);
    expect(sent).not.toContain(KEY);
    await editor.runCommand('Terminal: Kill All Terminals');
  });

  it('opens a file that a reply names, at its line', async () => {
    fake.queue({ text: 'See `poem.txt:3`.' });
    await editor.send('Where?');
    await editor.panel().getByText('poem.txt:3').click();
    await waitForExpectation(() => editor.page.locator('[id="status.editor.selection"]').innerText()).toContain('Ln 3');
  });

  it('notifies when a background session needs approval, and when one has finished', async () => {
    let release = () => {};
    const createHold = () => new Promise<void>((resolve) => (release = resolve));
    fake.queue({
      text: 'Starting.',
      wait: createHold(),
      calls: [{ name: 'shell', input: { command: 'touch made.txt' } }],
    });
    await editor.send('Slow job');
    await user.waitForText('Starting.');
    await user.startNewSession();
    await editor.panel().getByRole('button', { name: 'Slow job Running' }).waitFor();
    release();
    await editor.panel().getByRole('button', { name: 'Slow job Needs you' }).waitFor();
    await editor.screenshot('other-sessions');
    await editor.page.locator('.activitybar [aria-label^="Longwick"] .badge-content').getByText('1').waitFor();
    await user.findNotification('"Slow job" needs your approval').getByRole('button', { name: 'Open Session' }).click();

    fake.queue({ text: 'Nearly there.', wait: createHold() });
    await user.clickButton('Allow');
    await user.waitForText('Nearly there.');
    await user.startNewSession();
    await user.clickButton('Slow job Running');
    await user.waitForText('Nearly there.');
    await user.startNewSession();
    release();
    await user.findNotification('"Slow job" has finished').waitFor();
    expect(readWorkspaceFile('made.txt')).toBe('');
  });

  it('persists the chosen model and effort for new sessions, and restores the session after a reload', async () => {
    await editor.runCommand('Longwick: Choose Model and Effort');
    await editor.page.locator('.quick-input-box input').fill('anthropic/claude-sonnet-5-5');
    await user.selectQuickPickItem('per million');
    await user.selectQuickPickItem('low');
    await waitForExpectation(() => editor.panel().getByLabel('Effort', { exact: true }).inputValue()).toBe('low');
    await user.startNewSession();
    await user.runTurn('Remember the lighthouse');
    expect(fake.requests.at(-1)?.body).toMatchObject({ model: 'claude-sonnet-5-5', output_config: { effort: 'low' } });

    await editor.reload();
    expect(await user.runTurn('Go on')).toContain('Remember the lighthouse');
    expect(fake.requests.at(-1)?.extendsPrevious).toBe(true);
  });
});

describe("the editor's models", () => {
  it('run tools, within their own window', async () => {
    await user.startNewSession();
    await editor.runCommand("Longwick: Use the Editor's Models");
    await waitForExpectation(() => editor.statusBarItem().innerText()).toContain('/64k');
    await editor.send('parrot: read poem.txt');
    await user.waitForText(/Result of poem\.txt:.*first-verse/s);
  });

  it('receive images', async () => {
    await user.waitForIdle();
    await editor.send('parrot: look @icon.png');
    await user.waitForText(`Saw image/png of ${ICON.length} bytes.`);
  });

  it('can be stopped even if they ignore cancellation, and their errors name a remedy', async () => {
    await user.waitForIdle();
    await editor.send('parrot: hang');
    await user.waitForText('Never finishing.');
    await editor.messageBox().press('Escape');
    await user.waitForIdle();
    await editor.send('parrot: block');
    await user.waitForText(/allowance is used up.*choose another model/s);
  });
});

describe('providers', () => {
  it('removes a key', async () => {
    await editor.runCommand('Longwick: Remove API Key or Sign Out');
    await user.selectQuickPickItem('Anthropic');
    await user.findNotification('stores no key for Anthropic').waitFor();
    await editor.send('/model anthropic/claude-sonnet-5-5');
    await waitForExpectation(() => editor.statusBarItem().innerText()).toContain('/1m');
    await editor.send('Still there?');
    await user.waitForText(/ANTHROPIC_API_KEY/);
  });
});
