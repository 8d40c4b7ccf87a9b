// This module starts itself as a worker thread, so it imports nothing else of Longwick's.
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { isProbablyReaderable, Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import TurndownService from 'turndown';

/** A page can be built to make the conversion slow or large. */
const CONVERSION_TIMEOUT_MS = 20_000;
const CONVERSION_HEAP_MB = 1000;

const NON_CONTENT_SELECTOR =
  'script, style, noscript, template, svg, iframe, nav, dialog, select, [role="navigation"], [aria-hidden="true"]';

/** What is used of the DOM, whose types a Node project does not have. */
interface Element {
  innerHTML: string;
  textContent: string | null;
  children: ArrayLike<Element>;
  getAttribute(name: string): string | null;
  closest(selector: string): Element | null;
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): ArrayLike<Element & { remove(): void }>;
}

function createConverter(base: string): TurndownService {
  const converter = new TurndownService({ headingStyle: 'atx', bulletListMarker: '-', codeBlockStyle: 'fenced' });
  // Escaping would corrupt identifiers such as `snake_case` for the model.
  converter.escape = (text) => text;
  const addRule = (filter: string[], replacement: (content: string, node: Element) => string): void =>
    void converter.addRule(filter.join(), { filter, replacement } as TurndownService.Rule);

  addRule(['a'], (content, link) => {
    const href = link.getAttribute('href') ?? '#';
    const target = href.startsWith('#') ? null : URL.parse(href, base);
    return content.trim() && target?.protocol.startsWith('http') ? `[${content.trim()}](${target.href})` : content;
  });
  addRule(['img'], (_, image) => (image.getAttribute('alt') ? `(image: ${image.getAttribute('alt')})` : ''));
  addRule(['pre'], (_, block) => {
    const code = (block.textContent ?? '').trimEnd();
    const classes = `${block.getAttribute('class')} ${block.querySelector('code')?.getAttribute('class')}`;
    const fence = code.includes('```') ? '~~~~' : '```';
    return `\n\n${fence}${/\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? ''}\n${code}\n${fence}\n\n`;
  });

  // Older pages use tables for layout. What those hold would be lost in one line of a Markdown table.
  const layouts = new Map<Element | null, boolean>();
  const addTableRule = (filter: string[], replacement: (content: string, node: Element) => string): void =>
    addRule(filter, (content, node) => {
      const table = node.closest('table');
      if (!layouts.has(table)) layouts.set(table, Boolean(table?.querySelector('table, pre, h1, h2, h3')));
      return layouts.get(table) ? `\n\n${content}\n\n` : replacement(content, node);
    });
  addTableRule(['th', 'td'], (content) => ` ${content.trim().replace(/\s+/g, ' ').replaceAll('|', '\\|')} |`);
  addTableRule(['tr'], (content) => `|${content}\n`);
  addTableRule(['thead', 'tbody', 'tfoot'], (content) => `\n${content}`);
  addTableRule(['table'], (content, table) => {
    const ruler = `|${' --- |'.repeat(table.querySelector('tr')?.children.length ?? 0)}`;
    return `\n\n${content.trim().replace(/^\|.*$/m, (firstRow) => `${firstRow}\n${ruler}`)}\n\n`;
  });
  return converter;
}

/** A page's main text, without its navigation and scripts. */
export function convertPageToMarkdown(html: string, url: URL): string {
  // The parser does not supply the tags that HTML lets a page leave out.
  const { document } = parseHTML(/<body[\s>]/i.test(html) ? html : `<html><body>${html}</body></html>`);
  const page: Element = document;
  const title = page.querySelector('title')?.textContent?.trim();
  const base = URL.parse(page.querySelector('base')?.getAttribute('href') ?? '', url.href) ?? url;
  for (const element of Array.from(page.querySelectorAll(`${NON_CONTENT_SELECTOR}, title, base`))) element.remove();

  // An explicit main element takes precedence, since Readability drops the tables and short sections of reference
  // pages.
  const marked = page.querySelector('main, [role="main"]')?.innerHTML;
  const whole = page.querySelector('body')?.innerHTML ?? '';
  const extractArticle = (): string | null | undefined =>
    isProbablyReaderable(document) ? new Readability(document, { keepClasses: true }).parse()?.content : undefined;
  const markdown = createConverter(base.href).turndown(marked?.trim() || extractArticle() || whole);
  return title && markdown && !markdown.startsWith('# ') ? `# ${title}\n\n${markdown}` : markdown;
}

/**
 * Converts in a worker, since a large page blocks for seconds. Returns undefined if a time, stack or memory limit is
 * exceeded.
 */
export async function convertInWorker(html: string, url: URL, signal: AbortSignal): Promise<string | undefined> {
  signal.throwIfAborted();
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { page: { html, address: url.href } },
    resourceLimits: { maxOldGenerationSizeMb: CONVERSION_HEAP_MB },
  });
  const stop = (): void => void worker.terminate();
  const timer = setTimeout(stop, CONVERSION_TIMEOUT_MS);
  signal.addEventListener('abort', stop);
  try {
    return await new Promise((resolve, reject) => {
      worker.on('message', resolve).on('exit', () => resolve(undefined));
      worker.on('error', (error: NodeJS.ErrnoException) =>
        error.name === 'RangeError' || error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? resolve(undefined) : reject(error),
      );
    });
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
  }
}

if (workerData?.page)
  parentPort?.postMessage(convertPageToMarkdown(workerData.page.html, new URL(workerData.page.address)));
