import { symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { findRestriction } from '../../extension/permissions/restrictions';
import { createTestWorkspace, writeFiles } from '../support/fixtures';
import { startAgent } from '../support/agent';

const FILES = { 'secrets/a.txt': 'TOPSECRET\n', 'src/a.ts': 'TOP\n', 'gen/a.ts': 'a\n' };
const createFiles = (permissions) => ({ ...FILES, '.claude/settings.json': JSON.stringify({ permissions }) });

async function runCalls({ agent, fake }, ...calls) {
  fake.queue({ calls: calls.map(([name, input]) => ({ name, input })) });
  await agent.send({ text: 'Go.' });
  return agent.log.getEventsByType('tool_result').slice(-calls.length);
}

test('deny rules match commands and the files that they access', async () => {
  const workspace = createTestWorkspace(
    createFiles({ deny: ['Bash(rm:*)', 'Bash(git push *)', 'Read(./secrets/**)', 'Edit(/gen/**)'] }),
  );
  const denied = [
    ...['rm', 'ls && rm a', 'A=1 rm a', '/bin/rm a', '\\rm a', '"r"m a', 'echo `rm a`', 'for a in b; do rm $a; done'],
    ...[
      'timeout -s KILL 5 rm a',
      'sudo -u x rm a',
      'ls | xargs rm',
      'find . -exec rm {} \\;',
      'bash -c "rm a"',
      'X=rm; $X a',
    ],
    ...[
      'sh <<END\nrm a\nEND',
      'git -C src push',
      'git 2>&1 push',
      'cat secrets/a.txt',
      'cat < secrets/a.txt',
      'cat s*/a.txt',
    ],
    ...[
      'cd src; cat ../secrets/a.txt',
      'grep -r TOP',
      'tar cf - .',
      'cat {src,secrets}/a.txt',
      'git show HEAD:secrets/a.txt',
    ],
    ...[
      `node -e "read('secrets/a.txt')"`,
      'echo a > gen/a.ts',
      'sed -i s/a/b/ gen/a.ts',
      'cp src/a.ts gen',
      'tee secrets/b',
    ],
  ];
  const allowed = [
    'rmdir a',
    'echo rm a',
    'git commit -m "rm a"',
    'cat gen/a.ts',
    'cp gen/a.ts src',
    'grep -r secrets src',
    'ls',
  ];
  const matched = [];
  for (const command of [...denied, ...allowed]) {
    const rule = await findRestriction(workspace, {
      kind: 'command',
      command,
      cwd: workspace.folders[0],
      shell: 'posix',
    });
    if (rule?.effect === 'deny') matched.push(command);
  }
  expect(matched).toEqual(denied);
});

test.each([
  ['Read(*.txt)', 'a/b/c.txt', true],
  ['Read(./c.txt)', 'a/c.txt', false],
  ['Read(b/**)', 'a/b/c.txt', true],
  ['Read(b/)', 'a/b/.c', true],
  ['Read(/b/**)', 'a/b/c.txt', false],
  ['Read(//**/b/*)', 'a/b/c.txt', true],
  ['Read(app/(admin)/**)', 'app/(admin)/c.txt', true],
  ['Read(*.txt)', '../c.txt', false],
  ['Read', '../c.txt', true],
])('%s matching %s is %s', async (rule, path, expected) => {
  const workspace = createTestWorkspace(createFiles({ deny: [rule] }));
  expect(Boolean(await findRestriction(workspace, { kind: 'read', path: join(workspace.folders[0], path) }))).toBe(
    expected,
  );
});

test.each([
  ['WebFetch(domain:*.Example.com)', { kind: 'host', url: 'https://a.example.com.:8443/' }, true],
  ['WebFetch(domain:example.com)', { kind: 'host', url: 'https://notexample.com/' }, false],
  ...['mcp__db', 'mcp__db__*', 'mcp__db__drop', 'mcp__*', 'mcp__db__drop(table:us*)', 'mcp__d'].map((rule) => [
    rule,
    { kind: 'mcp_tool', server: 'db', tool: 'drop', input: '{"table":"users"}' },
    rule !== 'mcp__d',
  ]),
  ['Bash(run_in_background:true)', { kind: 'tool', name: 'shell', input: { background: true } }, true],
  ['Agent(Explore)', { kind: 'tool', name: 'delegate', input: {} }, false],
])('user rule %s', async (rule, permission, expected) => {
  writeFiles(homedir(), { '.claude/settings.json': JSON.stringify({ permissions: { deny: [rule] } }) });
  expect(Boolean(await findRestriction(createTestWorkspace({}), permission))).toBe(expected);
});

test('deny rules hold for every tool in allowAll mode', async () => {
  const session = await startAgent({
    files: createFiles({ deny: ['Read(./secrets/**)', 'Edit(gen/**)', 'Agent', 'WebSearch'] }),
  });
  symlinkSync(join(session.directory, 'secrets'), join(session.directory, 'link'));
  const refused = await runCalls(
    session,
    ['read_file', { path: 'link/a.txt' }],
    ['grep', { pattern: 'TOP', path: 'secrets' }],
    ['write_file', { path: 'secrets/b.txt', content: 'b' }],
    ['edit_file', { path: 'gen/a.ts', old_text: 'a', new_text: 'b' }],
    ['shell', { command: 'cat link/a.txt' }],
    ['delegate', { task: 'Read it.' }],
  );
  expect(refused.map(({ outcome }) => outcome)).toEqual(Array(6).fill('refused'));
  for (const { text } of await runCalls(session, ['grep', { pattern: 'TOP' }], ['list_files', {}])) {
    expect(text).toContain('src/a.ts');
    expect(text).not.toContain('secrets');
  }
  expect(session.agent.conversation.prefix.webSearch).toBe(false);
});

test('an instruction file cannot import a denied file', async () => {
  const files = { ...createFiles({ deny: ['Read(secrets/**)'] }), 'CLAUDE.md': 'See @secrets/a.txt' };
  const { agent, fake } = await startAgent({ files: { ...files, 'src/CLAUDE.md': 'See @../secrets/a.txt' } });
  await runCalls({ agent, fake }, ['read_file', { path: 'src/a.ts' }]);
  expect(JSON.stringify(agent.conversation.prefix)).toContain('See @secrets');
  expect(JSON.stringify([agent.conversation.prefix, fake.requests.at(-1).text])).not.toContain('TOPSECRET');
});

test('an ask rule requires approval in allowAll mode', async () => {
  const files = createFiles({ ask: ['Read(secrets/**)'] });
  const session = await startAgent({ files, interactive: true, settings: { approvals: 'allowAll' } });
  const results = runCalls(session, ['read_file', { path: 'secrets/a.txt' }]);
  const { id, rule, always } = await vi.waitUntil(() => session.agent.approvals.pending[0], { timeout: 20_000 });
  expect([rule, always]).toEqual([expect.stringContaining('Read(secrets/**)'), undefined]);
  await session.agent.approvals.answer(id, { allow: true });
  expect((await results)[0].text).toContain('TOPSECRET');
});

test('invalid rules and files are reported once, and the valid rules still hold', async () => {
  const settings = '\uFEFF{ "permissions": { "deny": ["Bash(rm" "Read(secrets/**)", 3] } }';
  const session = await startAgent({ files: { ...FILES, '.claude/settings.local.json': settings } });
  const warnings = [];
  session.agent.subscribe((event) => event.type === 'warning' && warnings.push(event.text));
  await runCalls(session, ['list_files', {}]);
  expect((await runCalls(session, ['read_file', { path: 'secrets/a.txt' }]))[0].outcome).toBe('refused');
  expect(warnings).toEqual(['"Bash(rm"', 'rule 3', 'not valid JSON'].map((text) => expect.stringContaining(text)));
});

test('a stricter mode survives reopening and a run with --yes', async () => {
  const { agent, restart } = await startAgent();
  agent.approvals.mode = 'ask';
  await agent.send({ text: 'Go.' });
  const reopened = restart();
  expect(reopened.approvals.mode).toBe('ask');
  reopened.approvals.overrideModeForRun('allowAll');
  await reopened.send({ text: 'More.' });
  expect(restart().approvals.mode).toBe('ask');
});

test('a looser approvals setting does not change a started session', async () => {
  const { agent, restart } = await startAgent({ settings: { approvals: 'ask' } });
  await agent.send({ text: 'Go.' });
  await agent.services.host.settings.set('approvals', 'allowAll');
  expect([agent.approvals.mode, restart().approvals.mode]).toEqual(['ask', 'ask']);
});
