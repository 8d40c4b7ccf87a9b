/** Returns `undefined` unless `text`, resolved against `base`, is an `http:` or `https:` URL. */
export function parseHttpUrl(text: string, base?: string): URL | undefined {
  const url = URL.parse(text, base);
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}
