// The checks that vendors apply to a tool's parameter schema.
import { assertValid, type Json } from './types';

const TYPE_NAMES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

/** Rejects `root` as OpenAI does. `isGemini` adds Google's rules for `enum` and `required`. */
export function checkToolSchema(name: string, root: Json, isGemini = false) {
  const check = (condition: unknown, reason: string) =>
    assertValid(condition, `Invalid schema for function '${name}': ${reason}`);
  const checkNode = (node: Json) => {
    check(typeof node === 'object' && !Array.isArray(node), `${JSON.stringify(node)} is not of type 'object'.`);
    const { type = [], properties = {}, items, required = [], anyOf = [], oneOf = [], allOf = [], $defs = {} } = node;
    const types = [type].flat();
    check(
      types.every((typeName) => TYPE_NAMES.includes(typeName)),
      `'${type}' is not a valid type.`,
    );
    check(items || !types.includes('array'), 'array schema missing items.');
    check(Array.isArray(required), `${required} is not of type 'array'.`);
    if (isGemini) {
      check(
        required.every((key: string) => key in properties),
        'required property is not defined.',
      );
      check(
        (node.enum ?? []).every((value: Json) => typeof value === 'string'),
        'enum values must be strings.',
      );
    }
    [Object.values(properties), Object.values($defs), anyOf, oneOf, allOf, items ? [items] : []]
      .flat()
      .forEach(checkNode);
  };
  check(root.type === 'object', `schema must be a JSON Schema of 'type: "object"'.`);
  check(
    !['anyOf', 'oneOf', 'allOf', 'enum', 'not'].some((keyword) => keyword in root),
    'unsupported top-level keyword.',
  );
  checkNode(root);
}
