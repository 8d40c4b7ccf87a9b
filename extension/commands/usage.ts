import type { Agent } from '../agent/types';
import type { ReportBlock } from '../protocol/report';
import type { Provider, QuotaWindow } from '../providers/types';
import type { Command } from './types';

/** Long enough for a helper program to start and answer. */
const QUOTA_TIMEOUT_MS = 20_000;

async function findQuotaProvider(agent: Agent): Promise<Provider | undefined> {
  const { model } = await agent.getContextStatus();
  const provider = model && (await agent.services.providers.get(model.provider));
  return provider?.reportsQuota?.() ? provider : undefined;
}

function buildQuotaBar({ label, usedFraction, resetsAt, detail }: QuotaWindow): ReportBlock {
  const reset = resetsAt && new Date(resetsAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long' });
  const caption = [`${(usedFraction * 100).toFixed(1)}% used`, detail, reset && `resets ${reset}`];
  return {
    type: 'bar',
    label,
    fraction: Math.min(Math.max(usedFraction, 0), 1),
    caption: caption.filter(Boolean).join(' · '),
  };
}

export const usageCommand: Command = {
  name: 'usage',
  description: "Show how much of the provider's own limits is used",
  palette: 'Show Provider Limits (/usage)',
  available: async (agent) => Boolean(await findQuotaProvider(agent)),
  async run(_, agent) {
    const quota = await (await findQuotaProvider(agent))?.quota?.(AbortSignal.timeout(QUOTA_TIMEOUT_MS));
    if (!quota) {
      return { type: 'notice', text: 'This provider has reported no limits. /cost shows what the session has used.' };
    }
    const blocks = quota.windows.map(buildQuotaBar);
    if (quota.note) {
      blocks.push({ type: 'text', text: quota.note.text }, { type: 'link', text: 'Usage page', url: quota.note.url });
    }
    return { type: 'report', report: { title: `Provider limits${quota.plan ? ` (${quota.plan} plan)` : ''}`, blocks } };
  },
};
