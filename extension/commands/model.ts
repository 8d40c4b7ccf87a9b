import type { Agent } from '../agent/types';
import { formatTokens, formatPlural } from '../protocol/format';
import type { Report, ReportBlock } from '../protocol/report';
import type { ModelInfo } from '../providers/types';
import { type Effort, EFFORTS } from '../settings/schema';
import { createUsageError, filterCompletions } from './arguments';
import { splitWord } from './line';
import type { Command } from './types';

/** A gateway offers hundreds; completion searches them all. */
const MAX_ROWS = 60;
const EFFORT_WORDS: string[] = ['default', ...EFFORTS];

function describeModel({ window, prices, subscription }: ModelInfo): string {
  const price = subscription ? 'subscription' : prices && `$${prices.input} in, $${prices.output} out per million`;
  return [window && `${formatTokens(window)} window`, price].filter(Boolean).join(' · ');
}

function formatModelAndEffort(ref: string, effort: Effort | undefined): string {
  return effort ? `${ref} (${effort})` : ref;
}

/** With `query`, the list is the panel's picker: it has a filter, and a choice also becomes the default. */
async function listModels(agent: Agent, query?: string): Promise<Report> {
  const [{ model, effort }, available] = await Promise.all([
    agent.getContextStatus(),
    agent.services.providers.listModels(),
  ]);
  const words = query?.toLowerCase().split(/\s+/) ?? [];
  const models = available.filter(({ ref, name }) =>
    words.every((word) => `${ref} ${name}`.toLowerCase().includes(word)),
  );
  const command = query === undefined ? '/model' : '/model --save';
  const rows = models.slice(0, MAX_ROWS).map((offered) => ({
    label: offered.ref,
    detail: describeModel(offered),
    current: offered.ref === model?.ref,
    actions: [{ label: 'Use', command: `${command} ${offered.ref}`, icon: 'arrow-right', primary: true as const }],
  }));
  const none = 'No provider is ready. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, start a local server, or use /login.';
  const blocks: ReportBlock[] = [
    rows.length ? { type: 'rows', rows } : { type: 'text', text: available.length ? 'No model matches.' : none },
  ];
  if (models.length > MAX_ROWS) {
    const text = `And ${formatPlural(models.length - MAX_ROWS, 'other model')}; /model PROVIDER/ID takes any of them.`;
    blocks.push({ type: 'text', text, muted: true });
  }
  if (query === undefined)
    return { title: model ? `Model: ${formatModelAndEffort(model.ref, effort)}` : 'No model is chosen', blocks };
  blocks.push({
    type: 'text',
    text: '"Longwick: Choose Model and Effort" in the palette also adds providers.',
    muted: true,
  });
  const filter = { label: 'Search models', command: '/model --pick', text: query };
  return { title: 'Model for this session and new ones', blocks, filter };
}

function checkEffort(word: string, model: ModelInfo): Effort | undefined {
  const effort = model.efforts.find((known) => known === word.toLowerCase());
  if (effort || word.toLowerCase() === 'default') return effort;
  const choices = model.efforts.length ? `Choose ${model.efforts.join(', ')} or default.` : 'It has no such setting.';
  throw createUsageError(modelCommand, `${model.ref} does not take the effort "${word}". ${choices}`);
}

export const modelCommand: Command = {
  name: 'model',
  description: "List the models, or switch this session's model and effort",
  arguments: '[PROVIDER/ID] [effort]',
  palette: 'Show Models (/model)',
  async complete(typed, agent) {
    const models = await agent.services.providers.listModels();
    const [ref] = splitWord(typed);
    if (ref === typed)
      return filterCompletions(
        typed,
        models.map((model) => ({ value: model.ref, detail: describeModel(model) })),
      );
    const efforts = models.find((model) => model.ref === ref)?.efforts ?? [];
    return filterCompletions(
      typed,
      efforts.map((effort) => ({ value: `${ref} ${effort}`, label: effort })),
    );
  },
  async run(line, agent) {
    const [flag, rest] = splitWord(line);
    if (flag === '--pick') return { type: 'report', report: await listModels(agent, rest) };
    const argument = flag === '--save' ? rest : line;
    if (!argument) return { type: 'report', report: await listModels(agent) };
    const current = await agent.getContextStatus();
    const isEffortOnly = EFFORT_WORDS.includes(argument.toLowerCase());
    const [ref, word] = isEffortOnly ? [current.model?.ref, argument] : splitWord(argument);
    if (!ref) throw createUsageError(modelCommand, 'Choose a model before its effort.');
    const { model } = await agent.services.providers.resolve(ref);
    const effort = word
      ? checkEffort(word.toLowerCase(), model)
      : model.efforts.find((known) => known === current.effort);
    await agent.selectModel(model.ref, effort);
    const { settings } = agent.services.host;
    if (flag === '--save' && !isEffortOnly) await settings.set('model', model.ref);
    if (flag === '--save' && word) await settings.set('effort', effort);
    return { type: 'logged', text: `This session now uses ${formatModelAndEffort(model.ref, effort)}.` };
  },
};
