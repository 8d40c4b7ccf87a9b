import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createAgent } from '../../extension/agent/agent';
import { getStatePath } from '../../extension/base/directories';
import { runCommand } from '../../extension/commands';
import { createSession } from '../../extension/session/store';
import { listChangedFiles } from '../../extension/workspace/changes';
import { CHECKPOINT_LIMITS } from '../../extension/workspace/checkpoints/limits';
import { reportSavedFile } from '../../extension/workspace/checkpoints/running-commands';
import { createWriteReply } from '../commands/support';
import { createEditReply, createShellReply, readTree, startWorkspaceChat } from './checkpoints-support';

const LINES = 'one\ntwo\nthree\nfour\n';

const listChangedNames = ({ agent, directory }) =>
  listChangedFiles(agent.log, 0)
    .map(({ path }) => path.slice(directory.length + 1))
    .sort();

function listStateFiles() {
  const paths = readdirSync(getStatePath(), { recursive: true }).map((name) => getStatePath(String(name)));
  return paths.filter((path) => statSync(path).isFile());
}

/** Starts a turn whose command waits for `finish`, and then runs `command`. */
async function startBlockedCommand(chat, command) {
  const [started, released] = ['started.tmp', 'released.tmp'].map((name) => join(chat.directory, name));
  chat.fake.queue(createShellReply(`touch started.tmp; until [ -e released.tmp ]; do sleep 0.02; done; ${command}`));
  const turn = chat.agent.send({ text: 'go' });
  await vi.waitUntil(() => existsSync(started), { timeout: 10_000 });
  const finish = () => {
    chat.fake.queue({ text: 'done' });
    execFileSync('touch', [released]);
    return turn;
  };
  return { finish };
}

test.each([
  ['an edit', 'sed -i s/two/2/ a.txt'],
  ['an edit that keeps the size and time', 'touch -r a.txt t; printf ONE | dd of=a.txt conv=notrunc; touch -r t a.txt'],
  ['new files', 'mkdir -p new/deep && echo x > new/deep/x && : > empty'],
  ['deletions', 'rm -r a.txt src'],
  ['a renamed directory', 'mv src lib'],
  ['modes', 'chmod 755 a.txt && echo x >> src/b.txt && chmod 444 src/b.txt'],
  ['binary files', String.raw`printf '\000\377\001' > a.txt; printf '\351\r\n' > latin1`],
  ['symlinks', 'rm a.txt && ln -s src/b.txt a.txt && ln -s nowhere dangling'],
  ['a directory replaced by a file and the reverse', 'rm -r src a.txt; echo x > src; mkdir a.txt; echo y > a.txt/y'],
  ['a directory replaced by a symlink', 'mv src lib && ln -s lib src'],
  ['a nested repository', 'echo changed > nested/c.txt'],
])('undo and redo restore every byte after %s', async (_, command) => {
  const files = { 'a.txt': LINES, 'src/b.txt': 'b\r\n', 'nested/.git/HEAD': 'ref', 'nested/c.txt': 'c' };
  const chat = await startWorkspaceChat(files);
  const before = readTree(chat.directory);
  await chat.runCommands(command);
  const after = readTree(chat.directory);
  expect(after).not.toEqual(before);
  for (let round = 0; round < 2; round++) {
    expect(await chat.getOutput('/undo')).toMatch(/^Restored/);
    expect(readTree(chat.directory)).toEqual(before);
    expect(await chat.getOutput('/redo')).toMatch(/^Restored/);
    expect(readTree(chat.directory)).toEqual(after);
  }
  expect(await chat.getOutput('/redo')).toBe('There is nothing to redo.');
});

test('/tree restore covers commands, and the model is told', async () => {
  const chat = await startWorkspaceChat({ a: LINES });
  const firstTurn = await chat.runCommands('echo first > a');
  await chat.runCommands('echo second > a; chmod +x a; echo b > b');
  await chat.getOutput(`/tree restore ${firstTurn}`);
  expect(readTree(chat.directory)).toEqual({ a: '100644 first\n' });
  await chat.runTurn('next', { text: 'ok' });
  expect(chat.getLastRequestText()).toMatch(/The user undid changes that you made to "[ab]", "[ab]"/);
  await chat.getOutput('/redo');
  await chat.runTurn('next', { text: 'ok' });
  expect(chat.getLastRequestText()).toMatch(/The user redid changes that you made to "[ab]", "[ab]"/);
});

test("the user's edits between and after the model's survive undo and stay out of /diff", async () => {
  const chat = await startWorkspaceChat({ a: LINES });
  chat.agent.log.subscribe((event) => {
    if (event.type === 'tool_result' && event.name === 'edit_file')
      chat.writeFile('a', chat.readFile('a').replace('two', 'user-two'));
  });
  await chat.runTurn('go', createEditReply('a', 'one', '1'), createShellReply('sed -i s/three/3/ a'), { text: 'done' });
  const changedLines = (await chat.getOutput('/diff')).match(/^[-+]\w.*/gm);
  expect(changedLines).toEqual(['-one', '+1', '-three', '+3']);
  chat.writeFile('a', `${chat.readFile('a')}user-five\n`);
  await chat.getOutput('/undo');
  expect(chat.readFile('a')).toBe('one\nuser-two\nthree\nfour\nuser-five\n');
  expect(await chat.getOutput('/diff')).toMatch(/no file changes/);
});

test('a conflict changes nothing, is named, and can be skipped or overwritten', async () => {
  const chat = await startWorkspaceChat({ a: LINES, b: LINES });
  await chat.runCommands('sed -i s/two/2/ a b');
  chat.writeFile('b', LINES.replace('two', 'mine'));
  const before = readTree(chat.directory);
  expect(await chat.getOutput('/undo')).toMatch(/Nothing was restored.*b +conflict.*\/undo skip.*\/undo overwrite/s);
  expect(readTree(chat.directory)).toEqual(before);
  await chat.getOutput('/undo skip');
  expect([chat.readFile('a'), chat.readFile('b')]).toEqual([LINES, LINES.replace('two', 'mine')]);
  await chat.getOutput('/undo overwrite');
  expect(chat.readFile('b')).toBe(LINES);
  await chat.getOutput('/redo');
  await chat.getOutput('/redo');
  expect(readTree(chat.directory)).toEqual(before);
});

test('a failed write rolls back the files that were already restored', async () => {
  const chat = await startWorkspaceChat({ a: LINES, b: LINES });
  await chat.runCommands('sed -i s/two/2/ a b');
  const before = readTree(chat.directory);
  chat.agent.services.host.workspace.documents = {
    getUnsavedText: (path) => (path.endsWith('b') ? chat.readFile('b') : undefined),
    replaceUnsaved: () => Promise.reject(new Error('refused')),
  } as never;
  await expect(chat.run('/undo')).rejects.toThrow(/No file was changed.*refused/);
  expect(readTree(chat.directory)).toEqual(before);
  expect(listChangedFiles(chat.agent.log, 0).map(({ undone }) => undone)).toEqual([false, false]);
});

test("a background job's changes are undone", async () => {
  const chat = await startWorkspaceChat({ a: LINES });
  const job = createShellReply('until [ -e .git ]; do sleep 0.02; done; echo job > a', { timeout: 0.01 });
  await chat.runTurn('go', job, { text: 'done' });
  chat.writeFile('.git', '');
  await vi.waitUntil(() => listChangedNames(chat).length, { timeout: 10_000 });
  await chat.getOutput('/undo');
  expect(chat.readFile('a')).toBe(LINES);
});

test("a document saved during a command is the user's", async () => {
  const chat = await startWorkspaceChat({ '.gitignore': '*.tmp', a: LINES, b: LINES });
  const { finish } = await startBlockedCommand(chat, 'echo command > a');
  chat.writeFile('b', 'saved');
  reportSavedFile(join(chat.directory, 'b'));
  await finish();
  expect(listChangedNames(chat)).toEqual(['a']);
});

test("two sessions do not undo each other's work", async () => {
  const chat = await startWorkspaceChat({ '.gitignore': '*.tmp', a: LINES });
  const { finish } = await startBlockedCommand(chat, 'echo first > a');
  const other = createAgent(chat.agent.services, createSession([chat.directory]));
  onTestFinished(() => other.close());
  chat.fake.queue(createWriteReply('b', 'tool'), createShellReply('echo command > c'), { text: 'done' });
  await other.send({ text: 'go' });
  await finish();
  await chat.getOutput('/undo');
  expect(['a', 'b', 'c'].map(chat.readFile)).toEqual([LINES, 'tool', 'command\n']);
  await runCommand('/undo', other);
  expect(['a', 'b', 'c'].map((name) => existsSync(join(chat.directory, name)))).toEqual([true, false, false]);
});

test('ignored files are not covered unless git tracks them, and a new pattern changes only its own file', async () => {
  const chat = await startWorkspaceChat({ '.gitignore': 'out/\n', 'out/tracked': 't', 'out/built': 'b', kept: 'k' });
  for (const args of ['init -q', 'add -f out/tracked']) execFileSync('git', args.split(' '), { cwd: chat.directory });
  const index = readFileSync(join(chat.directory, '.git/index'));
  await chat.runCommands('echo 1 | tee out/tracked out/built; echo kept > .gitignore; touch new');
  expect(listChangedNames(chat)).toEqual(['.gitignore', 'new', 'out/tracked']);
  await chat.runCommands('echo 2 > out/built');
  expect(listChangedNames(chat)).toContain('out/built');
  expect(readFileSync(join(chat.directory, '.git/index'))).toEqual(index);
});

test('commands are covered without a git program', async () => {
  const chat = await startWorkspaceChat({ '.gitignore': 'ignored', a: LINES });
  const { checkpoints } = chat.agent.workspace;
  const command = { callId: 'call', text: '' };
  vi.stubEnv('PATH', '');
  await checkpoints.beginCommand(command, new AbortController().signal);
  vi.unstubAllEnvs();
  for (const name of ['a', 'ignored']) chat.writeFile(name, 'changed');
  await checkpoints.recordCommand(command, false);
  expect(listChangedNames(chat)).toEqual(['a']);
});

test.runIf(process.platform === 'linux')('a file whose name is not UTF-8 counts as uncovered', async () => {
  const chat = await startWorkspaceChat({ 'old/a': '' });
  const directory = join(chat.directory, 'old');
  writeFileSync(Buffer.concat([Buffer.from(directory), Buffer.from('/caf\xe9', 'latin1')]), 'text');
  const uncoveredPath = await chat.agent.workspace.checkpoints.findUncoveredPath([directory], { includeIgnored: true });
  expect(uncoveredPath).toBe(join(directory, 'caf\uFFFD'));
});

test('findUncoveredPath names what undo could not restore', async () => {
  const chat = await startWorkspaceChat({ '.gitignore': 'out', 'a/.env': '', 'b/out/x': '', 'c/x': '' });
  const findPath = async (name, includeIgnored = true) =>
    chat.agent.workspace.checkpoints.findUncoveredPath([join(chat.directory, name)], { includeIgnored });
  expect([await findPath('a'), await findPath('b'), await findPath('b', false), await findPath('c')]).toEqual([
    join(chat.directory, 'a/.env'),
    join(chat.directory, 'b/out'),
    undefined,
    undefined,
  ]);
});

test('files without a saved copy are named, and a provider key is restored without being stored', async () => {
  const chat = await startWorkspaceChat({ '.env': 'TOKEN=private-value', large: '' });
  const key = process.env.ANTHROPIC_API_KEY;
  chat.writeFile('config', key);
  truncateSync(join(chat.directory, 'large'), CHECKPOINT_LIMITS.maxFileBytes + 1);
  await chat.runCommands('for name in .e* large config; do echo x >> $name; done');
  expect(await chat.getOutput('/diff')).toMatch(/\.env changed.*secret file.*large changed.*size limit/s);
  await chat.getOutput('/undo skip');
  expect(chat.readFile('config')).toBe(key);
  const stored = listStateFiles().map((path) => readFileSync(path, 'latin1'));
  expect(stored.filter((text) => text.includes(key) || text.includes('private-value'))).toEqual([]);
});

test('a workspace over the limit is declined with one warning, and commands still run', async () => {
  const chat = await startWorkspaceChat({ a: '', b: '', c: '' });
  const { checkpoints } = chat.agent.workspace;
  checkpoints.limits = { ...CHECKPOINT_LIMITS, maxFileCount: 2 };
  const warnings = [];
  chat.agent.subscribe((event) => event.type === 'warning' && warnings.push(event.text));
  await chat.runCommands('echo 1 > a', 'echo 2 > a');
  expect(warnings).toEqual([expect.stringContaining('more than 2 files')]);
  expect(await checkpoints.getUnavailableReason()).toMatchObject({ code: 'too_large' });
  expect([chat.readFile('a'), existsSync(getStatePath('checkpoints'))]).toEqual(['2\n', false]);
});

test('with checkpoints off, only the edits of tools are recorded', async () => {
  const chat = await startWorkspaceChat({}, { checkpoints: false });
  await chat.runTurn('go', createShellReply('echo x > a'), createWriteReply('b', 'b'), { text: 'done' });
  expect([listChangedNames(chat), existsSync(getStatePath('checkpoints'))]).toEqual([['b'], false]);
});

test.each([
  ['a tool', (line) => createEditReply('large', `line ${line} `, `edited ${line} `)],
  ['a command', (line) => createShellReply(`sed -i 's/^line ${line} /edited ${line} /' large`)],
])(
  '60 edits of a 1 MB file by %s take under 5 MB, which deletion frees',
  { timeout: 60_000 },
  async (_, createReply) => {
    const content = Array.from({ length: 33_000 }, (_, line) => `line ${line} ${Math.sin(line)}\n`).join('');
    const chat = await startWorkspaceChat({ large: content });
    await chat.runTurn('go', ...Array.from({ length: 60 }, (_, index) => createReply(index * 500)), { text: 'done' });
    expect(chat.readFile('large').match(/edited/g)).toHaveLength(60);
    await chat.getOutput('/undo');
    expect(chat.readFile('large') === content).toBe(true);
    const countBytes = () => listStateFiles().reduce((sum, path) => sum + statSync(path).size, 0);
    expect(countBytes()).toBeLessThan(5_000_000);
    await chat.agent.delete();
    expect(countBytes()).toBeLessThan(50_000);
  },
);

test.each([
  ['write_file', (path) => ({ calls: [{ name: 'write_file', input: { path, content: path } }] })],
  ['shell', (path) => createShellReply(`mkdir -p "$(dirname ${path})" && echo text > ${path}`)],
])('undo removes the directories that several %s calls created, and no other', async (_, createReply) => {
  const chat = await startWorkspaceChat({ 'a.txt': LINES });
  mkdirSync(join(chat.directory, 'empty'));
  const expectedTree = readTree(chat.directory);
  const paths = ['new/a/first', 'new/a/second', 'new/b/c/third', 'new/b/fourth', 'empty/fifth'];
  await chat.runTurn('go', ...paths.map(createReply), { text: 'done' });
  const changedTree = readTree(chat.directory);
  for (const [command, tree] of [
    ['/undo', expectedTree],
    ['/redo', changedTree],
    ['/undo', expectedTree],
  ]) {
    await chat.run(command);
    expect(readTree(chat.directory)).toEqual(tree);
  }
});
