import * as z from 'zod';
import { UserError } from '../base/errors';
import { expandSkill, findModelInvocableSkills, hasModelInvocableSkill } from '../instructions/skills';
import { createInstructionReader } from './instruction-reader';
import { createTemplateHost } from './template-host';
import { defineTool } from './types';

export const useSkill = defineTool({
  name: 'use_skill',
  peerNames: { claudeCode: ['Skill'], copilot: ['skill'] },
  description: 'Load a listed skill. It stays in context.',
  input: z.object({ name: z.string(), arguments: z.string().optional() }),
  // A skill can run commands.
  concurrent: false,
  isConfigured: async (workspace) => hasModelInvocableSkill(await createInstructionReader(workspace)),
  async run({ name, arguments: argument = '' }, context) {
    const skills = await findModelInvocableSkills(await createInstructionReader(context.workspace));
    const skill = skills.find((candidate) => candidate.name === name);
    if (!skill)
      throw new UserError(
        'skill_not_found',
        `There is no skill "${name}". There are: ${skills.map((s) => s.name).join(', ')}.`,
      );
    const host = createTemplateHost(context, (work) => work(context));
    const { instruction, attachments } = await expandSkill(skill, argument, {
      ...host,
      runCommand: async (command) =>
        context.isToolAvailable('shell') ? host.runCommand(command) : `[Not run: this agent has no shell. ${command}]`,
    });
    const files = attachments.flatMap((file) => (file.type === 'text' ? [`${file.label}:\n${file.text}`] : []));
    return { text: [...files, 'Loaded. Its instructions follow.'].join('\n\n'), instructions: [instruction] };
  },
});
