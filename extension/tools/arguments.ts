import * as z from 'zod';
import { UserError } from '../base/errors';

/**
 * Argument aliases from other agents' tools. None maps to `path` or `command`, which `describe` reads under those
 * names.
 */
const ARGUMENT_ALIASES = new Map([
  ['old_string', 'old_text'],
  ['old_str', 'old_text'],
  ['new_string', 'new_text'],
  ['new_str', 'new_text'],
  ['run_in_background', 'background'],
]);
/** Explanatory arguments that models add. They have no effect and are ignored. */
const IGNORED_ARGUMENTS = ['description', 'explanation', 'justification'];

/** Small models put numbers, booleans and lists in quotes. */
function unquoteValue(value: unknown, schema: z.ZodType): unknown {
  if (typeof value !== 'string' || schema.safeParse(value).success) return value;
  try {
    return JSON.parse(value.replace(/^(?:True|False)$/, (word) => word.toLowerCase()));
  } catch {
    return value || undefined;
  }
}

/**
 * Validates `input`, accepting only unambiguous variants. Unknown arguments are rejected: ignoring `cwd` would run a
 * command in the wrong directory.
 */
export function parseArguments<Schema extends z.ZodObject>(
  tool: string,
  schema: Schema,
  input: unknown,
): z.output<Schema> {
  const createError = (reason: string): UserError =>
    new UserError('invalid_arguments', `Bad arguments for ${tool}; nothing was run.\n${reason}`);
  const known = new Map<string, z.ZodType>(Object.entries(schema.shape));
  const usage = `It takes an object with ${[...known.keys()].join(', ')}.`;
  if (typeof input !== 'object' || Array.isArray(input)) throw createError(usage);

  const given: Record<string, unknown> = {};
  const unknown: string[] = [];
  // Models often write null for an argument that they mean to leave out.
  for (const [written, value] of Object.entries(input ?? {}).filter(([, value]) => value !== null)) {
    const name = known.has(written) ? written : (ARGUMENT_ALIASES.get(written) ?? written);
    const field = known.get(name);
    if (field) given[name] = unquoteValue(value, field);
    else if (!IGNORED_ARGUMENTS.includes(name)) unknown.push(written);
  }
  const { data, error } = schema.safeParse(given);
  if (data && !unknown.length) return data;
  const problems = [error && z.prettifyError(error), unknown.length && `There is no ${unknown.join(' or ')}. ${usage}`];
  throw createError(problems.filter(Boolean).join('\n'));
}

/** Validates each argument separately, so that a rejected call can be described. An invalid string becomes empty. */
export function pickValidArguments<Schema extends z.ZodObject>(
  schema: Schema,
  input: Record<string, unknown>,
): Partial<z.output<Schema>> {
  const entries = Object.entries<z.ZodType>(schema.shape)
    .filter(([name]) => input[name] !== undefined && input[name] !== null)
    .map(([name, field]) => [name, field.safeParse(unquoteValue(input[name], field)).data ?? field.safeParse('').data]);
  return Object.fromEntries(entries) as Partial<z.output<Schema>>;
}
