import { expect, it, onTestFinished } from 'vitest';
import { UserError } from '../../extension/base/errors';
import { logError, logger, setLogSink } from '../../extension/base/logger';
import { KEY, MODEL, saveSettings, startProject } from '../cli/support';
import { MODELS, startAgent } from '../support/agent';
import { createCallReply } from '../support/scripted-replies';

function captureLog() {
  const entries = [];
  setLogSink((level, entry) => entries.push(`[${level}] ${entry}`));
  onTestFinished(() => setLogSink(undefined));
  return () => entries.join('\n');
}

it.each(Object.keys(MODELS))('logs the requests and retries of %s without prompt text or keys', async (api) => {
  const getLog = captureLog();
  const { agent, fake } = await startAgent({ api, files: { 'CONFIDENTIAL.txt': 'CONFIDENTIAL content' } });
  const body = { error: { message: `CONFIDENTIAL echo ${process.env.ANTHROPIC_API_KEY}` } };
  const headers = { 'retry-after-ms': '1', [api === 'anthropic' ? 'request-id' : 'x-request-id']: 'req_123' };
  fake.queue(
    { error: { status: 503, body, headers } },
    createCallReply('read_file', { path: 'CONFIDENTIAL.txt' }, { text: 'CONFIDENTIAL reply' }),
    { error: { status: 400, body } },
  );
  await agent.send({ text: 'CONFIDENTIAL prompt' });
  logger.info('Server output', { line: `key ${process.env.ANTHROPIC_API_KEY}` });

  expect(getLog()).toMatch(/status=503 requestId=req_123 headersMs=\d+/);
  expect(getLog()).toMatch(/\[warn\] Model request failed .*attempt=1 durationMs=\d+ code=provider_overloaded/);
  expect(getLog()).toMatch(/retry scheduled .*delayMs=1\b/);
  expect(getLog()).toMatch(new RegExp(`finished .*model=${MODELS[api]} purpose=step attempt=2 durationMs=\\d+`));
  expect(getLog()).toContain('line="key [key removed]"');
  expect(getLog()).not.toMatch(/CONFIDENTIAL|key-0123456789/);
});

it('logs the stack and causes of an unexpected error without their messages', async () => {
  const getLog = captureLog();
  const { agent } = await startAgent();
  const cause = Object.assign(new Error('CONFIDENTIAL cause'), { code: 'EIO' });
  agent.services.providers.resolve = () => {
    throw new TypeError('CONFIDENTIAL\n    at CONFIDENTIAL (a.js:1:2)', { cause });
  };
  expect((await agent.send({ text: 'Work' })).ending).toBe('error');
  expect(getLog()).toMatch(/\[error\] .*\nTypeError\n {4}at .*diagnostics.test[^]*Caused by: Error EIO\n {4}at /);
  expect(getLog()).not.toContain('CONFIDENTIAL');
});

it('logs an expected error by its code, and each field on one line', () => {
  const getLog = captureLog();
  logError('Failed', new UserError('example', 'CONFIDENTIAL'), { line: 'a\nb', absent: undefined });
  expect(getLog()).toBe('[debug] Failed line="a\\nb" code=example');
});

it('writes the log to standard error only under debug', { timeout: 120_000 }, async () => {
  const { run } = await startProject();
  const args = ['--model', MODEL, '-o', 'json', '-p', 'CONFIDENTIAL'];
  expect((await run(args)).stderr).not.toContain('[info]');
  saveSettings({ debug: true });
  const { stdout, stderr } = await run(args);
  expect(JSON.parse(stdout).stop_reason).toBe('end_turn');
  expect(stderr).toContain(`model=${MODEL}`);
  expect(stderr).not.toMatch(new RegExp(`CONFIDENTIAL|${KEY}`));
});
