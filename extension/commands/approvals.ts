import type { Settings } from '../settings/schema';
import { createUsageError, createWordCompleter } from './arguments';
import type { Command } from './types';

const MODE_DESCRIPTIONS: Record<Settings['approvals'], string> = {
  ask: 'Ask before edits and commands',
  acceptEdits: 'Edit in the workspace freely; ask before commands',
  auto: 'Edit and run commands in the sandbox; ask before leaving it',
  allowAll: 'Never ask, unless a rule requires it',
};
const MODES = Object.keys(MODE_DESCRIPTIONS) as Settings['approvals'][];

export const approvalsCommand: Command = {
  name: 'approvals',
  description: 'Show or change what this session may do without asking',
  arguments: `[${MODES.join('|')}]`,
  palette: 'Approvals (/approvals)',
  complete: createWordCompleter(MODE_DESCRIPTIONS),
  async run(argument, { approvals }) {
    if (!argument) {
      const rows = MODES.map((mode) => ({
        label: mode,
        detail: MODE_DESCRIPTIONS[mode],
        current: mode === approvals.mode,
        actions: [{ label: 'Use', command: `/approvals ${mode}`, icon: 'check' }],
      }));
      return { type: 'report', report: { title: 'Approvals', blocks: [{ type: 'rows', rows }] } };
    }
    const mode = MODES.find((known) => known.toLowerCase() === argument.toLowerCase());
    if (!mode) throw createUsageError(approvalsCommand, `"${argument}" is not an approval mode.`);
    approvals.mode = mode;
    return {
      type: 'notice',
      text: `${MODE_DESCRIPTIONS[mode]}, in this session. "/config set approvals ${mode}" makes that the default.`,
    };
  },
};
