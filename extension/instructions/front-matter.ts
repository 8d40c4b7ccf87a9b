// Front matter in real files is often not valid YAML (`globs: *.ts`, `description: Use when: …`), so each top-level
// field is parsed on its own, and only quoted text with escapes and block scalars go through the YAML parser.
import { UserError } from '../base/errors';

/** Keys are lower case. A list or nested mapping is kept as its source text; see `parseList`. */
export type Fields = Record<string, string | undefined>;

const FRONT_MATTER = /^---[ \t]*\n((?:.*\n)*?)[ \t]*---[ \t]*(?:\n|$)/;
const FIELD = /^["']?([A-Za-z][\w-]*)["']?[ \t]*:(.*(?:\n(?![A-Za-z"'][\w-]*["']?[ \t]*:).*)*)/gm;
const SIMPLE_QUOTED = /^(?:"([^"\\\n]*)"|'([^'\n]*)')(?:\s+#.*)?$/;
/** In these fields ` #` is text, not the start of a comment. */
const PROSE_FIELDS = ['description', 'argument-hint'];

async function parseValue(key: string, source: string): Promise<string> {
  const value = source.replace(/\n#.*/g, '').trim();
  const [, doubleQuoted, singleQuoted] = SIMPLE_QUOTED.exec(value) ?? [];
  const simpleValue = doubleQuoted ?? singleQuoted;
  if (simpleValue !== undefined) return simpleValue;
  if (/^["'|>]/.test(value)) {
    const { parseDocument } = await import('yaml');
    const document = parseDocument(`value: ${value}`, { schema: 'failsafe' });
    if (!document.errors.length) return String(document.get('value')).trim();
    if (/^(?:"[^"]*|'[^']*)$/.test(value))
      throw new UserError(
        'invalid_front_matter',
        `its front matter is not valid YAML: the value of "${key}" has no closing quote.`,
      );
  }
  return PROSE_FIELDS.includes(key) ? value : value.replace(/(?:^|[ \t])#.*/gm, '').trim();
}

/** Throws a `UserError` if a value cannot be interpreted. */
export async function parseFrontMatter(text: string): Promise<{ fields: Fields; body: string }> {
  const [frontMatter = '', rawSource = ''] = FRONT_MATTER.exec(text) ?? [];
  // Text pasted from a web page has no-break spaces, and may be indented as a whole.
  const spaced = rawSource.replaceAll('\u00A0', ' ');
  const indent = /^[ \t]*(?=[^\s#])/m.exec(spaced)?.[0];
  const source = indent ? `\n${spaced}`.replaceAll(`\n${indent}`, '\n') : spaced;
  const fields: Fields = {};
  for (const [, name = '', value = ''] of source.matchAll(FIELD)) {
    const key = name.toLowerCase();
    fields[key] = await parseValue(key, value);
  }
  return { fields, body: text.slice(frontMatter.length).trim() };
}

/** Parses a block list, a flow list or comma-separated text. Commas in braces and parentheses do not separate. */
export function parseList(value = ''): string[] {
  if (/^(?:null|~)$/.test(value)) return [];
  return (value.replace(/^\[([^]*)\]$/, '$1').match(/(?:\{[^{}\n]*\}|\([^()\n]*\)|[^,\n])+/g) ?? [])
    .map((item) => item.trim().replace(/^-(?:\s+|$)/, ''))
    .map((item) => item.replace(/^["'“‘]+|["'”’]+$/g, '').trim())
    .filter(Boolean);
}

export function parseBoolean(value = ''): boolean | undefined {
  if (/^(?:true|yes|on)$/i.test(value)) return true;
  return /^(?:false|no|off)$/i.test(value) ? false : undefined;
}
