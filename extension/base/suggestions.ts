/** Longer than any command or setting name. Input is truncated to it, which bounds the cost of the edit distance. */
const MAX_NAME_CHARS = 100;

function computeEditDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (const letter of from) {
    let diagonal = 0;
    let left = Infinity;
    row = row.map((above, index) => {
      left = Math.min(above + 1, left + 1, index ? diagonal + Number(letter !== to[index - 1]) : Infinity);
      diagonal = above;
      return left;
    });
  }
  return row.at(-1) ?? 0;
}

/** Returns ` Did you mean NAME?` for the entry of `names` closest to `input`, or an empty string if none is close. */
export function formatSuggestion(input: string, names: readonly string[]): string {
  const normalizeName = (name: string): string => name.toLowerCase().replace(/^longwick\.|[-_./]/g, '');
  const normalizedInput = normalizeName(input.slice(0, MAX_NAME_CHARS));
  const [closest] = names
    .map((name) => ({ name, distance: computeEditDistance(normalizedInput, normalizeName(name)) }))
    .filter(({ name, distance }) => distance <= 2 || normalizeName(name).startsWith(normalizedInput))
    .sort((a, b) => a.distance - b.distance);
  return closest ? ` Did you mean ${closest.name}?` : '';
}
