import { dirname, join } from 'node:path';
import type { Attachment, Instruction, PromptSection } from '../session/content';
import { parseBoolean } from './front-matter';
import { expandTemplate, type TemplateHost } from './placeholders';
import { getRootPath, type InstructionFileReader, memoizeByReader } from './reader';
import { findRules } from './rules';
import { describeIgnoredFields, getDescription, toCommandName, readTemplate, type Template } from './template';

/** Each skill adds a line to every request. */
const MAX_SKILLS = 500;
/** The limit in the Agent Skills specification. */
const MAX_NAME_CHARS = 64;
const SKILL_DIRECTORIES = ['.agents/skills', '.claude/skills', '.github/skills', '.copilot/skills'];

/** A rule that applies on request is a skill without placeholders. */
export interface Skill extends Template {
  name: string;
  kind: 'skill' | 'rule';
  isModelInvocable: boolean;
}

/** Of two skills with one name, the one nearer to the working directory is used. Stops after one that `isLast` accepts. */
async function readSkills(reader: InstructionFileReader, isLast?: (skill: Skill) => boolean): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  const addSkill = (skill: Skill, detail: string): void =>
    skills.size < MAX_SKILLS
      ? reader.addDefinition(skills, skill, detail)
      : reader.rejectFile(skill.path, `${MAX_SKILLS} skills is the limit. Remove a few.`);
  for (const root of reader.rootsByPrecedence) {
    for (const directory of SKILL_DIRECTORIES.map((name) => getRootPath(root, name))) {
      for (const entry of reader.listEntries(directory)) {
        const path = join(directory, entry, 'SKILL.md');
        const template = await readTemplate(reader, { path, root });
        if (!template && !reader.inventory.has(path))
          reader.recordFile(dirname(path), 'unsupported', 'a skill is NAME/SKILL.md.');
        if (!template) continue;
        const { fields, body } = template;
        const name = toCommandName(fields.name || entry).slice(0, MAX_NAME_CHARS);
        const isModelInvocable = !parseBoolean(fields['disable-model-invocation']);
        addSkill(
          { path, root, fields, body, name, kind: 'skill', isModelInvocable },
          `skill ${name}${describeIgnoredFields(template)}`,
        );
        const skill = skills.get(name);
        if (skill && isLast?.(skill)) return [...skills.values()];
      }
    }
  }
  for (const rule of (await findRules(reader)).filter(({ activation }) => activation === 'request').reverse()) {
    const isModelInvocable = Boolean(rule.fields.description);
    addSkill({ ...rule, kind: 'rule', isModelInvocable }, `rule on request: /${rule.name}`);
  }
  return [...skills.values()];
}

/** Returns skills sorted by name. */
export const findSkills = memoizeByReader(async (reader): Promise<Skill[]> =>
  (await readSkills(reader)).sort((a, b) => (a.name < b.name ? -1 : 1)),
);

/** Runs before every turn, so it reads no more files than it must. */
export async function hasModelInvocableSkill(reader: InstructionFileReader): Promise<boolean> {
  const isModelInvocable = (skill: Skill): boolean => skill.isModelInvocable;
  return (await readSkills(reader, isModelInvocable)).some(isModelInvocable);
}

export async function findModelInvocableSkills(reader: InstructionFileReader): Promise<Skill[]> {
  return (await findSkills(reader)).filter(({ isModelInvocable }) => isModelInvocable);
}

/** Builds the skill list for the system prompt. Bodies and paths are sent on use. */
export async function buildSkillSections(reader: InstructionFileReader): Promise<PromptSection[]> {
  const lines = (await findModelInvocableSkills(reader)).map((skill) => `- ${skill.name}: ${getDescription(skill)}`);
  const heading = 'Skills. When one fits the task, load it with use_skill before you start.';
  return lines.length > 0 ? [{ label: 'Skills', kind: 'skills', text: [heading, ...lines].join('\n') }] : [];
}

export async function expandSkill(
  skill: Skill,
  argument: string,
  host: TemplateHost,
): Promise<{ instruction: Instruction; attachments: Attachment[] }> {
  const { name, path, body } = skill;
  if (skill.kind === 'rule')
    return { instruction: { key: path, text: `Instructions from ${path}:\n\n${body}` }, attachments: [] };
  const { text, attachments } = await expandTemplate(skill, 'skill', argument, host);
  const heading = `The skill "${name}" is in use. Its relative paths start at ${dirname(path)}.`;
  return { instruction: { key: path, text: `${heading}\n\n${text}` }, attachments };
}
