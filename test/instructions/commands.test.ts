import { symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { loadInstructions, loadPromptCommands } from '../../extension/instructions';
import { fillTemplate } from '../../extension/instructions/placeholders';
import { splitArguments } from '../../extension/base/text';
import { useSkill } from '../../extension/tools/use-skill';
import { createTestWorkspace, writeFiles } from '../support/fixtures';
import { createTempDirectory } from '../support/isolate';
import { InstructionFileReader } from '../../extension/instructions/reader';

const host = { sessionId: 's', workingDirectory: '/', attachFile: async () => [] };
const loadCommands = (workspace) => loadPromptCommands(new InstructionFileReader(workspace), { listPrompts: () => [] });
const skill = (fields, body = 'The steps.') => `---\n${fields}\n---\n${body}\n`;

describe('skills', () => {
  test('without skills, no section, tool or YAML parser is loaded', async () => {
    const loadYaml = vi.fn(() => ({}));
    vi.doMock('yaml', loadYaml);
    const workspace = createTestWorkspace({ '.claude/commands/plain.md': 'No front matter.' });
    expect([await loadInstructions(workspace), await useSkill.isConfigured(workspace)]).toMatchObject([
      { sections: [], warnings: [] },
      false,
    ]);
    expect(loadYaml).not.toHaveBeenCalled();
    vi.doUnmock('yaml');
  });

  test('are listed by name and description, and project skills take precedence', async () => {
    writeFiles(homedir(), {
      '.agents/skills/audit/SKILL.md': skill('description: Audits.'),
      '.claude/skills/ship/SKILL.md': skill('description: Shadowed.'),
    });
    const workspace = createTestWorkspace({ '.claude/skills/x/SKILL.md': skill('name: ship\ndescription: Ships.') });
    const [{ kind, text }] = (await loadInstructions(workspace)).sections;
    expect([kind, ...text.split('\n').slice(1)]).toEqual(['skills', '- audit: Audits.', '- ship: Ships.']);
  });

  test('the tool and the slash command load the same persistent instruction', async () => {
    const workspace = createTestWorkspace({
      '.agents/skills/ship/SKILL.md': skill('description: d', "awk '{print $1}'"),
    });
    expect(await useSkill.isConfigured(workspace)).toBe(true);
    const { instructions } = await useSkill.run({ name: 'ship' }, { workspace, log: { id: 's' } });
    expect(instructions).toEqual([
      { key: expect.stringMatching(/SKILL\.md$/), text: expect.stringContaining('{print $1}') },
    ]);
    const [command] = await loadCommands(workspace);
    expect(await command.expand('v2', host)).toEqual({
      text: expect.stringMatching(/ship[^]*v2$/),
      typed: '/ship v2',
      instructions,
    });
    await expect(useSkill.run({ name: 'shop' }, { workspace, log: { id: 's' } })).rejects.toThrow('There are: ship');
  });

  test('can be hidden from the model or from the menu', async () => {
    const workspace = createTestWorkspace({
      '.agents/skills/manual/SKILL.md': skill('disable-model-invocation: true'),
      '.agents/skills/quiet/SKILL.md': skill('user-invocable: false'),
    });
    expect((await loadCommands(workspace)).map(({ name }) => name)).toEqual(['manual']);
    expect((await loadInstructions(workspace)).sections[0].text).not.toContain('manual');
    await expect(useSkill.run({ name: 'manual' }, { workspace, log: { id: 's' } })).rejects.toThrow('no skill');
  });

  test.each([
    skill('description: Use when: asked'),
    skill('description: "Use when: asked"\nallowed-tools:\n  - Bash'),
    skill('description: >\n  Use when:\n  asked'),
    skill('description: Use when:\n  asked\nargument-hint: [a] [b]'),
    `\uFEFF\n${skill('description: Use when: asked')}`.replaceAll('\n', ' \r\n'),
    skill('name: a\ndescription:\u00A0Use when: asked'),
    '# Use when: asked\nThe steps.',
  ])('parses non-standard front matter: %j', async (text) => {
    expect(await loadCommands(createTestWorkspace({ '.agents/skills/a/SKILL.md': text }))).toMatchObject([
      { name: 'a', description: 'Use when: asked' },
    ]);
  });

  test('an invalid skill or one outside the workspace gives a warning, and the others load', async () => {
    const workspace = createTestWorkspace({
      '.agents/skills/bad/SKILL.md': skill('name: "open'),
      '.agents/skills/good/SKILL.md': skill('description: d'),
    });
    symlinkSync(
      writeFiles(createTempDirectory(), { 'SKILL.md': 'private' }),
      join(workspace.folders[0], '.agents/skills/link'),
    );
    expect((await loadInstructions(workspace)).warnings).toEqual([
      expect.stringMatching(/bad.SKILL\.md.*YAML/),
      expect.stringContaining('outside the workspace'),
    ]);
    expect((await loadCommands(workspace)).map(({ name }) => name)).toEqual(['good']);
  });
});

describe('custom commands', () => {
  test('are named by their path, and take arguments', async () => {
    writeFiles(homedir(), { '.agents/commands/hi.md': 'Say hi.' });
    const workspace = createTestWorkspace({
      '.claude/commands/git/fix.md': skill('argument-hint: [issue]', 'Fix #$1.'),
    });
    const commands = await loadCommands(workspace);
    expect(commands).toMatchObject([
      { name: 'git:fix', arguments: '[issue]', source: 'command' },
      { name: 'hi', description: 'Say hi.' },
    ]);
    expect(await commands[0].expand('12', host)).toEqual({ text: 'Fix #12.', typed: '/git:fix 12' });
  });

  test.each([
    ['Do $ARGUMENTS!', 'a "b c" $& $1', 'Do a "b c" $& $1!'],
    ['$2 then $1 then $3', 'a "b c"', 'b c then a then $3'],
    ["awk '{print $1}'", '', "awk '{print $1}'"],
    ['$0 then $1', 'a b', 'a then b'],
    ['$ARGUMENTS[1] is $1', 'a b', 'b is b'],
    ['\\$1 and \\$0, then $1', 'a', '$1 and \\$0, then a'],
    ["awk '{print $0}' $1", 'a', "awk '{print $0}' a"],
    ['Say $ARGUMENTS', '!`id`', 'Say !`id`'],
    ['A !`echo $1 "$2" $ARGUMENTS` B', '"a;b" $(c)', `A |echo 'a;b' ""'$(c)'"" 'a;b' '$(c)'| B`],
    ['Open $1', "C:\\a and don't stop", "Open C:\\a\n\nand don't stop"],
    ['It costs $10 or $1.50.', 'why "so"?', 'It costs $10 or $1.50.\n\nwhy "so"?'],
  ])('%j with %j', (body, argument, text) => {
    const { segments, unusedArguments } = fillTemplate(body, argument);
    expect([segments.join('|'), unusedArguments].filter(Boolean).join('\n\n')).toBe(text);
  });

  test('an argument that cannot be quoted inside a command substitution is rejected', () => {
    expect(() => fillTemplate('!`echo "$(basename $1)"`', '$(id)')).toThrow('cannot be used');
  });

  test('quoted arguments round-trip', () => {
    fc.assert(
      fc.property(fc.array(fc.string().filter((word) => !word.includes('"'))), (words) => {
        expect(splitArguments(words.map((word) => `"${word}"`).join(' '))).toEqual(words);
      }),
      { seed: 9 },
    );
  });
});
