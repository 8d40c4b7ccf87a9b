// A rule is a Markdown file that applies always, to matching paths, or on request.
import { isAbsolute, relative, sep } from 'node:path';
import { isWithin } from '../base/file-system';
import type { Instruction } from '../session/content';
import { resolveAndClassifyPath, resolveRealPath } from '../workspace/paths';
import { parseBoolean, parseList } from './front-matter';
import { getRootPath, type InstructionFileReader, memoizeByReader } from './reader';
import { readTemplate, toCommandName, type Template } from './template';

/** `defaultActivation` applies to a rule without globs. `matchesBasename`: `*.ts` matches at any depth. */
const DIALECTS = [
  { directory: '.claude/rules', suffix: '.md', defaultActivation: 'always', matchesBasename: false },
  {
    directory: '.github/instructions',
    suffix: '.instructions.md',
    defaultActivation: 'request',
    matchesBasename: true,
  },
  { directory: '.cursor/rules', suffix: '.mdc', defaultActivation: 'request', matchesBasename: true },
] as const;
export const RULE_DIRECTORIES = DIALECTS.map(({ directory }) => directory);
/** Each dialect defines one of these, but files are copied between dialects. */
const GLOB_FIELDS = ['paths', 'applyto', 'globs'];

export interface Rule extends Template {
  name: string;
  activation: 'always' | 'path' | 'request';
  globs: string[];
}

const ruleCache = new WeakMap<Template, Rule>();
const matcherCache = new WeakMap<Rule, (path: string) => boolean>();

function parseRule(template: Template, name: string, dialect: (typeof DIALECTS)[number]): Rule {
  const { path, root, fields, body } = template;
  const globs = parseList(GLOB_FIELDS.map((field) => fields[field]).find(Boolean)).map((glob) =>
    dialect.matchesBasename && !/\/./.test(glob) && glob !== '**' ? glob.replace(/^!?/, '$&**/') : glob,
  );
  const isUniversal = globs.length > 0 && globs.every((glob) => /^\*\*(?:\/\*)?$/.test(glob));
  const isAlways = parseBoolean(fields.alwaysapply) || isUniversal;
  const activation = isAlways ? 'always' : globs.length ? 'path' : dialect.defaultActivation;
  const rule: Rule = { path, root, fields, body, name: toCommandName(name), globs, activation };
  ruleCache.set(template, rule);
  return rule;
}

/** Returns the rules of every root, outermost first. Of rules with the same text and scope, only the first is kept. */
export const findRules = memoizeByReader(async (reader): Promise<Rule[]> => {
  const rules = new Map<string, Rule>();
  for (const root of reader.roots) {
    for (const dialect of DIALECTS) {
      for (const file of reader.findMarkdownFiles(root, dialect.directory)) {
        if (!file.path.toLowerCase().endsWith(dialect.suffix)) {
          reader.recordFile(file.path, 'unsupported', `a rule in ${dialect.directory} must end in ${dialect.suffix}.`);
          continue;
        }
        const template = await readTemplate(reader, file);
        if (template?.body === '') reader.recordFile(file.path, 'unsupported', 'it has only front matter.');
        if (!template?.body) continue;
        const name = file.segments.join(':').slice(0, -dialect.suffix.length);
        const parsed = ruleCache.get(template) ?? parseRule(template, name, dialect);
        if (root.isNested && parsed.activation === 'request') {
          reader.recordFile(file.path, 'unsupported', 'a rule in a subdirectory needs globs or alwaysApply.');
          continue;
        }
        const rule: Rule =
          root.isNested && parsed.activation === 'always' ? { ...parsed, activation: 'path', globs: ['**'] } : parsed;
        const scope = rule.activation === 'path' ? [root.directory, ...rule.globs] : [];
        const identity = [rule.activation, ...scope, rule.body].join('\n');
        const original = rules.get(identity);
        if (original) reader.recordFile(rule.path, 'shadowed', `by ${original.path}`);
        else rules.set(identity, rule);
        if (!original && rule.activation === 'path')
          reader.recordFile(rule.path, 'loaded', `rule for ${rule.globs.join(', ')}`);
      }
    }
  }
  return [...rules.values()];
});

function buildRuleInstruction({ path, globs, body, root }: Rule): Instruction {
  const scope = root.isNested ? `files under ${root.directory}` : 'files';
  return { key: path, text: `Instructions from ${path}, for ${scope} that match ${globs.join(', ')}:\n\n${body}` };
}

async function compileGlobs(rule: Rule): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  // A glob also matches everything under a directory. Parentheses are literal, as in `app/(shop)/**`.
  const toPatterns = (glob: string): string[] => {
    const pattern = glob.replace(/^!?(?:\.?\/)?|\/$/g, '').replace(/(?<![\\@+?!])\(([^()|]*)\)/g, '\\($1\\)') || '**';
    return [pattern, `${pattern}/**`];
  };
  const included = rule.globs.filter((glob) => !glob.startsWith('!'));
  const matcher = picomatch(included.length ? included.flatMap(toPatterns) : '**', {
    dot: true,
    nocase: process.platform !== 'linux',
    ignore: rule.globs.filter((glob) => glob.startsWith('!')).flatMap(toPatterns),
  });
  matcherCache.set(rule, matcher);
  return matcher;
}

/** Returns the rules that match any of `paths` and are not in the context. Globs are relative to the rule's root. */
export async function loadMatchingRules(
  reader: InstructionFileReader,
  paths: string[],
  isLoaded: (key: string) => boolean,
): Promise<Instruction[]> {
  const { workspace } = reader;
  const rules = (await findRules(reader)).filter(({ activation, path }) => activation === 'path' && !isLoaded(path));
  if (!rules.length) return [];
  const targets = paths.map((path) => resolveAndClassifyPath(workspace, path).path);
  const listRelativePaths = (base: string): string[] => {
    const realBase = resolveRealPath(base);
    return targets
      .map((target) => relative(realBase, target).replaceAll(sep, '/'))
      .filter((path) => path && !isAbsolute(path) && !/^\.\.(?:\/|$)/.test(path));
  };
  const pathsByRoot = new Map(reader.roots.map(({ directory }) => [directory, listRelativePaths(directory)]));
  const workspacePaths = workspace.folders.flatMap(listRelativePaths);
  const instructions: Instruction[] = [];
  for (const rule of rules) {
    const candidates = rule.root.origin === 'user' ? workspacePaths : (pathsByRoot.get(rule.root.directory) ?? []);
    const isMatch = matcherCache.get(rule) ?? (await compileGlobs(rule));
    if (candidates.some((path) => isMatch(path))) instructions.push(buildRuleInstruction(rule));
  }
  return instructions;
}

/** Rereads the path rules in `keys`. Other keys are ignored. */
export async function reloadRules(reader: InstructionFileReader, keys: string[]): Promise<Instruction[]> {
  const rules = await findRules(reader);
  return keys.flatMap((key) => {
    if (!reader.roots.some((root) => RULE_DIRECTORIES.some((name) => isWithin(getRootPath(root, name), key))))
      return [];
    const rule = rules.find(({ path }) => path === key);
    if (!rule) return [{ key, text: `[The instructions from ${key} no longer apply.]` }];
    return rule.activation === 'path' ? [buildRuleInstruction(rule)] : [];
  });
}
