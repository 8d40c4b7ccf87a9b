// Input schemas of MCP tools. One schema that a provider rejects fails every request, so only a portable subset is declared.
import * as z from 'zod';

export type JsonSchema = Record<string, unknown>;

/** Limits on one schema after `$ref` expansion. A recursive `$ref`, which Gemini rejects, exceeds them. */
const MAX_SCHEMA_DEPTH = 16;
const MAX_SCHEMA_NODE_COUNT = 1000;
/** Anthropic and OpenAI reject these keywords at the root. */
const FORBIDDEN_ROOT_KEYWORDS = ['anyOf', 'oneOf', 'allOf', 'not', 'enum', '$ref'];
/** Anthropic's pattern for parameter names. */
const PARAMETER_NAME = /^[\w.-]{1,64}$/;
/** Unicode properties, named groups and lookaround, which providers' regular expression engines do not all compile. */
const NON_PORTABLE_PATTERN = /\\[pP]\{|\(\?[<=!]/;

const typeName = z.enum(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
const subschema = z.looseObject({});
const optionalKeywords = <Value extends z.ZodType>(names: string, value: Value): Record<string, z.ZodOptional<Value>> =>
  Object.fromEntries(names.split(' ').map((name) => [name, value.optional()]));

/** The keyword types of JSON Schema 2020-12, for one node. */
const nodeSchema = z.looseObject({
  ...optionalKeywords('minimum maximum exclusiveMinimum exclusiveMaximum multipleOf', z.number()),
  ...optionalKeywords('minLength maxLength minItems maxItems minProperties maxProperties', z.int().min(0)),
  ...optionalKeywords('title description format $ref $id', z.string()),
  ...optionalKeywords('uniqueItems deprecated readOnly writeOnly', z.boolean()),
  ...optionalKeywords('properties patternProperties $defs definitions', z.record(z.string(), subschema)),
  ...optionalKeywords('anyOf oneOf allOf prefixItems', z.array(subschema).min(1)),
  ...optionalKeywords('enum examples', z.array(z.unknown()).min(1)),
  ...optionalKeywords('items not if then else contains propertyNames', subschema),
  additionalProperties: z.union([z.boolean(), subschema]).optional(),
  type: z.union([typeName, z.array(typeName).min(1)]).optional(),
  required: z.array(z.string()).optional(),
  pattern: z.string().refine(isPortablePattern).optional(),
});

export function isJsonObject(value: unknown): value is JsonSchema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isPortablePattern(pattern: string): boolean {
  try {
    return !NON_PORTABLE_PATTERN.test(new RegExp(pattern).source);
  } catch {
    return false;
  }
}

/** Adds the root `type` and `properties` that providers require. A tool's arguments are always an object. */
export function normalizeInputSchema(inputSchema: unknown): JsonSchema & { type: 'object' } {
  const { $schema, ...schema } = isJsonObject(inputSchema) ? inputSchema : ({} as JsonSchema);
  return { ...schema, type: 'object', properties: schema.properties ?? {} };
}

/** The node that a local `reference` such as `#/$defs/Item` names in `root`. */
export function resolveReference(reference: unknown, root: JsonSchema): unknown {
  if (typeof reference !== 'string' || !/^#(\/|$)/.test(reference)) return undefined;
  const keys = reference.split('/').slice(1);
  return keys.reduce<unknown>((node, key) => (Object(node) as JsonSchema)[key], root);
}

function listSubschemas(node: JsonSchema, root: JsonSchema): unknown[] {
  const collections = [
    'properties',
    'patternProperties',
    '$defs',
    'definitions',
    'anyOf',
    'oneOf',
    'allOf',
    'prefixItems',
  ];
  const singles = ['items', 'not', 'if', 'then', 'else', 'contains', 'propertyNames', 'additionalProperties'];
  return [
    ...collections.flatMap((keyword) => Object.values(node[keyword] ?? {})),
    ...singles.map((keyword) => node[keyword]).filter(isJsonObject),
    ...('$ref' in node ? [resolveReference(node.$ref, root)] : []),
  ];
}

/** Whether `root`, a result of `normalizeInputSchema`, passes the known schema checks of every provider. */
export function isPortableSchema(root: JsonSchema): boolean {
  let nodeCount = 0;
  const isPortableNode = (value: unknown, depth: number): boolean => {
    const { data: node } = nodeSchema.safeParse(value);
    if (!node || depth > MAX_SCHEMA_DEPTH || ++nodeCount > MAX_SCHEMA_NODE_COUNT) return false;
    const { type, items, required = [], properties = {}, enum: values = [] } = node as JsonSchema;
    return (
      // OpenAI and Gemini reject an array without `items`.
      (items !== undefined || ![type].flat().includes('array')) &&
      // Gemini rejects a required name without a property, and `enum` values other than non-empty strings.
      (required as string[]).every((name) => Object.hasOwn(properties as object, name)) &&
      (values as unknown[]).every((member) => typeof member === 'string' && member !== '') &&
      listSubschemas(node, root).every((child) => isPortableNode(child, depth + 1))
    );
  };
  return (
    isPortableNode(root, 0) &&
    !FORBIDDEN_ROOT_KEYWORDS.some((keyword) => keyword in root) &&
    Object.keys(root.properties as object).every((name) => PARAMETER_NAME.test(name))
  );
}
