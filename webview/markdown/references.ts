import type { FileReference } from '../../extension/protocol/rows';

const MAX_PATH_CHARS = 300;
const REFERENCE =
  /^(?<path>(?:[a-z]:)?(?:[\p{L}\p{N}_@~./\\[\]$+-]|(?<=\/)\([\w.-]+\))*(?:\.(?<extension>[a-z]\w{0,9})|(?:Make|Docker|Gem|Rake|Just)file))(?:(?::|#L)(?<line>\d{1,8})(?:[:-]L?\d+)?)?$/iu;
/** For a name without a directory, only the extension distinguishes `index.ts` from `console.log`. */
const EXTENSIONS =
  /^([cm]?[jt]sx?|jsonc?|md|py|rs|go|java|kt|rb|php|cs|cpp|[ch]|swift|html|s?css|svelte|vue|ya?ml|toml|xml|sh|sql|txt)$/;
const LIBRARY = /^(Node|Next|Nuxt|Vue|React|Express|Three|Chart|D3|Nest|Ember|Alpine|Solid)\.js$/;

/** Parses `src/a.ts`, `a.ts:12`, `a.ts:12:5`, `a.ts:12-20` and `a.ts#L12`. */
export function parseFileReference(text: string): FileReference | undefined {
  const { path, extension, line } = (text.length <= MAX_PATH_CHARS && REFERENCE.exec(text)?.groups) || {};
  // Rejects UNC paths, because accessing one can send the user's credentials to the remote host.
  if (!path || /^[/\\]{2}/.test(path)) return undefined;
  const isLikelyFile = /[/\\]/.test(path) || !extension || (EXTENSIONS.test(extension) && !LIBRARY.test(text));
  return isLikelyFile ? { path, line: line ? Number(line) : undefined } : undefined;
}

/**
 * Parses `href` as a file reference, unless it is a URL or UNC path. It is an explicit link, so any extension is
 * accepted.
 */
export function parseFileLink(href: string): FileReference | undefined {
  const [, path, line] = /^(.*?)(?:(?::|#L)(\d{1,8})(?:[:-]L?\d+)?|#.*)?$/.exec(href.replaceAll('%20', ' ')) ?? [];
  if (!path || /^([a-z][\w+.-]+:|[/\\]{2})/i.test(path)) return undefined;
  return { path, line: line ? Number(line) : undefined };
}

export function isExternalUrl(href: string): boolean {
  return /^(https?:\/\/|mailto:)/i.test(href) && URL.canParse(href);
}

/** Splits `text` at file references. Outside code spans, a reference requires a line number. */
export function splitReferences(text: string): { text: string; file?: FileReference }[] {
  return text
    .split(/((?<![^\s(])(?:[\w./\\[\]@$+-]|(?<=\/)\([\w.-]{1,60}\)){1,300}:\d+(?:[:-]\d+)?)/)
    .map((part, index) => ({ text: part, file: index % 2 ? parseFileReference(part) : undefined }));
}
