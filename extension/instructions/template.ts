// Reads rules, skills, commands and agents: optional front matter, then a Markdown body.
import { getErrorMessage } from '../base/errors';
import { truncateToLine } from '../base/text';
import type { ConfigFile } from '../workspace/config-file';
import { parseFrontMatter, type Fields } from './front-matter';
import type { InstructionFileReader, InstructionRoot } from './reader';

/** The limit in the Agent Skills specification. */
const MAX_DESCRIPTION_CHARS = 1024;

export interface Template {
  path: string;
  /** The directory in whose `.claude`, `.github` or similar directory the file was found. */
  root: InstructionRoot;
  fields: Fields;
  body: string;
}

const templateCache = new WeakMap<ConfigFile, Template>();

export async function readTemplate(
  reader: InstructionFileReader,
  { path, root }: Pick<Template, 'path' | 'root'>,
): Promise<Template | undefined> {
  const file = reader.readFile(path, root.origin, true);
  if (!file) return undefined;
  if (templateCache.has(file)) return templateCache.get(file);
  try {
    const { fields, body } = await parseFrontMatter(file.text.trimStart());
    templateCache.set(file, { path, root, fields, body });
  } catch (error) {
    reader.rejectFile(path, getErrorMessage(error));
  }
  return templateCache.get(file);
}

/** From the front matter, or else the body's first line. */
export function getDescription({ fields, body }: Template): string {
  return truncateToLine(fields.description || body.split('\n', 1).join('').replace(/^#+/, ''), MAX_DESCRIPTION_CHARS);
}

/** Replaces whitespace and path separators, which a slash command's name cannot contain. */
export function toCommandName(name: string): string {
  return name.trim().replace(/[\s/\\]+/g, '-');
}

/** Fields that change behaviour in the agent that defines them. */
const BEHAVIOR_FIELDS =
  'agent allowed-tools background context effort handoffs hooks isolation maxTurns mcp-servers mcpServers memory model permissionMode skills'.split(
    ' ',
  );

/** Returns a suffix for an inventory entry that names the behaviour fields of `template` outside `supportedFields`. */
export function describeIgnoredFields({ fields }: Template, supportedFields: string[] = []): string {
  const ignored = BEHAVIOR_FIELDS.filter((name) => fields[name.toLowerCase()] && !supportedFields.includes(name));
  return ignored.length ? `; ignored fields: ${ignored.join(', ')}` : '';
}
