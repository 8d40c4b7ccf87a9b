/** A slash and a name, or a slash alone. `/usr/bin/x fails` and `// a comment` are prompts. */
export function isSlashCommand(line: string): boolean {
  return /^\s*\/(?:[\p{L}\p{N}_][\p{L}\p{N}_.:-]*(?:\s|$)|\s*$)/u.test(line);
}

/** The first word, and the rest with its inner spacing and line breaks. */
export function splitWord(text: string): [word: string, rest: string] {
  const line = text.trimStart();
  const end = line.search(/\s|$/);
  return [line.slice(0, end), line.slice(end).trimStart()];
}

/** Like `splitWord`, for a subcommand or other keyword, which is matched in lower case. */
export function splitKeyword(text: string): [keyword: string, rest: string] {
  const [word, rest] = splitWord(text);
  return [word.toLowerCase(), rest];
}
