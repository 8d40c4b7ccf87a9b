import { randomUUID } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { basename } from 'node:path';
import type { Counter, Histogram } from '@opentelemetry/api';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { getErrorMessage } from '../base/errors';
import { getProxyAgent } from '../providers/http';
import type { SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';
import type { Settings } from '../settings/schema';
import { toUsageTotals } from './ledger';

const EXPORT_INTERVAL_MS = 30_000;
/** Maximum delay that an unresponsive collector adds to the end of a run. */
const EXPORT_TIMEOUT_MS = 3000;
// Bucket boundaries recommended by the GenAI semantic conventions.
const TOKEN_BUCKETS = Array.from({ length: 14 }, (_, power) => 4 ** power);
const SECOND_BUCKETS = Array.from({ length: 14 }, (_, power) => 0.01 * 2 ** power);

/** `endpoint` is the collector's base URL or its full metrics URL. */
function getMetricsUrl(endpoint: string): URL {
  const url = new URL(endpoint);
  url.pathname = url.pathname.replace(/(\/v1\/metrics)?\/?$/, '/v1/metrics');
  return url;
}

/**
 * Exports token and cost metrics to one OTLP/HTTP collector. It registers no globals, because extensions share the
 * process.
 */
export class Collector {
  lastExportError: string | undefined;
  private readonly provider: MeterProvider;
  private readonly tokens: Histogram;
  private readonly duration: Histogram;
  private readonly cacheTokens: Counter;
  private readonly cost: Counter;
  private readonly unpriced: Counter;

  constructor(endpoint: string, headers: Record<string, string>) {
    const url = getMetricsUrl(endpoint);
    const exporter = new OTLPMetricExporter({
      url: url.href,
      headers,
      timeoutMillis: EXPORT_TIMEOUT_MS,
      httpAgentOptions: async () =>
        (await getProxyAgent(url)) ?? (url.protocol === 'https:' ? https : http).globalAgent,
    });
    // The SDK reports a failed export only to a global handler.
    const send = exporter.export.bind(exporter);
    exporter.export = (metrics, done) =>
      send(metrics, (result) => {
        this.lastExportError = result.error && getErrorMessage(result.error);
        done(result);
      });

    this.provider = new MeterProvider({
      // Counters start at zero in each process, so each process needs its own series.
      resource: resourceFromAttributes({ 'service.name': 'longwick', 'service.instance.id': randomUUID() }),
      readers: [new PeriodicExportingMetricReader({ exporter, exportIntervalMillis: EXPORT_INTERVAL_MS })],
    });
    const meter = this.provider.getMeter('longwick');
    this.tokens = meter.createHistogram('gen_ai.client.token.usage', {
      description: 'Input and output tokens of a request. Input includes cached tokens.',
      unit: '{token}',
      advice: { explicitBucketBoundaries: TOKEN_BUCKETS },
    });
    this.duration = meter.createHistogram('gen_ai.client.operation.duration', {
      description: 'How long a request took.',
      unit: 's',
      advice: { explicitBucketBoundaries: SECOND_BUCKETS },
    });
    this.cacheTokens = meter.createCounter('longwick.cache.tokens', {
      description: 'Input tokens read from or written to the prompt cache.',
      unit: '{token}',
    });
    this.cost = meter.createCounter('longwick.cost', { description: 'Estimated cost in dollars.', unit: '{USD}' });
    this.unpriced = meter.createCounter('longwick.unpriced_requests', {
      description: 'Requests to a model with no price, which the cost leaves out.',
      unit: '{request}',
    });
  }

  recordUsage(billed: SessionEvent<'usage'>, log: SessionLog, settings: Settings): void {
    const [provider, ...model] = billed.model.split('/');
    const allAttributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': provider,
      'gen_ai.request.model': model.join('/'),
      'gen_ai.conversation.id': log.id,
      'user.id': settings['openTelemetry.user'],
      'longwick.allocation': settings['openTelemetry.allocation'],
      'longwick.project': basename(log.folders[0] ?? ''),
      'longwick.purpose': billed.purpose,
    };
    const attributes = Object.fromEntries(Object.entries(allAttributes).filter(([, value]) => value));
    const totals = toUsageTotals(billed);

    this.tokens.record(totals.input, { ...attributes, 'gen_ai.token.type': 'input' });
    this.tokens.record(totals.output, { ...attributes, 'gen_ai.token.type': 'output' });
    this.duration.record((billed.at - billed.startedAt) / 1000, attributes);
    if (billed.usage.cacheReported) {
      this.cacheTokens.add(totals.cacheRead, { ...attributes, 'longwick.cache.operation': 'read' });
      this.cacheTokens.add(totals.cacheWrite, { ...attributes, 'longwick.cache.operation': 'write' });
    }
    if (billed.cost === null) this.unpriced.add(1, attributes);
    else this.cost.add(billed.cost, attributes);
  }

  /** Exports pending metrics. Errors are ignored, so an unavailable collector does not fail the run. */
  async close(): Promise<void> {
    await this.provider.shutdown().catch(() => undefined);
  }
}
