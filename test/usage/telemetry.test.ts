import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createSession } from '../../extension/session/store';
import { settingsSchema } from '../../extension/settings/schema';
import { exportUsage, flushTelemetry, getTelemetryError } from '../../extension/usage/telemetry';
import { startAgent } from '../support/agent';
import { appendUsage } from './billing';

/** Starts a collector that accepts JSON-encoded OTLP. */
async function startCollector(status = 200) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, headers: request.headers, body: await json(request) });
    response.writeHead(status, { connection: 'close' }).end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const getDataPoints = (name: string) =>
    received
      .at(-1)
      .body.resourceMetrics[0].scopeMetrics[0].metrics.filter((metric) => metric.name === name)
      .flatMap((metric) => (metric.histogram ?? metric.sum).dataPoints)
      .map((point) => ({
        value: point.sum ?? point.asDouble,
        ...Object.fromEntries(point.attributes.map(({ key, value }) => [key, value.stringValue])),
      }));
  return { url: `http://127.0.0.1:${server.address().port}`, received, pointsOf: getDataPoints, server };
}

function exportSingleRequest(endpoint: string) {
  const log = createSession([], { save: false });
  exportUsage(appendUsage(log, { input: 100 }), log, settingsSchema.parse({ 'openTelemetry.endpoint': endpoint }));
}

it("exports a session's figures once, sub-agents included, with no prompt text", async () => {
  const collector = await startCollector();
  const { agent, fake } = await startAgent({
    settings: {
      'openTelemetry.endpoint': collector.url,
      'openTelemetry.headers': { 'x-team': 'payments' },
      'openTelemetry.user': 'dev-7',
      'openTelemetry.allocation': 'checkout',
    },
  });
  fake.queue({ calls: [{ name: 'delegate', input: { task: 'confidential task' } }] }, { text: 'confidential report' });
  await agent.send({ text: 'confidential prompt' });
  await flushTelemetry();

  const { total } = agent.ledger;
  const sum = (name: string, kind?: string) =>
    collector
      .pointsOf(name)
      .filter((point) => !kind || Object.values(point).includes(kind))
      .reduce((all, point) => all + point.value, 0);
  expect(total.requests).toBe(3);
  expect(sum('gen_ai.client.token.usage', 'input')).toBe(total.input);
  expect(sum('gen_ai.client.token.usage', 'output')).toBe(total.output);
  expect(sum('longwick.cache.tokens', 'read')).toBe(total.cacheRead);
  expect(sum('longwick.cost')).toBeCloseTo(total.cost, 12);
  expect(collector.pointsOf('gen_ai.client.operation.duration')[0]).toMatchObject({
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'anthropic',
    'gen_ai.request.model': fake.requests[0].body.model,
    'gen_ai.conversation.id': agent.log.id,
    'user.id': 'dev-7',
    'longwick.allocation': 'checkout',
  });
  expect(collector.received[0].headers['x-team']).toBe('payments');
  expect(JSON.stringify(collector.received)).not.toContain('confidential');
});

it.each(['', '/', '/v1/metrics'])('accepts an endpoint that ends in %j', async (ending) => {
  const { url, received } = await startCollector();
  exportSingleRequest(url + ending);
  await flushTelemetry();
  expect(received.map(({ path }) => path)).toEqual(['/v1/metrics']);
});

it('exports only while openTelemetry.endpoint is set', async () => {
  const { url, received, pointsOf: getDataPoints } = await startCollector();
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', url);
  onTestFinished(() => void vi.unstubAllEnvs());
  exportSingleRequest('');
  await flushTelemetry();
  expect(received).toEqual([]);

  exportSingleRequest(url);
  exportSingleRequest('');
  await expect.poll(() => received).toHaveLength(1);
  expect(getDataPoints('longwick.cost')).toMatchObject([{ value: 0.0002 }]);
});

it('records the error of a rejected periodic export, and shuts down without throwing', async () => {
  vi.useFakeTimers({ toFake: ['setInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  exportSingleRequest((await startCollector(401)).url);
  expect(await getTelemetryError()).toBeUndefined();
  await vi.advanceTimersToNextTimerAsync();
  await expect.poll(getTelemetryError, { timeout: 10_000 }).toContain('Unauthorized');
  await expect(flushTelemetry()).resolves.toBeUndefined();
});
