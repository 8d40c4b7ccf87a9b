import * as z from 'zod';
import { quoteText } from '../context/quote';
import { defineTool } from './types';

const MAX_OPTIONS = 9;

export const askUser = defineTool({
  name: 'ask_user',
  peerNames: { claudeCode: ['AskUserQuestion'], copilot: ['askQuestions'] },
  description: 'Ask the user for an important decision that you cannot look up. Give 2-4 short options, best first.',
  input: z.object({
    question: z.string().refine((question) => question.trim(), 'the question is empty'),
    options: z
      .array(z.string())
      .refine((options) => options.length <= MAX_OPTIONS, `at most ${MAX_OPTIONS} options`)
      .optional(),
  }),
  concurrent: false,
  mainAgentOnly: true,
  labels: { icon: 'question', pending: 'Ask', done: 'Asked', record: 'asked' },
  describe: ({ question }) => ({ subject: question }),
  async run({ question, options = [] }, context) {
    const distinctOptions = [...new Set(options.map((option) => option.trim()).filter(Boolean))];
    const answer = await context.askQuestion({ question, options: distinctOptions });
    switch (answer.type) {
      case 'text': {
        const userReason = context.workspace.redactor.redactText(answer.text);
        return { text: `The user answered:${quoteText(userReason)}`, userReason, bounded: true };
      }
      case 'message':
        return { text: 'The user replied with the message that follows.' };
      case 'skipped':
        return { text: 'No answer is available. Go on with your best judgement, and say what you assumed.' };
    }
  },
});
