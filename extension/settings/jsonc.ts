import { parse, type ParseError, printParseErrorCode } from 'jsonc-parser';
import { UserError } from '../base/errors';

export const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

/** Parses JSON with comments and trailing commas. Empty `text` yields an empty object. */
export function parseJsonc(path: string, text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, LENIENT);
  const [first] = errors;
  if (!first) return value ?? {};
  const lines = text.slice(0, first.offset).split('\n');
  const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  throw new UserError(
    'invalid_config',
    `${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1} is not valid JSON (${cause.toLowerCase()}). Correct it in an editor.`,
  );
}
