/**
 * Wraps `text`, unchanged, in a run of quotation marks longer than any run inside it, so that it cannot close the
 * quotation and impersonate another speaker.
 */
export function quoteText(text: string): string {
  let maxRunLength = 2;
  for (const [run] of text.matchAll(/"{3,}/g)) maxRunLength = Math.max(maxRunLength, run.length);
  const fence = '"'.repeat(maxRunLength + 1);
  return /["\n\r\u2028\u2029]/.test(text) ? `\n${fence}\n${text}\n${fence}` : ` ${fence}${text}${fence}`;
}
