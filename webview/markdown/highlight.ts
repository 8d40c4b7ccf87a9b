import hljs from 'highlight.js/lib/common';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import powershell from 'highlight.js/lib/languages/powershell';

/** Longer chunks are not highlighted: minified code has few lines but very many tokens. */
const MAX_CHUNK_CHARS = 12_000;

hljs.registerLanguage('dockerfile', dockerfile);
hljs.registerLanguage('powershell', powershell);
hljs.registerAliases(['svelte', 'vue'], { languageName: 'xml' });

/** Returns escaped, highlighted HTML, or `undefined` if `code` is too long or `language` is unknown. */
export function highlightCode(code: string, language: string): string | undefined {
  if (code.length > MAX_CHUNK_CHARS || !hljs.getLanguage(language)) return undefined;
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
