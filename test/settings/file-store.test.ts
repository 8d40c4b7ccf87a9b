import { lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createFileSecretStore, FileSettings } from '../../extension/settings/file-store';
import { getConfigPath } from '../../extension/base/directories';
import { createTempDirectory } from '../support/isolate';

function writeSettingsFile(content) {
  mkdirSync(getConfigPath(), { recursive: true });
  writeFileSync(getConfigPath('settings.json'), content);
  return new FileSettings();
}
const readSettingsFile = () => readFileSync(getConfigPath('settings.json'), 'utf8');

test('the next read reflects a programmatic or manual change', async () => {
  const store = new FileSettings();
  expect(store.get().compactAt).toBe(0);
  await store.set('compactAt', 1);
  expect(store.get().compactAt).toBe(1);
  writeFileSync(getConfigPath('settings.json'), readSettingsFile().replace('1', '2'));
  expect(store.get().compactAt).toBe(2);
  await store.set('compactAt', undefined);
  expect(JSON.parse(readSettingsFile())).toEqual({});
});

test('a byte-order mark, CRLF, comments and trailing commas make no difference', async () => {
  const store = writeSettingsFile(
    '\uFEFF// mine\r\n{\r\n  "debug": true, // why\r\n  "allowCommands": ["ls",],\r\n}\r\n',
  );
  expect(store.get()).toMatchObject({ debug: true, allowCommands: ['ls'] });
  await store.set('toolOutput.mode', 'off');
  await store.set('allowCommands', undefined);
  expect(readSettingsFile()).toBe('// mine\r\n{\r\n  "toolOutput.mode": "off",\r\n  "debug": true, // why\r\n}\r\n');
});

test('any sequence of changes preserves comments and other values', async () => {
  const key = fc.constantFrom('compactAt', 'contextWindow', 'maxTurnTokens');
  const gap = fc.constantFrom('', ' ', '\n', '\r\n\t', ' /* NOTE, } */ ', ' // NOTE, "x"\n');
  const members = fc.array(fc.tuple(gap, key, fc.nat(99), gap), { maxLength: 4 });
  const changes = fc.array(fc.tuple(key, fc.option(fc.nat(99), { nil: undefined, freq: 2 })), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(gap, members, fc.boolean(), gap, changes, async (head, members, trailing, tail, changes) => {
      const body = members.map(([before, name, value, after]) => `${before}"${name}": ${value}${after}`).join(',');
      const text = `${head}{${body}${trailing && body ? ',' : ''}${tail}}`;
      const store = writeSettingsFile(text);
      const expected = Object.fromEntries(members.map(([, name, value]) => [name, value]));
      for (const [name, value] of changes) {
        await store.set(name, value);
        expected[name] = value ?? 0;
      }
      expect(store.get()).toMatchObject(expected);
      expect(readSettingsFile().split('NOTE').length).toBe(text.split('NOTE').length);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test.each(['', '// nothing yet'])('a setting can be added to a file that contains only %j', async (text) => {
  const store = writeSettingsFile(text);
  await store.set('debug', true);
  expect(store.get().debug).toBe(true);
  expect(readSettingsFile()).toContain(text);
});

test('an invalid value is reported, and setting it repairs the file', async () => {
  const store = writeSettingsFile('{ "foldEarly": "no" }');
  expect(() => store.get()).toThrow(/settings\.json: foldEarly: expected boolean.*config unset "foldEarly"/);
  await store.set('foldEarly', false);
  expect(store.get().foldEarly).toBe(false);
});

test('an unknown key is reported, and can be removed', async () => {
  const store = writeSettingsFile('{ "maxSesionCost": 5 }');
  expect(() => store.get()).toThrow(/"maxSesionCost" is not a setting\. Did you mean maxSessionCost\?/);
  expect(await store.removeUnknownKey('maxSesionCost')).toBe(true);
  expect(store.get().maxSessionCost).toBe(0);
});

test.each([
  [
    'a missing comma',
    '{\n  "debug": true\n  "compactAt": 5\n}',
    /settings\.json:3:3 is not valid JSON \(comma expected\)/,
  ],
  ['a list', '[]', /must hold one JSON object/],
  ['UTF-16', Buffer.from('\uFEFF{}', 'utf16le'), /Save it as JSON in UTF-8/],
  ['a huge size', ' '.repeat(1_000_001), /over 1 MB/],
])('a file with %s is named and never overwritten', async (_, content, message) => {
  const store = writeSettingsFile(content);
  expect(() => store.get()).toThrow(message);
  await expect(store.set('debug', false)).rejects.toThrow(message);
  expect(readFileSync(getConfigPath('settings.json')).equals(Buffer.from(content))).toBe(true);
});

test.skipIf(process.platform === 'win32')('a symlinked settings file stays a symlink', async () => {
  const target = join(createTempDirectory(), 'dotfile.json');
  writeFileSync(target, '{}');
  mkdirSync(getConfigPath(), { recursive: true });
  symlinkSync(target, getConfigPath('settings.json'));
  await new FileSettings().set('debug', true);
  expect(lstatSync(getConfigPath('settings.json')).isSymbolicLink()).toBe(true);
  expect(JSON.parse(readFileSync(target, 'utf8'))).toEqual({ debug: true });
});

test.skipIf(process.platform === 'win32')('secrets are kept for the owner only, and can be deleted', async () => {
  await Promise.all([createFileSecretStore().set('a', 'one'), createFileSecretStore().set('b', 'two')]);
  await createFileSecretStore().set('a', undefined);
  expect([await createFileSecretStore().get('a'), await createFileSecretStore().get('b')]).toEqual([undefined, 'two']);
  expect(readdirSync(getConfigPath())).toEqual(['secrets.json']);
  expect([getConfigPath(), getConfigPath('secrets.json')].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
});
