// otel-tui is a build of the OpenTelemetry Collector, with its OTLP receiver, that shows what arrives on a terminal.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { createSession } from '../../extension/session/store';
import { settingsSchema } from '../../extension/settings/schema';
import { exportUsage, flushTelemetry } from '../../extension/usage/telemetry';
import { findFreePort } from '../../scripts/launch/port.js';
import { findProgram, TOOLS } from '../../scripts/launch/programs.js';
import { appendUsage } from '../usage/billing';

const POLL_OPTIONS = { timeout: 60_000 };

async function startCollector() {
  const program = findProgram('otel-tui', join(TOOLS, 'otel-tui', 'bin'));
  if (!program) throw new Error('Install the collector: micromamba create -p .tools/otel-tui -c conda-forge otel-tui');
  const [http, grpc] = await Promise.all([findFreePort(), findFreePort()]);
  const command = `exec "$COLLECTOR" --host 127.0.0.1 --http ${http} --grpc ${grpc} --disable-internal-metrics`;
  // `script` gives it the terminal that it needs.
  const child = spawn('script', ['-qfc', `stty cols 300 rows 60; ${command}`, '/dev/null'], {
    env: { ...process.env, TERM: 'xterm', COLLECTOR: program, AUTH_TOKEN: 'collector-token' },
  });
  onTestFinished(() => void child.kill());
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
  const getScreenText = () => stripVTControlCharacters(output);
  const url = `http://127.0.0.1:${http}`;
  await expect.poll(getScreenText, POLL_OPTIONS).toContain('Traces');
  await expect.poll(async () => (await fetch(url)).status, POLL_OPTIONS).toBe(401);
  return { url, screen: getScreenText, press: (keys: string) => child.stdin.write(keys) };
}

it('a real collector accepts the export', async () => {
  const { url, screen: getScreenText, press } = await startCollector();
  const log = createSession([], { save: false });
  const settings = settingsSchema.parse({
    'openTelemetry.endpoint': url,
    'openTelemetry.headers': { Authorization: 'Bearer collector-token' },
  });
  exportUsage(appendUsage(log, { input: 100, cacheRead: 900, output: 20 }), log, settings);
  await flushTelemetry();

  press('\t');
  for (const name of ['gen_ai.client.token.usage', 'gen_ai.client.operation.duration', 'longwick.cost']) {
    await expect.poll(getScreenText, POLL_OPTIONS).toContain(name);
  }
});
