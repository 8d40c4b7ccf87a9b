import * as z from 'zod';
import { defineTool } from './types';

const MAX_PLAN_ITEMS = 100;

export const writePlan = defineTool({
  name: 'write_plan',
  peerNames: { claudeCode: ['TodoWrite'], copilot: ['todo', 'todos'] },
  description:
    'Show the user a checklist for work of several steps. Send the whole list each time, and update it as you go.',
  input: z.object({
    items: z
      .array(z.object({ text: z.string(), status: z.enum(['pending', 'active', 'done']) }))
      .refine((items) => items.length <= MAX_PLAN_ITEMS, `at most ${MAX_PLAN_ITEMS} items`),
  }),
  concurrent: false,
  mainAgentOnly: true,
  kind: 'plan',
  labels: { icon: 'checklist', pending: 'Update the plan', done: 'Updated the plan', record: 'wrote' },
  describe: ({ items }) => ({ subject: 'the plan', subjectType: 'phrase', plan: items }),
  async run({ items }, { log }) {
    log.append({ type: 'plan', items });
    return { text: 'Plan saved.' };
  },
});
