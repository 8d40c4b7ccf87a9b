import { parseSwitch } from '../settings/values';
import { createUsageError, createWordCompleter } from './arguments';
import type { Command } from './types';

export const planCommand: Command = {
  name: 'plan',
  description: 'Switch plan mode, in which Longwick reads and plans but changes nothing',
  arguments: '[on|off]',
  palette: 'Toggle Plan Mode (/plan)',
  complete: createWordCompleter({ on: 'Read and plan only', off: 'Allow changes again' }),
  async run(argument, agent) {
    const on = argument ? parseSwitch(argument) : !agent.getBranchSnapshot().planMode;
    if (on === undefined) throw createUsageError(planCommand, 'Turn plan mode on, then send the task as a message.');
    agent.setPlanMode(on);
    return { type: 'notice', text: on ? 'Plan mode is on: nothing can be changed.' : 'Plan mode is off.' };
  },
};
