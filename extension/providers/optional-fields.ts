// Retries a request without the optional fields that a server rejects. Gateways, cloud platforms and unverified
// organisations each accept a different subset of a vendor's API, and none of them advertises which.
import { logger } from '../base/logger';
import { findRejectedTool, findSuspectTools, moveSchemaToDescription } from './tool-schema-fallback';

/** A part of a request body that the request also works without. */
export interface OptionalField<Body> {
  name: string;
  /** Matches the error body of a server that rejects the field. */
  errorPattern: RegExp;
  /** Returns a copy of `body` without the field, or `undefined` if `body` does not contain it. */
  omit(body: Body): Body | undefined;
}

const VALIDATION_STATUSES = [400, 422];
/** A tool's schema is an optional field named `schema:TOOL`. */
const SCHEMA_FIELD_PREFIX = 'schema:';

/** Declares the top-level field `name` as optional. It is omitted when an error body mentions it. */
export function defineOptionalField<Body>(name: keyof Body & string): OptionalField<Body> {
  return {
    name,
    errorPattern: new RegExp(`\\b${name}\\b`),
    omit: (body) => (body[name] === undefined ? undefined : { ...body, [name]: undefined }),
  };
}

function omitField<Body>(body: Body, fields: OptionalField<Body>[], name: string): Body | undefined {
  if (name.startsWith(SCHEMA_FIELD_PREFIX))
    return moveSchemaToDescription(body, name.slice(SCHEMA_FIELD_PREFIX.length));
  return fields.find((field) => field.name === name)?.omit(body);
}

/** The name of the optional field of `body` that `errorText` rejects, if any. */
function findRejectedField<Body>(body: Body, fields: OptionalField<Body>[], errorText: string): string | undefined {
  const toolName = findRejectedTool(body, errorText);
  const names = fields.filter(({ errorPattern }) => errorPattern.test(errorText)).map(({ name }) => name);
  if (toolName) names.unshift(SCHEMA_FIELD_PREFIX + toolName);
  const suspectTools = findSuspectTools(errorText);
  if (suspectTools) names.push(SCHEMA_FIELD_PREFIX + suspectTools);
  return names.find((name) => omitField(body, fields, name));
}

/**
 * Calls `send` with `body`, minus the `fields` named in `rejectedNames`. Each rejection of a further field removes that
 * field and retries. Its name is added to `rejectedNames` only if the retry succeeds, because some servers echo the
 * whole request in an unrelated error.
 */
export async function sendWithOptionalFields<Body, Result>(
  body: Body,
  fields: OptionalField<Body>[],
  rejectedNames: Set<string>,
  send: (body: Body) => Promise<Result>,
): Promise<Result> {
  for (const name of rejectedNames) body = omitField(body, fields, name) ?? body;
  try {
    return await send(body);
  } catch (thrown) {
    const { status = 0, error } = thrown as { status?: number; error?: unknown };
    if (!VALIDATION_STATUSES.includes(status)) throw thrown;
    const errorText = JSON.stringify(error) ?? String(thrown);
    const name = findRejectedField(body, fields, errorText);
    if (!name) throw thrown;
    logger.warn('Retrying without a rejected optional field', { field: name, status });
    const result = await sendWithOptionalFields(omitField(body, fields, name)!, fields, rejectedNames, send);
    rejectedNames.add(name);
    return result;
  }
}

/**
 * Calls `send`, and after each error that `isUnexplained` accepts, omits the next of `groups` and calls it again. The
 * names stay in `rejectedNames` only if a call succeeds.
 */
export async function sendWithoutSuspectFields<Body, Result>(
  body: Body,
  fields: OptionalField<Body>[],
  rejectedNames: Set<string>,
  send: (body: Body) => Promise<Result>,
  { groups, isUnexplained }: { groups: string[][]; isUnexplained: (thrown: unknown) => boolean },
): Promise<Result> {
  const omittedNames = new Set(rejectedNames);
  for (;;) {
    try {
      const result = await sendWithOptionalFields(body, fields, omittedNames, send);
      for (const name of omittedNames) rejectedNames.add(name);
      return result;
    } catch (thrown) {
      const { status = 0 } = thrown as { status?: number };
      const names = groups
        .map((group) => group.filter((name) => !omittedNames.has(name) && omitField(body, fields, name)))
        .find((group) => group.length);
      if (!names || !VALIDATION_STATUSES.includes(status) || !isUnexplained(thrown)) throw thrown;
      logger.warn('Retrying without first-party fields', { fields: names.join(), status });
      for (const name of names) omittedNames.add(name);
    }
  }
}
