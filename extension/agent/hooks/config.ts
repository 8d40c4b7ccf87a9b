// Finds and parses the files that declare hooks.
import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { getErrorMessage, UserError } from '../../base/errors';
import { tryStat } from '../../base/file-system';
import { listRuleScopes, listUserSettingsDirectories } from '../../permissions/rule-files';
import { parseRule, type Rule, type RuleScope } from '../../permissions/rules';
import type { DefinitionPermission } from '../../permissions/types';
import { parseJsonc } from '../../settings/jsonc';
import { readPermittedFile } from '../../workspace/config-file';
import { listProjectDirectories } from '../../workspace/project-directories';
import { CLAUDE_CODE, COPILOT_CLI, COPILOT_EDITOR, type Dialect, type HookEvent } from './dialects';

export interface Hook {
  event: HookEvent;
  dialect: Dialect;
  /** Absent if the hook matches every occurrence of its event. */
  matcher?: RegExp;
  /** The `if` rule, which a tool call must also match. */
  condition?: Rule;
  command: string;
  /** If set, `command` is a program that is started without a shell. */
  args?: string[];
  env?: Record<string, string>;
  cwd: string;
  projectDirectory: string;
  timeoutSeconds: number;
  isAsync: boolean;
  /** Everything above that the file declares, as the user sees it before accepting. */
  definition: string;
}

export interface HookFile {
  permission: DefinitionPermission;
  hooks: Hook[];
  /** What the file declares that is ignored, each with its reason. */
  unsupported: string[];
}

interface HookSource {
  scope: RuleScope;
  projectDirectory: string;
  dialects: Dialect[];
}

/** A closing editor or command line waits for these hooks. */
const SESSION_END_TIMEOUT_SECONDS = 5;
const MAX_TIMEOUT_SECONDS = 86_400;
/** The fields that override `command` on this platform, in order of precedence. */
const PLATFORM_FIELDS =
  process.platform === 'win32' ? ['windows', 'powershell'] : [process.platform === 'darwin' ? 'osx' : 'linux', 'bash'];
const KNOWN_FIELDS =
  'type command windows powershell osx linux bash args env cwd timeout timeoutSec async if matcher comment description statusMessage'.split(
    ' ',
  );

function parseMatcher(matcher: string): RegExp | undefined {
  if (!matcher || matcher === '*') return undefined;
  return new RegExp(/^[\w\s|,-]+$/.test(matcher) ? `^(?:${matcher.replace(/\s*[|,]\s*/g, '|')})$` : matcher);
}

function parseHook(entry: Record<string, unknown>, event: HookEvent, dialect: Dialect, source: HookSource): Hook {
  const { type = 'command' } = entry;
  if (type !== 'command') throw new UserError('unsupported_hook', `type ${JSON.stringify(type)} is not supported`);
  const { data, error } = z
    .object({
      command: z.string().trim().min(1),
      args: z.array(z.string()).optional(),
      env: z.record(z.string(), z.coerce.string()).optional(),
      cwd: z.string().optional(),
      timeout: z.coerce.number().positive().optional(),
      async: z.boolean().optional(),
      if: z.string().optional(),
      matcher: z.string().trim().nullish(),
    })
    .safeParse({
      ...entry,
      command: [...PLATFORM_FIELDS, 'command'].map((field) => entry[field]).find(Boolean),
      timeout: entry.timeoutSec ?? entry.timeout,
    });
  if (error)
    throw new UserError(
      'invalid_config',
      error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
    );
  const { command, matcher, ...options } = data;
  const { projectDirectory, scope } = source;
  const defaultTimeout = event === 'SessionEnd' ? SESSION_END_TIMEOUT_SECONDS : dialect.timeoutSeconds;
  const heading = [event, matcher && `(${matcher})`, Object.values(options).some(Boolean) && JSON.stringify(options)];
  return {
    event,
    dialect,
    matcher: parseMatcher(matcher ?? ''),
    condition: data.if ? parseRule(data.if, scope) : undefined,
    command,
    args: data.args,
    env: data.env,
    cwd: resolve(projectDirectory, data.cwd ?? ''),
    projectDirectory,
    timeoutSeconds: Math.min(data.timeout ?? defaultTimeout, MAX_TIMEOUT_SECONDS),
    isAsync: data.async ?? false,
    definition: `${heading.filter(Boolean).join(' ')}\n${command}`.replaceAll('\n', '\n  '),
  };
}

/** Flattens Claude Code's matcher groups. Copilot lists the hooks directly. */
function listEntries(groups: unknown): Record<string, unknown>[] {
  const toObjects = (list: unknown): Record<string, unknown>[] =>
    [list ?? []].flat().map((item) => (typeof item === 'string' ? { command: item } : { ...item }));
  return toObjects(groups).flatMap((group) =>
    group.hooks ? toObjects(group.hooks).map((entry) => ({ matcher: group.matcher, ...entry })) : [group],
  );
}

function loadHookFile(source: HookSource): HookFile & { disablesAll: boolean } {
  const { file } = source.scope;
  const hooks: Hook[] = [];
  const unsupported: string[] = [];
  let settings: { hooks?: unknown; disableAllHooks?: unknown } = {};
  let text: string | undefined;
  try {
    text = readPermittedFile(file, file, tryStat(file)?.size ?? 0).text;
    settings = parseJsonc(file, text) as typeof settings;
  } catch (error) {
    // `loadRestrictions` reports a syntax error in a settings file that has no hooks.
    if (text?.includes('hooks') !== false || !source.dialects.includes(CLAUDE_CODE))
      unsupported.push(`any hooks (${getErrorMessage(error)})`);
  }
  const isObject = typeof (settings.hooks ?? {}) === 'object' && !Array.isArray(settings.hooks);
  if (!isObject) unsupported.push('"hooks" (expected an object whose keys are events)');
  for (const [name, groups] of Object.entries(isObject ? (settings.hooks ?? {}) : {})) {
    const dialect = source.dialects.find(({ events }) => events.has(name));
    const event = dialect?.events.get(name);
    for (const entry of listEntries(groups)) {
      try {
        if (!dialect || !event) throw new UserError('unsupported_hook', 'this event is not supported');
        hooks.push(parseHook(entry, event, dialect, source));
        for (const field of Object.keys(entry))
          if (!KNOWN_FIELDS.includes(field)) unsupported.push(`the field "${field}" of a ${name} hook`);
      } catch (error) {
        unsupported.push(`a ${name} hook (${getErrorMessage(error)})`);
      }
    }
  }
  const definition = hooks.map((hook) => hook.definition).join('\n');
  return {
    permission: { kind: 'definition', subject: 'hooks', file, definition },
    hooks,
    unsupported: [...new Set(unsupported)],
    disablesAll: settings.disableAllHooks === true,
  };
}

function listCopilotSources(projectDirectory: string): HookSource[] {
  const directory = join(projectDirectory, '.github', 'hooks');
  const names = tryStat(directory)?.isDirectory() ? readdirSync(directory).sort() : [];
  return names
    .map((name) => join(directory, name))
    .filter((file) => file.endsWith('.json') && tryStat(file)?.isFile())
    .map((file) => ({
      scope: { file, rootDirectory: projectDirectory, workingDirectories: [projectDirectory] },
      projectDirectory,
      dialects: [COPILOT_EDITOR, COPILOT_CLI],
    }));
}

/** Reads the user's settings file, then the project's settings files, then its `.github/hooks`. */
export function loadHookFiles({ folders }: { folders: string[] }): HookFile[] {
  const userDirectories = listUserSettingsDirectories();
  const sources = [
    ...listRuleScopes({ folders }).map((scope) => ({
      scope,
      projectDirectory: userDirectories.includes(scope.rootDirectory) ? (folders[0] ?? homedir()) : scope.rootDirectory,
      dialects: [CLAUDE_CODE],
    })),
    ...folders.flatMap(listProjectDirectories).flatMap(listCopilotSources),
  ];
  // Several workspace folders of one repository share its files.
  const files = [...new Map(sources.map((source) => [source.scope.file, source])).values()].map(loadHookFile);
  const isUserFile = ({ permission }: HookFile): boolean => userDirectories.includes(dirname(permission.file));
  return files.map((file) => {
    // A project cannot disable the user's hooks, which may be guards.
    const disabler = files.find((other) => other.disablesAll && (isUserFile(other) || !isUserFile(file)));
    if (!disabler || !file.hooks.length) return file;
    return { ...file, hooks: [], unsupported: [`all hooks (disableAllHooks is set in ${disabler.permission.file})`] };
  });
}
