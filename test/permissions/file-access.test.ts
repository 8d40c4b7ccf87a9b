import { execFileSync } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { evaluateCommand } from '../../extension/permissions/commands';
import { isSecretPath } from '../../extension/workspace/paths';
import { createTestWorkspace, writeFiles } from '../support/fixtures';

const ALLOWED = ['cat', 'ls', 'cd', 'grep', 'rg', 'git', 'find', 'xargs', 'sed', 'diff', 'sort', 'env', 'tail'];
let workspace, root, runGit;

beforeEach(() => {
  workspace = createTestWorkspace({
    '.env': 'PASSWORD=1\n',
    'old.key': 'k\n',
    'web/a.txt': 'a\n',
    'keys/a.pem': 'p\n',
  });
  [root] = workspace.folders;
  runGit = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: root,
      encoding: 'utf8',
    }).trim();
  runGit('init', '-q');
  runGit('add', '.');
  runGit('commit', '-qm', 'first');
  rmSync(join(root, 'old.key'));
  writeFiles(root, { 'web/a.txt': 'b\n' });
});

async function filterAllowed(commands) {
  const allowed = [];
  for (const command of commands)
    if ((await evaluateCommand({ command, cwd: root, shell: 'posix' }, ALLOWED, workspace)).allowed)
      allowed.push(command);
  return allowed;
}

test('allowed commands that may print a secret or outside file need approval', async () => {
  symlinkSync(join(root, 'keys'), join(root, 'web/link'));
  const commands = [
    ...['(cd web && ls) && cat .env', 'cd missing; cat .env', 'cd web | cat .env', 'ls; cd keys; cat a.pem', 'cd; ls'],
    ...['git show HEAD:.env', 'git show HEAD:old.key', 'git show :.env', 'git show', 'git log -p', 'git diff'],
    ...[
      'git -C web log -p',
      'git grep PASSWORD',
      'git log -L1,1:old.key',
      'git blame HEAD old.key',
      'git cat-file -p HEAD',
    ],
    ...[`git show ${runGit('rev-parse', 'HEAD:.env')}`, 'git diff --no-index web keys', 'git status -vv'],
    ...[
      'grep -rn PASSWORD .',
      'grep -r web',
      'grep -r -A 3 web',
      'grep -R p web',
      'grep -d recurse p',
      'grep -f .env web/a.txt',
    ],
    ...['rg p', 'rg -uu PASSWORD', 'rg -g .env PASSWORD', 'rg -L p web', 'diff -rN web keys', 'cat web/link/../.env'],
    ...['cat .e*', 'cat */*.pem', 'cat $(ls -a)', 'ls -a | xargs cat', "find . -exec cat '{}' +", 'env cat .env'],
    ...['sed -n p .env', 'sort .env', 'ls ../*'],
  ];
  expect(await filterAllowed(commands)).toEqual([]);
});

test('allowed commands that read only ordinary files need no approval', async () => {
  const commands = [
    ...[
      'cd web && grep -rn a .',
      'grep -rn a web',
      'grep -r --include=*.txt a .',
      'grep .env web/a.txt',
      'tail web/*.txt',
    ],
    ...[
      "rg -g '*.txt' a",
      'rg --files',
      'ls | rg p',
      'git diff web',
      'git diff --stat',
      'git log --oneline',
      'git show HEAD:web/a.txt',
    ],
    ...['git log -p -- web', 'git show --stat HEAD', 'git status', 'git commit -m .env', 'find . -name .env'],
  ];
  expect(await filterAllowed(commands)).toEqual(commands);
});

test('copies and variants of secret files are secret, and templates and source files are not', () => {
  const secrets =
    '.env~|prod.env.bak|server.key.old|secrets.prod.yaml|#.env#|.env copy|a/.npmrc.orig|.id_rsa.swp|id_rsa_work|credentials (1).json|prod.secrets.yml|a.tfstate.backup|a.pem.2024-01-02|a.key.~1~|prod.env.local|kubeconfig|prod.kubeconfig|api/local.settings.json|.vault_pass.txt|.ssh/a.example'.split(
      '|',
    );
  const others =
    '.env.example|.env.example.bak|secrets.sample.yaml|id_rsa.pub|secrets.ts|api.key.ts|vite.env.d.ts|a.txt.bak|secretary.json|kubeconfig.go|kubeconfig/load.go'.split(
      '|',
    );
  expect([...secrets, ...others].filter(isSecretPath)).toEqual(secrets);
});
