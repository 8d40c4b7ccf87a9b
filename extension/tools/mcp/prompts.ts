import type { Prompt as ServerPrompt } from '@modelcontextprotocol/client';
import { UserError } from '../../base/errors';
import { splitArguments } from '../../base/text';
import type { Prompt } from '../../session/content';
import type { McpConnection } from './connection';
import { readContent } from './content';

export interface McpPrompt {
  /** `SERVER:PROMPT`. */
  name: string;
  description: string;
  arguments?: string;
  expand(argument: string): Promise<Prompt>;
}

export function createPromptCommand(connection: McpConnection, prompt: ServerPrompt): McpPrompt {
  const name = `${connection.name}:${prompt.name}`;
  const parameters = prompt.arguments ?? [];
  const hint = parameters
    .map((parameter) => (parameter.required ? `<${parameter.name}>` : `[${parameter.name}]`))
    .join(' ');
  return {
    name,
    description: prompt.description ?? prompt.title ?? `A prompt from ${connection.name}`,
    arguments: hint || undefined,
    async expand(argument) {
      const words = splitArguments(argument);
      const values: Record<string, string> = {};
      for (const [index, parameter] of parameters.entries()) {
        const value = index === parameters.length - 1 ? words.slice(index).join(' ') : words[index];
        if (value) values[parameter.name] = value;
        else if (parameter.required)
          throw new UserError('invalid_arguments', `/${name} needs ${parameter.name}. Type /${name} ${hint}`);
      }
      const { messages } = await connection.getPrompt(prompt.name, values);
      // Resources become attachments, so they are never treated as text that the user wrote.
      const blocks = messages.map(({ content }) => content);
      const { text } = await readContent(blocks.filter(({ type }) => type === 'text'));
      const extra = await readContent(blocks.filter(({ type }) => type !== 'text'));
      return {
        text: [text || `Act on the attached prompt, ${name}.`, parameters.length === 0 && argument]
          .filter(Boolean)
          .join('\n\n'),
        attachments: [
          ...(extra.text ? [{ type: 'text' as const, label: name, text: extra.text }] : []),
          ...extra.images.map((image) => ({ type: 'image' as const, label: name, image })),
        ],
      };
    },
  };
}
