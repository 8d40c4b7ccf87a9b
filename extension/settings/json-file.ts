import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { applyEdits, createScanner, modify, type Node, parseTree } from 'jsonc-parser';
import { getErrorMessage, UserError } from '../base/errors';
import { PRIVATE_FILE_OPTIONS, PRIVATE_DIRECTORY_OPTIONS } from '../base/directories';
import { LENIENT, parseJsonc } from './jsonc';

/** About 100 times the size of a file with dozens of providers. */
const MAX_FILE_BYTES = 1_000_000;

function findMembers(text: string, name: string): Node[] {
  return (parseTree(text, [], LENIENT)?.children ?? []).filter((member) => member.children?.[0]?.value === name);
}

/** Removes the comma after `member`, if any. Offsets up to the member's end are unchanged. */
function removeTrailingComma(text: string, member: Node): string {
  const scanner = createScanner(text, true);
  scanner.setPosition(member.offset + member.length);
  scanner.scan();
  const offset = scanner.getTokenOffset();
  return text[offset] === ',' ? text.slice(0, offset) + text.slice(offset + 1) : text;
}

// `modify` in jsonc-parser would also delete the adjacent comments.
function removeMember(text: string, member: Node): string {
  const end = member.offset + member.length;
  const after = removeTrailingComma(text, member).slice(end);
  const previous = member.parent?.children?.findLast(({ offset }) => offset < member.offset);
  const start = text.slice(0, member.offset);
  const before = previous && after === text.slice(end) ? removeTrailingComma(start, previous) : start;
  return (/^[ \t]*\r?\n/.test(after) ? before.replace(/\r?\n[ \t]*$/, '') : before) + after;
}

function setMember(text: string, name: string, value: unknown): string {
  // The last duplicate of `name` takes effect, so earlier ones are removed.
  const members = findMembers(text, name);
  const [first] = members;
  if (first && (value === undefined || members.length > 1)) return setMember(removeMember(text, first), name, value);
  if (value === undefined) return text;
  const objectText = parseTree(text, [], LENIENT) ? text : `${text}\n{}\n`.trimStart();
  // Inserts at index 0: appending would separate the last member from its trailing comment.
  const options = { formattingOptions: { insertSpaces: true, tabSize: 2 }, getInsertionIndex: () => 0 };
  return applyEdits(objectText, modify(objectText, [name], value, options));
}

/** An owner-only JSONC object file. Writes preserve its comments. */
export class JsonFile {
  private cache: { text: string; members: Record<string, unknown> } = { text: '', members: {} };

  constructor(readonly path: string) {}

  /** Returns the same object while the file's text is unchanged. */
  read(): Record<string, unknown> {
    const text = this.readText();
    if (text !== this.cache.text) this.cache = { text, members: this.parse(text) };
    return this.cache.members;
  }

  /** A `value` of `undefined` removes the member. Throws without writing if the file is invalid. */
  async set(name: string, value: unknown): Promise<void> {
    const { default: writeFileAtomic } = await import('write-file-atomic');
    this.read();
    const text = setMember(this.cache.text, name, value);
    if (text === this.cache.text) return;
    try {
      mkdirSync(dirname(this.path), PRIVATE_DIRECTORY_OPTIONS);
      writeFileAtomic.sync(this.path, text, { ...PRIVATE_FILE_OPTIONS });
    } catch (error) {
      throw new UserError(
        'save_failed',
        `Cannot save ${this.path} (${getErrorMessage(error)}). Make room and make it writable, or point XDG_CONFIG_HOME elsewhere.`,
        { cause: error },
      );
    }
  }

  private readText(): string {
    try {
      const stats = statSync(this.path, { throwIfNoEntry: false });
      if (stats && stats.size > MAX_FILE_BYTES) throw new Error('it is over 1 MB');
      return stats ? new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(this.path)) : '';
    } catch (error) {
      throw new UserError(
        'invalid_config',
        `Cannot read ${this.path} (${getErrorMessage(error)}). Save it as JSON in UTF-8, or remove it.`,
        { cause: error },
      );
    }
  }

  private parse(text: string): Record<string, unknown> {
    const members = parseJsonc(this.path, text);
    if (typeof members !== 'object' || Array.isArray(members))
      throw new UserError('invalid_config', `${this.path} must hold one JSON object, in { }. Correct it in an editor.`);
    return members as Record<string, unknown>;
  }
}
