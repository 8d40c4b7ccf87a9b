// Derives the .vsix's pages from README.md. VS Code's extension page keeps only https images, and only web links and
// links within the page. So that page has no images, and includes every document that its links lead to.
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { lexer } from 'marked';

const README = 'README.md';
const RELATIVE_LINK = /\[([^\]]*)\]\((?!https?:)([^)]*)\)/g;
const RELATIVE_LINK_OR_CODE = new RegExp(`${RELATIVE_LINK.source}|\`[^\`]*\``, 'g');
/** This section is about the checkout. */
const START_SECTION = /^## Start\n[^]*?(?=^## )/m;
const INSTRUCTIONS =
  'Open Longwick from the activity bar and ask for a change. **Longwick: Open Manual**, in the command palette, shows this page with its screenshots.\n\n';

const toSlug = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');
const getAnchorId = (path: string, fragment = ''): string => `page-${toSlug(path)}${fragment && `--${fragment}`}`;
const formatAnchor = (id: string): string => `<a id="${id}"></a>\n\n`;

function readDocument(path: string): string {
  const text = readFileSync(path, 'utf8');
  if (path === README) return text.replace(START_SECTION, INSTRUCTIONS);
  return path === 'LICENSE' ? `# Licence\n\n${text}` : text;
}

/** Returns the document at `path` with anchors and links within the page. Adds each linked document to `paths`. */
function renderDocument(path: string, paths: Set<string>): string {
  const rewriteLink = (match: string, label?: string, target?: string): string => {
    if (target === undefined) return match;
    const [file, fragment] = target.split('#');
    const targetPath = file ? posix.join(posix.dirname(path), file) : path;
    if (!/\.md$|^LICENSE$/.test(targetPath)) return label ?? '';
    paths.add(targetPath);
    return `[${label}](#${getAnchorId(targetPath, fragment)})`;
  };
  const blocks = lexer(readDocument(path)).map((token) => {
    if (token.type === 'code') return token.raw;
    if (/!\[|npm run screenshots` takes/.test(token.raw)) return '';
    const anchor = token.type === 'heading' ? formatAnchor(getAnchorId(path, toSlug(token.text))) : '';
    return anchor + token.raw.replace(RELATIVE_LINK_OR_CODE, rewriteLink);
  });
  return formatAnchor(getAnchorId(path)) + blocks.join('');
}

export function renderExtensionPage(): string {
  const paths = new Set([README]);
  const documents: string[] = [];
  // Iterating a Set also visits the paths that are added meanwhile.
  for (const path of paths) documents.push(renderDocument(path, paths));
  return documents.join('\n\n');
}

/** `rootPath` is the relative path from the manual to the repository's root. */
export function renderManual(rootPath: string): string {
  return readFileSync(README, 'utf8').replace(RELATIVE_LINK, `[$1](${rootPath}/$2)`);
}
