import { release } from 'node:os';
import { version } from '../../package.json';
import type { CheckResult } from '../agent/doctor/types';
import type { Agent } from '../agent/types';
import { UsageError } from '../base/errors';
import { formatCost, formatPlural, formatTokens } from '../protocol/format';
import type { ReportBlock, ReportRow } from '../protocol/report';
import { resolveServerConfig } from '../providers/presets';
import type { ModelInfo } from '../providers/types';
import type { Command } from './types';

const STATUS_ICONS: Record<CheckResult['status'], string> = {
  passed: 'pass',
  warning: 'warning',
  failed: 'error',
  skipped: 'circle-slash',
};

/** Shows only the host of the base URL, whose other parts may contain credentials. */
function buildModelRow(model: ModelInfo | undefined, { services }: Agent): ReportRow {
  if (!model) return { label: 'Model', value: 'none' };
  const { api, baseUrl, region } = resolveServerConfig(model.provider, services.host);
  const details = [
    baseUrl && `${api} API at ${URL.parse(baseUrl)?.host ?? 'an invalid address'}`,
    region,
    model.window ? `${formatTokens(model.window)} window` : 'window unknown',
  ];
  return { label: 'Model', value: model.ref, detail: details.filter(Boolean).join(' · ') };
}

function formatPlainText(blocks: ReportBlock[]): string {
  const formatRow = ({ label, value, detail }: ReportRow): string =>
    `- ${label}: ${[value, detail].filter(Boolean).join(' · ')}`;
  return blocks
    .flatMap((block) => (block.type === 'rows' ? [block.heading, ...block.rows.map(formatRow)].join('\n') : []))
    .join('\n\n');
}

export const doctorCommand: Command = {
  name: 'doctor',
  description: 'Check the model with three small paid requests, then the sandbox, git, ripgrep and MCP servers',
  palette: 'Check the Setup (/doctor)',
  async run(argument, agent) {
    if (argument) throw new UsageError('/doctor takes no argument. It checks the model that /model shows.');
    const previousEventId = agent.log.events.at(-1)?.id ?? -1;
    const { costNotice, checks, requests } = await agent.runDiagnostics();
    const { model } = await agent.getContextStatus();
    const { cost, input, output } = agent.ledger.getTotalsSince(previousEventId);
    const { host, redactor } = agent.services;
    const failureCount = checks.filter(({ status }) => status === 'failed').length;

    const checkRows = checks.map(({ name, status, detail }) => ({
      label: name,
      value: status,
      detail,
      icon: STATUS_ICONS[status],
    }));
    const environmentRows = [
      { label: 'Longwick', value: version, detail: host.editorVersion ?? 'command line' },
      {
        label: 'Platform',
        value: `${process.platform} ${process.arch}`,
        detail: `${release()} · Node ${process.version}`,
      },
      buildModelRow(model, agent),
      ...requests.map((detail, index) => ({ label: `Request ${index + 1}`, detail })),
      {
        label: 'Cost',
        value: cost || model?.prices ? `~${formatCost(cost)}` : 'unknown',
        detail: `${formatTokens(input + output)} tokens${costNotice ? ` · Estimate: ${costNotice}` : ''}`,
      },
    ];
    await redactor.refreshKeys();
    const blocks = redactor.redactValue<ReportBlock[]>([
      { type: 'rows', heading: 'Checks', rows: checkRows },
      { type: 'rows', heading: 'Environment', rows: environmentRows },
    ]);
    return {
      type: 'report',
      report: { title: 'Doctor', blocks, copyText: formatPlainText(blocks) },
      failure: failureCount ? `${formatPlural(failureCount, 'check')} failed.` : undefined,
    };
  },
};
