import { formatBudgetAmount } from '../agent/budgets';
import type { Agent } from '../agent/types';
import type { ReportRow } from '../protocol/report';
import { buildCostReport } from '../usage/cost-report';
import type { Command } from './types';

function buildBudgetRows(agent: Agent): ReportRow[] {
  return agent.getBudgets().map(({ key, limit, used }) => ({
    label: key,
    value: `${formatBudgetAmount(key, Math.max(0, limit - used))} left`,
    detail: `${formatBudgetAmount(key, used)} of ${formatBudgetAmount(key, limit)} used`,
  }));
}

export const costCommand: Command = {
  name: 'cost',
  description: 'Show what this session has cost, and what caching saved',
  palette: 'Show Cost (/cost)',
  run: async (_, agent) => ({
    type: 'report',
    report: buildCostReport(agent.ledger, agent.log, buildBudgetRows(agent)),
  }),
};
