import type { Agent } from '../agent/types';
import { UserError } from '../base/errors';
import { formatTokens } from '../protocol/format';
import type { Report } from '../protocol/report';
import { formatCompactionPreview } from './compaction-preview';
import { splitWord } from './line';
import type { Command } from './types';

const FORCE_FLAG = '--force';

/** Returns the report to show instead of summarising, if a summary would free little. */
async function buildConfirmationReport(agent: Agent, focus: string): Promise<Report | undefined> {
  const { summary, fold } = await agent.previewCompactions();
  if (!summary?.needsConfirmation) return undefined;
  const text = `A summary would free only ${formatCompactionPreview(summary)}, and would replace the verbatim record of the folded steps.`;
  const actions = [{ label: 'Compact anyway', command: `/compact ${FORCE_FLAG} ${focus}`.trimEnd(), icon: 'archive' }];
  return {
    title: 'Not compacted',
    blocks: [
      { type: 'text', text: fold ? `${text} A fold would free ${formatCompactionPreview(fold)}.` : text },
      { type: 'actions', actions: fold ? [{ label: 'Fold', command: '/fold', icon: 'fold' }, ...actions] : actions },
    ],
  };
}

export const compactCommand: Command = {
  name: 'compact',
  description: 'Summarise older history now, with a focus if you give one',
  arguments: '[focus]',
  palette: 'Compact Conversation (/compact)',
  async run(argument, agent) {
    const [firstWord, remainder] = splitWord(argument);
    const isForced = firstWord === FORCE_FLAG;
    const focus = isForced ? remainder : argument;
    // Without a record nothing is awaited first, so a prompt sent right after the command still waits for the summary.
    const hasRecord = agent.getContextContents().items.some(({ kind }) => kind === 'record');
    const report =
      !isForced && hasRecord && agent.activity.state === 'idle' && (await buildConfirmationReport(agent, focus));
    if (report) return { type: 'report', report };
    const outcome = await agent.compact(focus || undefined);
    if (!outcome.done) {
      if (outcome.why === 'failed') throw new UserError('compaction_failed', outcome.message);
      return { type: 'notice', text: outcome.message };
    }
    const { tokensBefore, tokensAfter, text } = outcome.event;
    return {
      type: 'logged',
      text: `Compacted from ~${formatTokens(tokensBefore)} to ~${formatTokens(tokensAfter)} tokens.\n\n${text}`,
    };
  },
};
