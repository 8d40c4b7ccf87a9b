import fc from 'fast-check';
import { expect, test } from 'vitest';
import { builtInCommands, isSlashCommand } from '../../extension/commands';
import { splitWord } from '../../extension/commands/line';
import { UserError } from '../../extension/base/errors';
import { startChat } from './support';

const skill = { '.agents/skills/deploy/SKILL.md': '---\nname: deploy\ndescription: Ship it\n---\nRun the script.' };

test('each palette title ends in its command', () => {
  for (const { name, palette } of builtInCommands) if (palette) expect(palette).toMatch(` (/${name})`);
  expect(builtInCommands.map(({ palette }) => palette)).toEqual(
    expect.arrayContaining(['Compact Conversation (/compact)', 'Auto-Compact (/autocompact)']),
  );
});

test.each([
  ['/help', true],
  [' /pin a\nb', true],
  ['/server:prompt x', true],
  ['/', true],
  ['/usr/bin/x fails', false],
  ['// a comment', false],
  ['/* so is this */', false],
  ['/ 2 is half', false],
  ['run /help', false],
])('%j is a command: %s', (line, expected) => {
  expect(isSlashCommand(line)).toBe(expected);
});

test('splitting off a word loses only spacing', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('a', '😀', ' ', '\n', '\t') }), (text) => {
      const [word, rest] = splitWord(text);
      expect(word).not.toMatch(/\s/);
      expect(text.endsWith(rest)).toBe(true);
      expect((word + rest).replace(/\s/g, '')).toBe(text.replace(/\s/g, ''));
    }),
    { seed: 1 },
  );
});

test('/help has the built-in commands only; a slash and completion have skills too', async () => {
  const { getOutput, complete, run } = await startChat({ files: skill });
  expect(await getOutput('/help')).toContain('/compact [focus]');
  expect(await getOutput('/help')).not.toMatch(/\/deploy|\/usage/);
  expect(await getOutput('/')).toMatch(/\/compact.*\/deploy/s);
  expect((await complete('/dep')).map((line) => line.trim())).toEqual(['/deploy']);
  expect(await complete('/comp')).toEqual(['/compact ', '/autocompact ']);
  expect(await run('/deploy to staging')).toMatchObject({ type: 'prompt', prompt: { typed: '/deploy to staging' } });
});

test("a custom command with a built-in's name does not shadow it, and runs under a prefix", async () => {
  const { run, getOutput, complete } = await startChat({
    files: { '.claude/commands/help.md': 'Explain $ARGUMENTS.' },
  });
  expect(await getOutput('/help')).toContain('/compact [focus]');
  expect((await complete('/help')).map((line) => line.trim())).toEqual(['/help', '/my:help']);
  expect(await run('/my:help tabs')).toMatchObject({ prompt: { text: 'Explain tabs.', typed: '/my:help tabs' } });
});

test('an unknown command gets a suggestion', async () => {
  const { run } = await startChat({ files: skill });
  await expect(run('/delpoy')).rejects.toThrow('Did you mean /deploy?');
  await expect(run('/xylophone')).rejects.toThrow(/no command \/xylophone\. A slash/);
});

test.skipIf(process.platform === 'win32')('a sentence that starts with a top-level directory is a prompt', async () => {
  const { run } = await startChat();
  expect(await run('/etc is read-only')).toEqual({ type: 'prompt', prompt: { text: '/etc is read-only' } });
});

test('any argument yields a result or a UserError, and the session stays usable', async () => {
  const { run, complete, runTurn, agent } = await startChat();
  await runTurn('hello');
  const names = builtInCommands.map(({ name }) => name).filter((name) => name !== 'login');
  const verbs = ['get', 'set', 'edit', 'undo', 'summary', 'restore', 'remove', 'message', 'on', 'constructor'];
  const word = fc.oneof(fc.string({ maxLength: 6 }), fc.nat(12).map(String), fc.constantFrom(...verbs));
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...names), fc.array(word, { maxLength: 3 }), async (name, words) => {
      const line = `/${name} ${words.join(' ')}`;
      if (!['model', 'config'].includes(name)) await complete(line);
      await run(line).catch((error) => expect(error).toBeInstanceOf(UserError));
    }),
    { seed: 1, numRuns: 400 },
  );
  expect(await agent.send({ text: 'still there?' })).toMatchObject({ ending: 'end_turn' });
});
