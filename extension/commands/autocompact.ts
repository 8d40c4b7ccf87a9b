import type { Agent } from '../agent/types';
import { formatTokens } from '../protocol/format';
import type { Report } from '../protocol/report';
import { MIN_CAP_TOKENS } from '../settings/schema';
import { parseAmount, parseSwitch } from '../settings/values';
import { readValidSettings } from '../settings/setting-error';
import { createUsageError, createWordCompleter } from './arguments';
import type { Command } from './types';

export function parseCap(argument: string): number {
  if (argument.toLowerCase() === 'auto') return 0;
  const tokens = Math.round(parseAmount(argument) ?? NaN);
  if (!Number.isSafeInteger(tokens))
    throw createUsageError(
      autocompactCommand,
      `"${argument}" is not on, off, auto or a size such as 200k, 200000 or 1.5m.`,
    );
  if (tokens < MIN_CAP_TOKENS)
    throw createUsageError(
      autocompactCommand,
      `The smallest cap is ${formatTokens(MIN_CAP_TOKENS)} tokens; less leaves no room to work in.`,
    );
  return tokens;
}

async function describeState(agent: Agent): Promise<Report> {
  const { autoCompact, autoCompactWindow: cap } = readValidSettings(agent.services.host.settings).settings;
  const { window, windowKnown, threshold } = (await agent.getContextStatus()).limits;
  const other = autoCompact ? 'off' : 'on';
  const rows = [
    { label: 'Window', value: formatTokens(window), detail: windowKnown ? undefined : 'unknown, so assumed' },
    {
      label: 'Cap',
      value: cap ? formatTokens(cap) : 'auto',
      detail: cap && cap < window ? undefined : 'the window is the limit',
    },
    autoCompact
      ? { label: 'Compacts at', value: formatTokens(threshold) }
      : { label: 'Compacts at', value: 'never', detail: 'run /compact before the window fills' },
  ];
  const actions = [
    { label: `Turn ${other}`, command: `/autocompact ${other}` },
    cap
      ? { label: 'Remove the cap', command: '/autocompact auto' }
      : { label: 'Cap at 200k', command: '/autocompact 200k' },
  ];
  return {
    title: `Automatic compaction is ${autoCompact ? 'on' : 'off'}`,
    blocks: [
      { type: 'rows', rows },
      { type: 'actions', actions },
    ],
  };
}

export const autocompactCommand: Command = {
  name: 'autocompact',
  description: 'Show or change when the context is compacted automatically',
  arguments: '[on|off|auto|200k]',
  palette: 'Auto-Compact (/autocompact)',
  complete: createWordCompleter({
    on: 'Make room before the context fills',
    off: 'Compact only when asked',
    auto: "Use the model's whole window",
    '200k': 'Treat the window as this many tokens',
  }),
  async run(argument, agent) {
    const { settings } = agent.services.host;
    const on = parseSwitch(argument);
    if (on !== undefined) await settings.set('autoCompact', on);
    else if (argument) await settings.set('autoCompactWindow', parseCap(argument) || undefined);
    return { type: 'report', report: await describeState(agent) };
  },
};
