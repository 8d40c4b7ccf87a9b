// Sub-agent definitions in the formats of Claude Code and Copilot.
import { basename } from 'node:path';
import type { PromptSection } from '../session/content';
import { parseBoolean, parseList } from './front-matter';
import type { InstructionFileReader } from './reader';
import { describeIgnoredFields, getDescription, readTemplate, toCommandName } from './template';

const AGENT_DIRECTORIES = ['.claude/agents', '.github/agents'];

export interface AgentDefinition {
  name: string;
  /** The source file, or a label for a built-in agent. */
  path: string;
  description: string;
  prompt: string;
  /** Tool names as the file spells them. Undefined means every tool. */
  tools?: string[];
  disallowedTools: string[];
  /** Removes the tools that can have side effects. */
  isReadOnly: boolean;
  /** Model names or aliases in order of preference. Empty means the parent's model. */
  models: string[];
}

const EXPLORER: AgentDefinition = {
  name: 'explorer',
  path: 'Built-in explorer',
  description: 'Searches and reads code.',
  prompt:
    'You can search and read, but not change or run anything. Search broadly, read only what answers the task, and report findings as path:line with short excerpts. Say what you looked for and did not find.',
  tools: ['Read', 'Grep', 'Glob'],
  disallowedTools: [],
  isReadOnly: true,
  models: ['small'],
};

/** Accepts names separated by spaces as well as by commas. */
const parseToolList = (value?: string): string[] =>
  parseList(value).flatMap((item) => item.match(/[^\s(]+(?:\([^)]*\))?/g) ?? []);

async function findCustomAgents(reader: InstructionFileReader): Promise<AgentDefinition[]> {
  const agents = new Map<string, AgentDefinition>();
  for (const root of reader.rootsByPrecedence) {
    for (const file of AGENT_DIRECTORIES.flatMap((directory) => reader.findMarkdownFiles(root, directory))) {
      const template = await readTemplate(reader, file);
      if (!template) continue;
      const { path, fields, body } = template;
      if (!fields.name && !fields.description && !/\.agent\.md$/i.test(path)) {
        reader.recordFile(path, 'unsupported', 'an agent needs a name or description in its front matter.');
        continue;
      }
      if (parseBoolean(fields['disable-model-invocation'])) {
        reader.recordFile(path, 'unsupported', 'it sets disable-model-invocation, and only the model starts agents.');
        continue;
      }
      const isReadOnly = fields.permissionmode === 'plan';
      const agent: AgentDefinition = {
        name: toCommandName(fields.name || basename(path).replace(/(?:\.agent)?\.mdc?$/i, '')),
        path,
        description: getDescription(template),
        prompt: body,
        tools: fields.tools ? parseToolList(fields.tools) : undefined,
        disallowedTools: parseToolList(fields.disallowedtools ?? fields['disallowed-tools']),
        isReadOnly,
        models: parseList(fields.model),
      };
      const ignored = describeIgnoredFields(template, isReadOnly ? ['model', 'permissionMode'] : ['model']);
      reader.addDefinition(agents, agent, `agent ${agent.name}${ignored}`);
    }
  }
  return [...agents.values()];
}

/** Returns the definitions in order of precedence, so a file can replace the built-in agent. */
export async function findAgents(reader: InstructionFileReader): Promise<AgentDefinition[]> {
  return [...(await findCustomAgents(reader)), EXPLORER];
}

/** Lists the custom agents for the system prompt. The `delegate` tool describes the built-in one. */
export async function buildAgentSections(reader: InstructionFileReader): Promise<PromptSection[]> {
  const lines = (await findCustomAgents(reader)).map(({ name, description }) => `- ${name}: ${description}`);
  const heading = "Agents. When one fits a task, pass its name as delegate's agent.";
  return lines.length ? [{ label: 'Agents', kind: 'agents', text: [heading, ...lines].join('\n') }] : [];
}
