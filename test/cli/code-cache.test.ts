import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getCachePath } from '../../extension/base/directories';
import { startProject } from './support';

const listCachePaths = () => readdirSync(getCachePath('compiled')).map((name) => getCachePath('compiled', name));

test('a damaged code cache is replaced', async () => {
  const { run } = await startProject();
  await run(['-p', 'One.']);
  expect(listCachePaths()).not.toEqual([]);
  const zeroAfterHeader = (bytes) => Buffer.from(bytes).fill(0, 100);
  for (const path of listCachePaths()) writeFileSync(path, zeroAfterHeader(readFileSync(path)));
  expect(await run(['-p', 'Two.'])).toMatchObject({ code: 0, stdout: 'Done.\n' });
  for (const path of listCachePaths()) expect(readFileSync(path).subarray(100).some(Boolean)).toBe(true);
});

test('a cache directory that cannot be created is no failure', async () => {
  const { run } = await startProject();
  mkdirSync(getCachePath(), { recursive: true });
  writeFileSync(getCachePath('compiled'), '');
  expect(await run(['-p', 'One.'])).toMatchObject({ code: 0, stdout: 'Done.\n' });
});
