import type { Prompt } from '../session/content';
import { parseBoolean } from './front-matter';
import { expandTemplate, type TemplateHost } from './placeholders';
import type { InstructionFileReader } from './reader';
import { expandSkill, findSkills, type Skill } from './skills';
import { describeIgnoredFields, getDescription, toCommandName, readTemplate, type Template } from './template';

const COMMAND_DIRECTORIES = ['.agents/commands', '.claude/commands'];

/** A slash command that becomes a prompt. */
export interface PromptCommand {
  name: string;
  description: string;
  arguments?: string;
  source: 'skill' | 'command' | 'mcp';
  expand(argument: string, host: TemplateHost): Promise<Prompt>;
}

type FileCommand = PromptCommand & { path: string };

function createCustomCommand(name: string, template: Template): FileCommand {
  return {
    name,
    path: template.path,
    description: getDescription(template),
    arguments: template.fields['argument-hint'],
    source: 'command',
    async expand(argument, host) {
      const { text, unusedArguments, attachments } = await expandTemplate(template, 'command', argument, host);
      return {
        text: unusedArguments ? `${text}\n\n${unusedArguments}` : text,
        ...(attachments.length > 0 && { attachments }),
      };
    },
  };
}

function createSkillCommand(skill: Skill): FileCommand {
  return {
    name: skill.name,
    path: skill.path,
    description: getDescription(skill),
    arguments: skill.fields['argument-hint'],
    source: 'skill',
    async expand(argument, host) {
      const { instruction, attachments } = await expandSkill(skill, argument, host);
      return {
        text: `Follow the ${skill.kind} "${skill.name}".${argument && `\n\n${argument}`}`,
        instructions: [instruction],
        ...(attachments.length > 0 && { attachments }),
      };
    },
  };
}

/** Loads skills, custom commands (`git/sync.md` is `/git:sync`) and rules on request, in that order of precedence. */
export async function loadFileCommands(reader: InstructionFileReader): Promise<PromptCommand[]> {
  const skills = (await findSkills(reader)).filter(({ fields }) => parseBoolean(fields['user-invocable']) !== false);
  const commands = new Map(
    skills.filter(({ kind }) => kind === 'skill').map((skill) => [skill.name, createSkillCommand(skill)]),
  );
  for (const root of reader.rootsByPrecedence) {
    for (const file of COMMAND_DIRECTORIES.flatMap((directory) => reader.findMarkdownFiles(root, directory))) {
      const template = await readTemplate(reader, file);
      if (template?.body === '') reader.recordFile(file.path, 'unsupported', 'it has only front matter.');
      if (!template?.body) continue;
      const name = toCommandName(file.segments.join(':').replace(/\.mdc?$/i, ''));
      reader.addDefinition(
        commands,
        createCustomCommand(name, template),
        `command /${name}${describeIgnoredFields(template)}`,
      );
    }
  }
  return [...commands.values(), ...skills.filter(({ kind }) => kind === 'rule').map(createSkillCommand)];
}

/**
 * Returns the file commands and the prompts of running MCP servers. The first command with a given name takes
 * precedence. A name in `builtInNames` becomes `/my:NAME`, so that both commands stay available.
 */
export async function loadPromptCommands(
  reader: InstructionFileReader,
  mcp: { listPrompts(): Omit<PromptCommand, 'source'>[] },
  builtInNames: string[] = [],
): Promise<PromptCommand[]> {
  const found: PromptCommand[] = [
    ...(await loadFileCommands(reader)),
    ...mcp.listPrompts().map((prompt) => ({ ...prompt, name: toCommandName(prompt.name), source: 'mcp' as const })),
  ];
  const commands = new Map<string, PromptCommand>();
  for (const command of found) {
    const name = builtInNames.includes(command.name.toLowerCase()) ? `my:${command.name}` : command.name;
    if (commands.has(name)) continue;
    const expand = async (argument: string, host: TemplateHost): Promise<Prompt> => ({
      ...(await command.expand(argument.trim(), host)),
      typed: `/${name} ${argument.trim()}`.trim(),
    });
    commands.set(name, { ...command, name, expand });
  }
  return [...commands.values()];
}
