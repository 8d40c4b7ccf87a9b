import { getSessionTitle } from '../session/store';
import type { Command } from './types';

export const renameCommand: Command = {
  name: 'rename',
  description: 'Give this session a title',
  arguments: '[TITLE]',
  palette: 'Rename Session (/rename)',
  async run(title, agent) {
    const { log } = agent;
    if (!title) return { type: 'draft', text: `/rename ${getSessionTitle(log)}` };
    agent.setTitle(title);
    return { type: 'notice', text: `This session is now "${getSessionTitle(log)}".` };
  },
};
