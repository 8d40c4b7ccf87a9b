import { getErrorMessage, UserError } from '../base/errors';

/** Extraction takes a few milliseconds per page, and a larger document is better searched with a shell command. */
const MAX_PAGES = 2000;
const MISSING_CHARACTER_MAP_NOTICE =
  '[Chinese, Japanese or Korean text is missing, because the PDF does not embed its character map. A tool such as pdftotext can extract it.]\n';

/** A long document is read in several line ranges, each of which needs the whole text. */
let lastExtraction: { bytes: Buffer; text: string } | undefined;

/** Returns the text of the PDF `bytes`, with a heading before each page. `path` is used in errors. */
export async function extractPdfText(bytes: Buffer, path: string): Promise<string> {
  if (!lastExtraction?.bytes.equals(bytes)) lastExtraction = { bytes, text: await extractPages(bytes, path) };
  return lastExtraction.text;
}

async function extractPages(bytes: Buffer, path: string): Promise<string> {
  const { extractText, getDocumentProxy } = await import('unpdf');
  let lacksCharacterMap = false;
  /** pdf.js omits, without an error, the text of a font whose character map it cannot load. None is bundled. */
  class BinaryDataFactory {
    fetch({ kind }: { kind: string }): Promise<never> {
      lacksCharacterMap ||= kind === 'cMapUrl';
      return Promise.reject(new Error(`No data of kind ${kind} is bundled.`));
    }
  }
  const options = { verbosity: 0, useWorkerFetch: false, BinaryDataFactory };
  const document = await getDocumentProxy(new Uint8Array(bytes), options).catch((cause: unknown) => {
    throw new UserError('invalid_pdf', `${path} cannot be read as a PDF: ${getErrorMessage(cause)}`, { cause });
  });
  try {
    if (document.numPages > MAX_PAGES) {
      const message = `${path} has ${document.numPages} pages, over the limit of ${MAX_PAGES}. Extract a part with the shell.`;
      throw new UserError('file_too_large', message);
    }
    const { text: pages } = await extractText(document);
    return (
      (lacksCharacterMap ? MISSING_CHARACTER_MAP_NOTICE : '') +
      pages
        .map(
          (text, index) =>
            `[Page ${index + 1} of ${pages.length}]\n${text.trim() || '[No text: blank, scanned or damaged.]'}\n`,
        )
        .join('')
    );
  } finally {
    await document.loadingTask.destroy();
  }
}
