import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect } from 'vitest';
import { findFreePort } from '../../scripts/launch/port.js';
import { CHECKOUT, findProgram, runSync, TOOLS } from '../../scripts/launch/programs.js';
import { createTempDirectory } from '../support/isolate';

const BIN = join(TOOLS, 'llama/bin');

/** A real llama.cpp server with the tiny model, whose replies are noise and whose tokens are single characters. */
export async function startLlamaServer(window: number) {
  const program = findProgram('llama-server', BIN);
  if (!program) throw new Error('These tests need llama-server, and Python with gguf: see docs/development.md.');
  const model = join(createTempDirectory(), 'tiny.gguf');
  // The Python that comes with llama.cpp is the one known to have gguf.
  const python = program.startsWith(BIN) ? join(BIN, 'python3') : 'python3';
  runSync(python, [join(CHECKOUT, 'test/tiny-model/make_model.py'), model], { stdio: 'pipe' });

  const port = await findFreePort();
  const options = `--host 127.0.0.1 --port ${port} --ctx-size ${window} --parallel 1 --threads 1 --seed 1 --jinja`;
  const child = spawn(program, ['--model', model, ...options.split(' ')], { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  const server = {
    url: `http://127.0.0.1:${port}`,
    log: '',
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
  child.stderr.on('data', (chunk) => (server.log += chunk));
  try {
    await expect.poll(async () => (await fetch(`${server.url}/health`)).ok, { timeout: 60_000 }).toBe(true);
  } catch (cause) {
    await server.stop();
    throw new Error(`llama-server did not start:\n${server.log}`, { cause });
  }
  return server;
}
