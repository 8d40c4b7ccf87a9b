import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import { UserError } from '../../base/errors';
import { tryStat } from '../../base/file-system';
import type { Redactor } from '../../base/redaction';
import { parseHttpUrl } from '../../base/urls';
import type { ServerDefinition, ServerInput, RemoteLaunch } from './config';
import type { McpHost } from './host';
import type { OAuthOptions } from './oauth';

const VARIABLE = /\$\{([^{}]+)\}/g;
const PROVIDER_KEY_HINT =
  "Longwick's provider keys are never given to a server; give it a key of its own under another name.";

/** A definition after variable expansion. */
export type ServerTarget =
  | { command: string; args: string[]; env: Record<string, string>; cwd: string }
  | (Pick<RemoteLaunch, 'type'> & { url: URL; oauth: OAuthOptions; headers: Record<string, string> });

const getSecretName = ({ file }: ServerDefinition, { id }: ServerInput): string => `mcp-input:${file}:${id}`;

async function resolveInputValue(host: McpHost, definition: ServerDefinition, input: ServerInput): Promise<string> {
  const variable = `MCP_INPUT_${input.id.toUpperCase().replace(/\W/g, '_')}`;
  const known = process.env[variable] ?? (await host.secrets.get(getSecretName(definition, input)));
  if (known !== undefined) return known;
  const typed = await host.askText?.({
    prompt: `MCP server "${definition.name}": ${input.description ?? input.id}`,
    value: input.default,
    password: input.password ?? false,
  });
  if (typed !== undefined) await host.secrets.set(getSecretName(definition, input), typed);
  const value = typed ?? input.default;
  if (value === undefined)
    throw new UserError(
      'missing_variable',
      `its input "${input.id}" has no value. Set ${variable} in the environment.`,
    );
  return value;
}

/** Deletes the stored input values, so that a mistyped value is requested again. */
export async function deleteStoredInputs(host: McpHost, definition: ServerDefinition): Promise<void> {
  for (const input of definition.inputs) await host.secrets.set(getSecretName(definition, input), undefined);
}

/** Expands `${…}` in `text` as VS Code, Cursor and Claude Code do. Values are not expanded recursively. */
export function expandVariables(text: string, known: Map<string, string>, environment: NodeJS.ProcessEnv): string {
  return text.replace(VARIABLE, (whole, expression: string) => {
    const [, prefix, name = '', fallback] = /^(env:)?(\w+)(?::-(.*))?$/s.exec(expression) ?? [];
    const inherited = Object.hasOwn(environment, name) ? environment[name] : undefined;
    const value = known.get(expression) ?? (inherited || (fallback ?? inherited));
    if (value !== undefined) return value;
    if (Object.hasOwn(process.env, name))
      throw new UserError('provider_key_withheld', `it asks for ${whole}. ${PROVIDER_KEY_HINT}`);
    // VS Code expands an unset `${env:NAME}` to an empty string.
    if (prefix) return '';
    throw new UserError(
      'missing_variable',
      `${whole} has no value. ${name ? `Set ${name} in the environment.` : 'Replace it with a literal value.'}`,
    );
  });
}

function readEnvFile(path: string, redactor: Redactor): Record<string, string> {
  if (!tryStat(path)?.isFile()) throw new UserError('no_such_file', `its envFile ${path} does not exist.`);
  const values = parseEnv(new TextDecoder().decode(readFileSync(path))) as Record<string, string>;
  return Object.fromEntries(Object.entries(values).filter(([, value]) => !redactor.containsKey(value)));
}

export async function resolveTarget(
  host: McpHost,
  definition: ServerDefinition,
  redactor: Redactor,
): Promise<ServerTarget> {
  const { launch, folder } = definition;
  const known = new Map([
    ...host.workspace.folders.map((path) => [`workspaceFolder:${basename(path)}`, path] as const),
    ...['workspaceFolder', 'workspaceRoot', 'cwd', 'CLAUDE_PROJECT_DIR'].map((name) => [name, folder] as const),
    ['workspaceFolderBasename', basename(folder)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  for (const input of definition.inputs)
    known.set(`input:${input.id}`, await resolveInputValue(host, definition, input));

  const environment = redactor.createChildEnvironment();
  const expandValue = (text: string): string => {
    const value = expandVariables(text, known, environment);
    if (redactor.containsKey(value))
      throw new UserError('provider_key_withheld', `its definition holds a provider's key. ${PROVIDER_KEY_HINT}`);
    return value;
  };
  const expandValues = (values: Record<string, string | null>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(values).flatMap(([name, value]) => (value === null ? [] : [[name, expandValue(value)]])),
    );
  const expandPath = (path: string): string => expandValue(path.replace(/^~(?=[/\\])/, '${userHome}'));

  if ('url' in launch) {
    const url = parseHttpUrl(expandValue(launch.url));
    if (!url) throw new UserError('invalid_config', 'its "url" is not an http:// or https:// address.');
    const { CLIENT_ID = launch.oauth?.clientId, CLIENT_SECRET, scopes } = launch.auth ?? {};
    const client = expandValues({
      clientId: CLIENT_ID ?? null,
      clientSecret: CLIENT_SECRET ?? null,
      scope: scopes?.join(' ') ?? null,
    });
    return { type: launch.type, url, oauth: { ...launch.oauth, ...client }, headers: expandValues(launch.headers) };
  }
  const cwd = resolve(folder, expandPath(launch.cwd ?? '.'));
  if (!tryStat(cwd)?.isDirectory()) throw new UserError('invalid_config', `its "cwd" ${cwd} is not a directory.`);
  const fromFile = launch.envFile ? readEnvFile(resolve(folder, expandPath(launch.envFile)), redactor) : {};
  const env = { ...(environment as Record<string, string>), ...fromFile, ...expandValues(launch.env) };
  return { command: expandPath(launch.command), args: launch.args.map(expandPath), env, cwd };
}
