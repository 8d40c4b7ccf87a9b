import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseBash } from '../../extension/permissions/bash';
import { isReadOnly, evaluateCommand } from '../../extension/permissions/commands';
import { createTestWorkspace } from '../support/fixtures';
import { createTempDirectory } from '../support/isolate';

const workspace = createTestWorkspace({ 'web/a.txt': '', 'web/.env': '' });
const ALLOWED = ['npm test', 'git status', 'grep', 'echo', 'CI=1 make', 'git commit -m "wip"', 'make > build.log'];
const permission = (command, more?) => ({ command, cwd: workspace.folders[0], shell: 'posix', ...more });
const evaluateLine = (command, more?) => evaluateCommand(permission(command, more), ALLOWED, workspace);

test.each([
  'npm test',
  '  npm   test -- --run "a b" \'c d\'\n',
  '"npm" te\'st\'',
  'npm test 2>&1 | grep -v "^ok\\|skip$"',
  'npm test >/dev/null 2>&1 && git status; echo done',
  'npm test 2> /dev/null || echo "failed: $?"',
  '# check\nnpm test # all\n\ngit status',
  '(npm test) && echo "$(git status) in $PWD"',
  'grep -rn --include=*.ts größe web',
  'cd web && npm test',
  'CI=1 make all',
  'git commit -m wip',
  'make > build.log',
])('allowed: %j', async (line) => {
  expect((await evaluateLine(line)).allowed).toBe(true);
});

test.each([
  ...['&&', '||', ';', '|', '|&', '&', '\n', '\r'].map((joint) => `npm test ${joint} touch x`),
  ...['$(touch x)', '"$(touch x)"', '`touch x`', '"`touch x`"', '<(touch x)', '${a:-$(touch x)}'].map(
    (w) => `echo ${w}`,
  ),
  ...['> x', '>> x', '2> x', '&> x', '>& x', '< x', '>/dev/null/../x', '> /dev/nullx'].map((to) => `npm test ${to}`),
  'grep a <<EOF\n$(touch x)\nEOF',
  'echo $(echo $(touch x))',
  'echo $((a))',
  'echo a#b; touch x',
  'echo "a\\"; touch x',
  'NODE_OPTIONS=--inspect npm test',
  'PATH=.; npm test',
  'export A=1; npm test',
  'CI=2 make',
  'make',
  'make > build.log; touch x',
  'npm testing',
  'npm install test',
  'npm $what',
  'npm tes?',
  'git {status,push}',
  './npm test',
  'npm\u00a0test',
  'npm test\\\n-x',
  'npm() { touch x; }; npm test',
  'for a in b; do touch x; done',
  'cd .. && npm test',
  'cd && npm test',
  'cd - && npm test',
  'cd web && cd ../.. && npm test',
  'npm test &',
  `echo ${'a'.repeat(5000)}`,
  '',
])('asks: %j', async (line) => {
  expect((await evaluateLine(line)).allowed).toBe(false);
});

test('a prefix does not apply outside the workspace', async () => {
  expect((await evaluateLine('npm test', { cwd: createTempDirectory() })).allowed).toBe(false);
});

test('PowerShell matches only a single command of plain words', async () => {
  const allowed = async (line) => (await evaluateLine(line, { shell: 'powershell' })).allowed;
  expect(await allowed('npm test -- .\\src\\a.ts')).toBe(true);
  for (const rest of ['; del x', '(del x)', '@args', '"a"', "'a'", '| echo', '--% a', '\ndel x', '$a'])
    expect(await allowed(`npm test ${rest}`), rest).toBe(false);
});

test.each([
  ['npm run build -- --watch', ['npm run build']],
  ['cargo test --all && cargo test x | head -3', ['cargo test', 'head']],
  ['python3 -m pytest tests/a.py', ['python3 -m pytest']],
  ['tsc --noEmit', ['tsc --noEmit']],
  ['node --test test/a.test.js', ['node --test']],
  ['gh pr view 12 --json title', ['gh pr view']],
  ['pytest -x tests/a.py', ['pytest']],
  [
    `git add -A && git commit -m "$(cat <<'EOF'\nDon't run \`rm\`\n\n${'text '.repeat(1000)}\nEOF\n)"`,
    ['git add', 'git commit'],
  ],
  // Not literal here-documents: an unquoted delimiter, an early delimiter, and text inside single quotes.
  ...[
    'git commit -m "$(cat <<EOF\n$(touch x)\nEOF\n)"',
    `git commit -m "$(cat <<'EOF'\nEOF\ntouch x\nEOF\n)"`,
    `git commit -m '"$(cat <<'EOF'\n'; touch x; '\nEOF\n)"'`,
  ].map((line) => [line, undefined]),
  ['git -C web log', ['git -C web log']],
  ['DEBUG=1 npm start', ['DEBUG=1 npm start']],
  ...['rm -rf dist', 'sudo ls', '/bin/sh a.sh', 'node -e "1 + 1"', 'echo 1 | python3', 'npm run', 'ls > x', '$a b'].map(
    (line) => [line, undefined],
  ),
])('"always" for %j covers %j', async (line, missing) => {
  expect(await evaluateLine(line)).toEqual({ allowed: false, missing });
  if (missing) expect((await evaluateCommand(permission(line), missing, workspace)).allowed).toBe(true);
});

test.each([
  ['git --no-pager log --oneline HEAD~3..HEAD | head -20', true],
  ['cd web && ls -la *.txt; find . -name "*.ts"', true],
  ['git diff --output=x', false],
  ['git -c core.pager=x log', false],
  ['git stash', false],
  ['git diff *', false],
  ['find . -delete', false],
  ['find . "-exec" touch x ";"', false],
  ['rg --pre x a', false],
  ['cat a > b', false],
  ['ls $(touch x)', false],
  ['A=1 ls', false],
  ['sed -i s/a/b/ x', false],
])('read-only: %j is %s', async (line, expected) => {
  expect(await isReadOnly(permission(line))).toBe(expected);
});

test.skipIf(process.platform === 'win32')('bash runs only what the parse lists, with those words', async () => {
  const directory = createTempDirectory();
  const log = join(createTempDirectory(), 'calls');
  // With an invalid PATH, bash calls this handler for every command.
  const recorder = `PATH=/nonexistent; command_not_found_handle() { printf '%s\\1' "$@" $'\\2' >> ${log}; }`;
  const fragments = [
    'aa',
    'bb',
    ' ',
    ' ',
    ' aa',
    ' bb',
    ';',
    '&&',
    '\n',
    '"',
    "'",
    '\\',
    '#',
    '$',
    '$(',
    '(',
    ')',
    '`',
  ];
  const more = ['=', '>', '2>&1', ' >/dev/null', '{', '}', '!', '-', '"a b"', "'c'", '$(bb)', '"\\""', '\t', '$x', '2'];
  const tails = fc.array(fc.constantFrom(...fragments, ...more), { maxLength: 7 });
  let compared = 0;
  await fc.assert(
    fc.asyncProperty(tails, async (tail) => {
      const line = `aa ${tail.join('')}`;
      const listed = await parseBash(line);
      if (!listed) return;
      compared++;
      writeFileSync(log, '');
      spawnSync('bash', ['-c', `${recorder}\n${line}`], { cwd: directory, stdio: 'ignore' });
      for (const call of readFileSync(log, 'utf8').split('\x02\x01').filter(Boolean)) {
        const ran = call.split('\x01').slice(0, -1);
        const matches = (words) => {
          const named = words.slice(words.findIndex((word) => !/^\w+=/.test(word ?? '')));
          const known = named.includes(undefined) ? named.indexOf(undefined) : Infinity;
          return JSON.stringify(named.slice(0, known)) === JSON.stringify(ran.slice(0, known));
        };
        expect(listed.some(matches), JSON.stringify({ line, ran, listed })).toBe(true);
      }
      expect(readdirSync(directory)).toEqual([]);
    }),
    { seed: 7, numRuns: 600 },
  );
  expect(compared).toBeGreaterThan(60);
});

test.each([
  ['tail -20 web/a.txt', true],
  ['grep -c /api/users web/a.txt /dev/null', true],
  ['ls web/*.txt', true],
  ['git diff --stat web', true],
  ['tail web/.env', false],
  ['cd web && tail .env', false],
  ['tail web/.e*', false],
  ['tail ~/notes', false],
  ['ls ..', false],
  ['git diff --output=web/a.txt', false],
])('an allowed read-only command is limited to non-secret workspace files: %j is %s', async (line, allowed) => {
  expect(await evaluateCommand(permission(line), ['tail', 'grep', 'ls', 'git diff'], workspace)).toEqual({ allowed });
});
