import { existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { buildInventoryBlocks } from '../../extension/commands/inventory-report';
import { loadInstructions, loadPathInstructions, reloadPathInstructions } from '../../extension/instructions';
import { listProjectDirectories } from '../../extension/workspace/project-directories';
import { startProject } from '../cli/support';
import { startChat } from '../commands/support';
import { runCli } from '../support/cli';
import { createTestWorkspace, writeFiles } from '../support/fixtures';
import { createTempDirectory } from '../support/isolate';
import { countOccurrences, createCallReply } from '../support/scripted-replies';
import { generateLargeConfiguration, withFrontMatter } from '../support/rule-files';
import { createTeamRepository } from '../support/team-repository';

/** Starts a session in one package of the team repository. */
async function startInPackage(extraFiles = {}, options = {}) {
  const chat = await startChat(options);
  createTeamRepository(chat.directory, extraFiles);
  chat.host.workspace.folders = [join(chat.directory, 'packages/api')];
  return chat;
}
const getToolNames = (request) => request.body.tools.map(({ name }) => name).sort();

describe('discovery', () => {
  test.each([
    ['a submodule includes its superproject', 'gitdir: ../../.git/modules/b', ['', 'a', 'a/b', 'a/b/c']],
    ['a worktree inside its main checkout does not', 'gitdir: /modules/x/.git/worktrees/b', ['a/b', 'a/b/c']],
  ])('%s', (_, pointer, expected) => {
    const root = writeFiles(createTempDirectory(), { '.git/HEAD': '', 'a/b/.git': pointer, 'a/b/c/file': '' });
    expect(listProjectDirectories(join(root, 'a/b/c'))).toEqual(expected.map((path) => join(root, path)));
  });

  test('an untrusted workspace loads nothing from above it', async () => {
    const folders = [join(createTeamRepository(createTempDirectory()), 'packages/api')];
    expect((await loadInstructions({ folders, trusted: false })).sections).toHaveLength(1);
  });

  test('the first request has what is always on, and path rules extend it once', async () => {
    const { runTurn, fake, agent, live } = await startInPackage();
    const read = (path) => createCallReply('read_file', { path });
    await runTurn('Go.', read('src/server.ts'), read('src/server.ts'), read('private/notes.md'), { text: 'Done.' });
    const listMarkers = ({ text }) => text.match(/\b[A-Z_]+_(?:INSTRUCTIONS|RULE|BODY|PROMPT|TEXT)\b/g);
    const alwaysOn = ['ROOT_INSTRUCTIONS', 'LOCAL_INSTRUCTIONS', 'ALWAYS_RULE', 'PACKAGE_INSTRUCTIONS'];
    expect(listMarkers(fake.requests[0])).toEqual(alwaysOn);
    expect(listMarkers(fake.requests.at(-1))).toEqual([...alwaysOn, 'CLAUDE_PATH_RULE', 'CURSOR_PATH_RULE']);
    expect(agent.log.getEventsByType('prefix')).toHaveLength(1);
    expect(live.filter(({ type }) => type === 'warning')).toEqual([]);
  });

  test('320 conditional files add only names and descriptions', async () => {
    const { sections } = await loadInstructions(createTestWorkspace(generateLargeConfiguration()));
    const lines = sections.flatMap(({ text }) => text.split('\n').slice(1));
    expect(lines).toHaveLength(120);
    for (const line of lines) expect(line).toMatch(/^- [sa]\d+: (?:Skill|Agent) \d+$/);
  });
});

describe('rules', () => {
  const countMatches = async (fields, path) => {
    const workspace = createTestWorkspace({ '.cursor/rules/a.mdc': withFrontMatter(fields, 'Rule.') });
    return (await loadPathInstructions(workspace, [path], () => false)).length;
  };

  test.each([
    'globs: *.tsx,*.ts',
    'globs: "*.css, *.ts"',
    'globs: "*.css", "*.ts"',
    "globs: ['**/*.{js,ts}'] # sources",
    'globs:\n- *.css\n# sources\n- ./app/**\nalwaysApply: false',
    'globs: [\n  "app/(shop)/**",\n]',
    'globs: app/',
    '  description: "Shop" code\n  Globs : **/*.ts',
    'paths: >-\n  **/*.css,\n  **/*.ts',
    'globs: app/**, !**/*.py',
  ])('%j matches app/(shop)/a.ts only', async (fields) => {
    expect([await countMatches(fields, 'app/(shop)/a.ts'), await countMatches(fields, 'lib/a.py')]).toEqual([1, 0]);
  });

  test('an attached file brings its rules', async () => {
    const { agent, fake, getLastRequestText } = await startInPackage();
    fake.queue({ text: 'Done.' });
    await agent.send({ text: 'Explain.', attachments: [{ type: 'text', label: 'schema.sql:1-1', text: 'select 1;' }] });
    expect(getLastRequestText()).toContain('COPILOT_PATH_RULE');
  });

  test('/reload resends a changed rule', async () => {
    const { runTurn, run, directory, getLastRequestText } = await startInPackage();
    await runTurn('Go.', createCallReply('read_file', { path: 'schema.sql' }), { text: 'Done.' });
    writeFileSync(
      join(directory, '.github/instructions/sql.instructions.md'),
      withFrontMatter('applyTo: *.sql', 'NEW'),
    );
    await run('/reload');
    await runTurn('Again.', { text: 'Done.' });
    expect(getLastRequestText()).toMatch(/\*\.sql:\s+NEW/);
  });
});

describe('commands and skills', () => {
  test('a command waits for approval, and Stop cancels it without running or sending anything', async () => {
    const { run, agent, directory, fake } = await startInPackage({}, { interactive: true });
    const result = run('/fix 12');
    await new Promise((resolve) => agent.subscribe(() => agent.approvals.pending.length && resolve()));
    expect(agent.approvals.pending[0].permission.command).toBe('touch marker && echo branch-12');
    agent.stop();
    await expect(result).rejects.toThrow('stopped');
    expect([existsSync(join(directory, 'packages/api/marker')), fake.requests]).toEqual([false, []]);
  });

  test('an argument is one shell word', async () => {
    const { run } = await startInPackage({ '.claude/commands/say.md': '!`echo $1 "$1" \'$1\'`' });
    expect((await run(`/say "a';$(echo b)"`)).prompt.text).toBe(Array(3).fill("a';$(echo b)").join(' '));
  });

  test('the model passes named arguments to a skill, and loads a rule on request', async () => {
    const { runTurn, getLastRequestText } = await startInPackage();
    const calls = [{ name: 'release', arguments: '2.0' }, { name: 'migrations' }];
    await runTurn('Go.', ...calls.map((input) => createCallReply('use_skill', input)), { text: 'Done.' });
    expect(getLastRequestText()).toMatch(/SKILL_BODY 2\.0 skill-2[^]*REQUESTED_RULE/);
  });

  test('Read denials apply to skills, commands and references', async () => {
    const { run, complete } = await startInPackage({
      '.claude/settings.local.json': JSON.stringify({ permissions: { deny: ['Read(SKILL.md)', 'Read(fix.md)'] } }),
      '.claude/commands/show.md': 'See @private/notes.md',
    });
    expect((await complete('/')).join()).not.toMatch(/\/release|\/fix/);
    expect((await run('/show')).prompt.attachments).toEqual([
      { type: 'text', label: 'private/notes.md (not attached)', text: expect.stringContaining('rule') },
    ]);
  });

  test("other agents' names lead to ours, and a project's own commands take precedence", async () => {
    const { run, getOutput } = await startInPackage({
      '.claude/commands/review.md': 'Ours.',
      '.claude/commands/reset.md': 'Ours.',
    });
    expect(await run('/clear')).toMatchObject({ type: 'session' });
    expect(await getOutput('/effort high')).toContain('high');
    expect(await getOutput('/permissions')).toContain('acceptEdits');
    expect((await run('/init')).prompt).toMatchObject({ typed: '/init', text: expect.stringContaining('AGENTS.md') });
    for (const line of ['/review', '/reset']) expect((await run(line)).prompt.text).toBe('Ours.');
  });
});

describe('agents', () => {
  const essential = ['read_tool_result', 'search_history'];

  test.each([
    ['auditor', 'AUDITOR_PROMPT', /^claude-opus-5-\d/, ['grep', 'read_file']],
    ['writer', 'WRITER_PROMPT', /^claude-sonnet-4-6/, ['edit_file', 'grep', 'list_files', 'read_file', 'write_file']],
    ['explorer', 'not change or run anything', /haiku/, ['grep', 'list_files', 'read_file']],
  ])('%s has its own prompt, model and tools', async (agent, prompt, model, tools) => {
    const { runTurn, fake, directory } = await startInPackage();
    const replies = [createCallReply('shell', { command: 'touch marker' }), { text: 'Report.' }, { text: 'Done.' }];
    await runTurn('Go.', createCallReply('delegate', { task: 'Look.', agent }), ...replies);
    const request = fake.requests[1];
    expect(countOccurrences(request.text, prompt)).toBe(1);
    expect(request.body.model).toMatch(model);
    expect(getToolNames(request)).toEqual([...tools, ...essential].sort());
    expect(existsSync(join(directory, 'packages/api/marker'))).toBe(false);
  });

  test('an unknown or denied agent does not start', async () => {
    const { runTurn, getLastRequestText, agent } = await startInPackage({
      '.claude/settings.local.json': JSON.stringify({ permissions: { deny: ['Agent(auditor)'] } }),
    });
    const calls = ['Auditor', 'auditor'].map((agent) => createCallReply('delegate', { task: 'Look.', agent }));
    await runTurn('Go.', ...calls, { text: 'Done.' });
    expect(getLastRequestText()).toMatch(/one of: auditor, writer, explorer[^]*Agent\(auditor\)/);
    expect(agent.log.getEventsByType('delegation')).toEqual([]);
  });
});

test(
  'the command line runs a command in a package, announces the files once, and lists them',
  { timeout: 120_000 },
  async () => {
    const { fake, directory, env } = await startProject();
    const cwd = join(createTeamRepository(directory), 'packages/api');
    const run = (...args) => runCli(args, { cwd, env });
    fake.respond = () => ({ text: 'Done.' });
    expect(await run('-p', '/fix 12')).toMatchObject({ code: 1, stderr: expect.stringContaining('did not run') });
    expect((await run('--yes', '-p', '/fix 12')).stderr).toMatch(/\d+ loaded, 2 shadowed, 1 unsupported\. \/status/);
    for (const text of ['Fix issue 12 on branch-12.', 'CHECKLIST_TEXT']) expect(fake.requests[0].text).toContain(text);
    expect((await run('-p', 'Hello')).stderr).not.toContain('/status');
    const { stdout } = await run('-p', '/status');
    expect(stdout).toMatch(/\.\.\/\.\.\/CLAUDE\.md +shadowed +by \.\.\/\.\.\/AGENTS\.md/);
    expect(stdout).toMatch(/old\.prompt\.md +unsupported/);
    expect(stdout).toMatch(/auditor\.md +loaded +agent auditor/);
  },
);

describe('files outside the usual directories', () => {
  test('CLAUDE_CONFIG_DIR supplies instructions and deny rules, and those of ~/.claude still deny', async () => {
    const formatSettings = (rule) => JSON.stringify({ permissions: { deny: [rule] } });
    const { runTurn, fake, agent, directory } = await startChat();
    writeFiles(homedir(), { '.claude/settings.json': formatSettings('Read(a.txt)') });
    process.env.CLAUDE_CONFIG_DIR = writeFiles(createTempDirectory(), {
      'settings.json': formatSettings('Read(b.txt)'),
      'CLAUDE.md': 'MOVED_INSTRUCTIONS',
      'skills/moved/SKILL.md': 'MOVED_SKILL',
      'rules/text.md': withFrontMatter('paths: "*.txt"', 'MOVED_RULE'),
    });
    const paths = ['a.txt', 'b.txt', 'c.txt'];
    writeFiles(directory, Object.fromEntries(paths.map((path) => [path, 'text'])));
    await runTurn('Go.', ...paths.map((path) => createCallReply('read_file', { path })), { text: 'Done.' });
    expect(agent.log.getEventsByType('tool_result').map(({ outcome }) => outcome)).toEqual([
      'refused',
      'refused',
      '1 line',
    ]);
    expect(fake.requests.at(-1).text.match(/MOVED_[A-Z]+/g)).toEqual([
      'MOVED_INSTRUCTIONS',
      'MOVED_SKILL',
      'MOVED_RULE',
    ]);
  });

  const nestedFiles = {
    'web/AGENTS.md': 'Nested.',
    'web/CLAUDE.md': 'Shadowed.',
    'web/.claude/rules/style.md': 'ALWAYS_RULE',
    'web/.claude/skills/deploy/SKILL.md': 'Skill.',
    'web/.cursor/rules/css.mdc': withFrontMatter('globs: src/*.css', 'CSS_RULE'),
    'web/.cursor/rules/manual.mdc': 'MANUAL_RULE',
    'node_modules/a/.claude/rules/b.md': 'PACKAGE_RULE',
  };

  test.each([
    ['src/a.css', []],
    ['web/a.ts', ['ALWAYS_RULE']],
    ['web/src/a.css', ['ALWAYS_RULE', 'CSS_RULE']],
    ['node_modules/a/index.js', []],
  ])("a subdirectory's rules apply to the files under it: %s", async (path, expected) => {
    const workspace = createTestWorkspace(nestedFiles);
    const instructions = await loadPathInstructions(workspace, [path], () => false);
    expect(instructions.flatMap(({ text }) => text.match(/[A-Z]+_RULE/) ?? [])).toEqual(expected);
    expect(
      await reloadPathInstructions(
        workspace,
        instructions.map(({ key }) => key),
      ),
    ).toEqual(instructions);
  });

  test('/status lists the files in subdirectories', async () => {
    const [{ rows }] = await buildInventoryBlocks(createTestWorkspace(nestedFiles));
    expect(Object.fromEntries(rows.map(({ label, value }) => [label, value]))).toEqual({
      'web/AGENTS.md': 'loaded',
      'web/CLAUDE.md': 'shadowed',
      'web/.claude/rules/style.md': 'loaded',
      'web/.claude/skills/deploy/SKILL.md': 'unsupported',
      'web/.cursor/rules/css.mdc': 'loaded',
      'web/.cursor/rules/manual.mdc': 'unsupported',
    });
  });
});

test.each([
  ['.cursorignore', '.cursorignore', 'permissions.deny'],
  ['.cursor/skills/deploy/SKILL.md', '.cursor/skills/deploy', 'does not read'],
  ['.roo/rules/style.md', '.roo/rules/style.md', 'does not read'],
  ['.claude/skills/group/deploy/SKILL.md', '.claude/skills/group', 'NAME/SKILL.md'],
  ['.claude/skills/deploy/deploy.md', '.claude/skills/deploy', 'NAME/SKILL.md'],
])('/status lists %s as unsupported', async (path, label, reason) => {
  const { host } = await startChat({ files: { [path]: 'text' } });
  const [{ rows }] = await buildInventoryBlocks(host.workspace);
  expect(rows).toEqual([{ label, value: 'unsupported', detail: expect.stringContaining(reason) }]);
});

test('/status says why the .mcp.json above a package is not read', async () => {
  const { host } = await startInPackage({ '.mcp.json': '{}' });
  const [{ rows }] = await buildInventoryBlocks(host.workspace);
  expect(rows.find(({ label }) => label === '../../.mcp.json').detail).toContain('workspace folder');
});
