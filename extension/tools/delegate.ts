import * as z from 'zod';
import { defineTool } from './types';

export const delegate = defineTool({
  name: 'delegate',
  peerNames: { claudeCode: ['Agent', 'Task'], copilot: ['agent', 'runSubagent'] },
  description:
    'Give a self-contained task to a sub-agent. It sees only the task, and you get only its report. Calls in one reply run at once.',
  input: z.object({
    task: z.string().refine((task) => task.trim(), 'the task is empty'),
    cheap: z.boolean().optional().describe('Use a cheaper model, for simple work'),
    agent: z.string().optional().describe('explorer (read-only) or a listed agent'),
  }),
  concurrent: true,
  mainAgentOnly: true,
  kind: 'agent',
  labels: { icon: 'hubot', pending: 'Delegate', done: 'Delegated', record: 'delegated' },
  describe: ({ task }) => ({ subject: task }),
  run: (input, context) => context.runSubAgent(input),
});
