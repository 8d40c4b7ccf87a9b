/** Returns a PDF with one page for each of `pageTexts`, which may have several lines but no parentheses. */
export function createPdf(pageTexts: string[], font = '/Subtype /Type1 /BaseFont /Helvetica') {
  const pageObjects = pageTexts.flatMap((text, index) => {
    const lines = text.split('\n').map((line) => `(${line}) '`);
    const stream = `BT /F1 6 Tf 8 TL 20 780 Td ${lines.join(' ')} ET`;
    return [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /F1 3 0 R >> >> /Contents ${5 + 2 * index} 0 R >>`,
      `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
    ];
  });
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pageTexts.length} /Kids [${pageTexts.map((_, index) => `${4 + 2 * index} 0 R`).join(' ')}] >>`,
    `<< /Type /Font ${font} >>`,
    ...pageObjects,
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');
  return `%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF\n`;
}
