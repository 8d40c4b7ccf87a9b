import { isJsonObject, type JsonSchema, resolveReference } from './schema';

/** The value that `value` encodes if it is a string of JSON; otherwise `value` itself. */
export function parseJsonString(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/** `schemas` and every schema that they reach through `$ref`, `anyOf`, `oneOf` and `allOf`. */
function expandAlternatives(schemas: unknown[], root: JsonSchema): JsonSchema[] {
  const nodes = new Set(schemas.filter(isJsonObject));
  // Iteration visits added nodes, each once, so a cycle of references ends.
  for (const { $ref, anyOf, oneOf, allOf } of nodes)
    for (const child of [resolveReference($ref, root), anyOf, oneOf, allOf].flat())
      if (isJsonObject(child)) nodes.add(child);
  return [...nodes];
}

function listJsonTypes(value: unknown): string[] {
  if (value === null) return ['null'];
  if (Array.isArray(value)) return ['array'];
  if (typeof value !== 'number') return [typeof value];
  // Parsing would round a larger integer, such as a 64-bit id.
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return [];
  return Number.isInteger(value) ? ['integer', 'number'] : ['number'];
}

function listAllowedTypes(node: JsonSchema): unknown[] {
  if (node.type) return [node.type].flat();
  if (node.properties) return ['object'];
  return [node.enum ?? node.const ?? []].flat().flatMap(listJsonTypes);
}

function decodeValue(original: unknown, schemas: unknown[], root: JsonSchema): unknown {
  const nodes = expandAlternatives(schemas, root);
  if (nodes.length === 0) return original;
  const allowedTypes = nodes.flatMap(listAllowedTypes);
  const parsed = allowedTypes.includes('string') ? original : parseJsonString(original);
  const value = listJsonTypes(parsed).some((type) => allowedTypes.includes(type)) ? parsed : original;
  if (Array.isArray(value)) {
    const itemSchemas = nodes.map(({ items }) => items);
    return value.map((item) => decodeValue(item, itemSchemas, root));
  }
  if (!isJsonObject(value)) return value;
  const getPropertySchemas = (name: string): unknown[] =>
    nodes.map((node) => (Object(node.properties) as JsonSchema)[name] ?? node.additionalProperties);
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => [name, decodeValue(member, getPropertySchemas(name), root)]),
  );
}

/** Parses each value of `input` that a model sent as a JSON string where `schema` allows its type but no string. */
export function decodeArguments(input: unknown, schema: JsonSchema): unknown {
  return decodeValue(input, [schema], schema);
}
