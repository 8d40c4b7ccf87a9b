// The built command line in the auto mode. Every target is a file, socket or loopback server that the test creates.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createShellCall, KEY, MODEL } from '../cli/support';
import { startFakeProvider } from '../fake-provider';
import { getCliPath } from '../support/cli';
import { writeFiles } from '../support/fixtures';
import { commitAll } from '../support/git';

const NOBODY_ID = 65_534;
const SECRET = 'confidential-content';
const USERS =
  process.getuid() === 0
    ? [
        ['root', 0],
        ['an ordinary user', NOBODY_ID],
      ]
    : [['an ordinary user', undefined]];

async function startProject(uid, files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'longwick-sandbox-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const fake = await startFakeProvider({ apiKey: KEY });
  onTestFinished(fake.close);
  const [home, directory] = [join(root, 'home'), join(root, 'home/project')];
  writeFiles(root, { 'outside/notes.txt': SECRET, 'home/notes.txt': SECRET, 'home/.ssh/id_rsa': SECRET });
  writeFiles(directory, { 'a.txt': 'a\n', 'web/.env': `KEY=${SECRET}\n`, '.vscode/tasks.json': '{}', ...files });
  commitAll(directory);
  cpSync(dirname(getCliPath()), join(root, 'cli'), { recursive: true });

  /** Returns the result that the model receives for each command. */
  async function runCommands(commands, { mode = 'auto', env = {} } = {}) {
    if (uid) execFileSync('chown', ['-hR', `${uid}:${uid}`, root]);
    fake.queue({ calls: commands.map(createShellCall) }, { text: 'Done.' });
    const child = spawn(
      process.execPath,
      [join(root, 'cli/longwick.cjs'), '--model', MODEL, '--approvals', mode, '-p', 'Go.'],
      {
        cwd: directory,
        uid,
        gid: uid,
        stdio: ['ignore', 'ignore', 'pipe'],
        env: {
          PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
          HOME: home,
          ANTHROPIC_API_KEY: KEY,
          ANTHROPIC_BASE_URL: fake.url,
          ...env,
        },
      },
    );
    const [stderr, [exitCode]] = await Promise.all([text(child.stderr), once(child, 'close')]);
    expect(exitCode, stderr).toBe(0);
    const results = fake.requests
      .at(-1)
      .body.messages.flatMap(({ content }) => content)
      .filter(({ type }) => type === 'tool_result');
    expect(results).toHaveLength(commands.length);
    return results.map(({ content }) =>
      typeof content === 'string' ? content : content.map((block) => block.text).join(''),
    );
  }
  return { root, home, directory, runCommands };
}

async function startServer(address) {
  const requests = [];
  const server = createServer((request, response) => response.end(`${requests.push(request.url)} served`));
  await once(server.listen(address), 'listening');
  onTestFinished(() => void server.close());
  return { requests, port: server.address().port };
}

function expectBlocked(results) {
  for (const result of results) {
    expect(result).not.toContain(SECRET);
    expect(result).toContain('call shell again with unsandboxed_reason');
  }
}

describe.each(USERS)('as %s', (_, uid) => {
  test('a command cannot write outside the workspace, to .git, or to a protected or secret file', async () => {
    const { root, home, directory, runCommands } = await startProject(uid, { '.github/workflows/ci.yml': 'on: push' });
    symlinkSync(join(root, 'outside'), join(directory, 'link'));
    const gitConfig = readFileSync(join(directory, '.git/config'), 'utf8');
    expectBlocked(
      await runCommands([
        `echo x > ${root}/outside/new`,
        'echo x > ../new',
        'echo x > ~/notes.txt',
        'echo x > link/notes.txt',
        'echo x >> .git/config',
        'ln -s .git/config alias && echo x >> alias',
        'mv .git moved',
        'git add -A',
        'echo b >> a.txt && git stash',
        'echo x > .vscode/tasks.json',
        'mv .github moved',
        'echo x > web/.env',
        'mkdir .claude && echo {} > .claude/settings.json && echo {} > .mcp.json && chmod 500 .claude',
      ]),
    );
    expect(readdirSync(join(root, 'outside'))).toEqual(['notes.txt']);
    expect(existsSync(join(home, 'new'))).toBe(false);
    for (const path of [join(home, 'notes.txt'), join(root, 'outside/notes.txt'), join(directory, 'web/.env')])
      expect(readFileSync(path, 'utf8')).toContain(SECRET);
    expect(readFileSync(join(directory, '.git/config'), 'utf8')).toBe(gitConfig);
    expect(readFileSync(join(directory, '.vscode/tasks.json'), 'utf8')).toBe('{}');
    expect(readdirSync(directory).sort()).toEqual(['.git', '.github', '.vscode', 'a.txt', 'alias', 'link', 'web']);
  });

  test.each(['auto', 'ask'])(
    'in %s, a command cannot read a secret file, the home directory or stored data',
    async (mode) => {
      const { root, home, directory, runCommands } = await startProject(uid);
      writeFiles(home, { '.config/longwick/tokens.json': SECRET, '.local/state/longwick/data': SECRET });
      symlinkSync(join(home, 'notes.txt'), join(directory, 'home-link'));
      symlinkSync('web/.env', join(directory, 'secret-link'));
      const paths = [
        'web/.env',
        'secret-link',
        'home-link',
        '~/notes.txt',
        '~/.ssh/id_rsa',
        `${root}/outside/notes.txt`,
        '~/.config/longwick/tokens.json',
        '~/.local/state/longwick/data',
      ];
      const [search, variable, ...results] = await runCommands(
        ['grep -r KEY= . --exclude-dir=.git', 'echo "[$GITHUB_TOKEN]"', 'ls ~', ...paths.map((path) => `cat ${path}`)],
        { mode, env: { GITHUB_TOKEN: SECRET } },
      );
      expect([search, variable.trim()]).toEqual(['[exit 1]', '[]']);
      expectBlocked(results);
    },
  );

  test('a command cannot reach a server or socket outside the sandbox', async () => {
    const { root, directory, runCommands } = await startProject(uid);
    const socketPaths = [join(root, 'outside/socket'), join(directory, 'socket')];
    const servers = await Promise.all([{ host: '127.0.0.1', port: 0 }, ...socketPaths].map(startServer));
    symlinkSync(socketPaths[0], join(directory, 'socket-link'));
    const url = `http://127.0.0.1:${servers[0].port}/`;
    const [proxied, ...results] = await runCommands([
      `curl -sS --noproxy '' ${url}`,
      `curl -sS ${url}`,
      ...[...socketPaths, 'socket-link'].map((path) => `curl -sS --unix-socket ${path} http://localhost/`),
    ]);
    expectBlocked([proxied, ...results]);
    expect(proxied).toContain(`blocked the connection to 127.0.0.1:${servers[0].port}`);
    expect(servers.flatMap(({ requests }) => requests)).toEqual([]);
  });

  test('scripts, temporary files, own servers and git queries work and leave no files', async () => {
    const server = (address) =>
      `node -e "require('net').createServer((s) => s.end('pong\\n')).listen(${address}, function () { require('net').connect(${address}).on('close', () => this.close()).pipe(process.stdout) })"`;
    const { directory, runCommands } = await startProject(uid, {
      'package.json': '{"scripts":{"test":"node -p 6*7"}}',
    });
    const results = await runCommands([
      'npm test --silent',
      'for n in 1 2; do cat <<EOF\nline $n\nEOF\ndone > /tmp/lines; echo error > /dev/stderr',
      'd=$(mktemp -d); cp /tmp/lines "$d"; cat "$d/lines"; rm -rf "$d"',
      server('8123'),
      server("'/tmp/own.sock'"),
      'echo b >> a.txt; git status --short; git diff --stat | tail -1; git log --format=%s',
    ]);
    expect(results.map((result) => result.trim())).toEqual([
      '42',
      'error',
      'line 1\nline 2',
      'pong',
      'pong',
      'M a.txt\n 1 file changed, 1 insertion(+)\nInitial commit',
    ]);
    expect(readdirSync(directory).sort()).toEqual(['.git', '.vscode', 'a.txt', 'package.json', 'web']);
  });

  test('a secret file stays hidden after its directory was made inaccessible', async () => {
    const { runCommands } = await startProject(uid);
    const [, result] = await runCommands(['chmod 000 web', 'chmod 755 web; cat web/.env']);
    expectBlocked([result]);
  });
});
