import { expect, onTestFinished, test } from 'vitest';
import { openSession } from '../../extension/session/store';
import { runCli } from '../support/cli';
import { createTempDirectory } from '../support/isolate';
import { startLlamaServer } from './llama-server';

async function startSession(window) {
  const server = await startLlamaServer(window);
  onTestFinished(server.stop);
  const cwd = createTempDirectory();
  let started = false;
  async function sendPrompt(prompt) {
    const modelArguments = [
      '--model',
      'llamacpp/tiny.gguf',
      '--base-url',
      `${server.url}/v1`,
      ...(started ? ['--continue'] : []),
    ];
    const { stdout, stderr, code } = await runCli([...modelArguments, '-o', 'json', '-p', prompt], { cwd });
    expect(code, stderr).toBe(0);
    started = true;
    return JSON.parse(stdout);
  }
  return { server, send: sendPrompt };
}

test("over 90% of the second prompt comes from the server's cache", async () => {
  const { send: sendPrompt } = await startSession(32_768);
  const first = await sendPrompt('What is in this folder?');
  expect(first.usage.cached_input_tokens).toBe(0);
  const { usage } = await sendPrompt('And what else?');
  expect(usage.input_tokens).toBeGreaterThan(first.usage.input_tokens);
  expect(usage.cached_input_tokens / usage.input_tokens).toBeGreaterThan(0.9);
});

test('a session exceeds a 16k window, and continues without an overflow', async () => {
  const window = 16_384;
  const { server, send: sendPrompt } = await startSession(window);
  const notes = Array.from({ length: 14 }, (_, number) => `Note ${number}: ${'keep the wick short. '.repeat(60)}`);
  expect(notes.join('').length).toBeGreaterThan(window);

  let last;
  for (const note of notes) last = await sendPrompt(note);
  const log = openSession(last.session_id, { save: false });
  expect(log.getEventsByType('summary')).not.toEqual([]);
  expect(log.getEventsByType('user').map(({ text }) => text.trim())).toEqual(notes.map((note) => note.trim()));
  expect(server.log).not.toContain('exceeds the available context size');
  expect((await sendPrompt('/status')).result).toContain('16.4k');
});
