import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { runCli } from '../support/cli';
import { startDemo } from './index';

let demo;
const run = (...args) => runCli(args, { cwd: demo.directory, env: demo.env });
const send = async (...args) => JSON.parse((await run('-o', 'json', ...args)).stdout);

beforeEach(async () => {
  demo = await startDemo(0);
  for (const [key, value] of Object.entries(demo.settings)) {
    if (key.startsWith('longwick.')) await run('config', 'set', key.replace('longwick.', ''), String(value));
  }
}, 60_000);
afterEach(async () => {
  await demo.fake.close();
  demo.removeFiles();
});

test('the script shows each feature with the real loop and tools', { timeout: 90_000 }, async () => {
  const first = await send('--yes', '-p', 'Go');
  expect(first.result).toMatch(/^Fixed in/);
  expect(first.usage.cached_input_tokens).toBeGreaterThan(first.usage.input_tokens / 2);
  expect(readFileSync(join(demo.directory, 'src/pricing.js'), 'utf8')).toContain('>= BULK_QUANTITY');
  expect((await send('--continue', '-p', 'More')).result).toMatch(/^That is the end/);
  await send('--continue', '-p', '/compact');
  expect((await send('--continue', '-p', 'More')).result).toMatch(/^The script is over/);

  const transcript = join(demo.env.XDG_STATE_HOME, 'longwick/sessions', first.session_id, 'transcript.jsonl');
  const events = readFileSync(transcript, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const findToolResult = (name) => events.find((event) => event.type === 'tool_result' && event.name === name);
  expect(events.map(({ type }) => type)).toEqual(expect.arrayContaining(['plan', 'delegation', 'fold', 'summary']));
  expect(findToolResult('shell').text).not.toContain('WRONG');
  expect(findToolResult('read_tool_result').text).toContain('WRONG order 457');
  expect(findToolResult('delegate').text).toContain('src/receipt.js');
  expect(findToolResult('search_history').text).toContain('order 457');
  expect(demo.fake.requests.filter((request) => request.rejected)).toEqual([]);
});

test('the script reports a refused step, and continues once it is allowed', { timeout: 90_000 }, async () => {
  expect((await send('-p', 'Go')).result).toMatch(/refused/);
  expect((await send('--continue', '--yes', '-p', 'Again')).result).toMatch(/^Fixed in/);
});
