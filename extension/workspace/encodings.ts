// Converts between a file's bytes and its text. The encoding comes from a byte-order mark or a setting, never a guess.
import { isAscii, isUtf8 } from 'node:buffer';
import { UserError } from '../base/errors';

export interface ConfiguredEncodings {
  /** The editor's `files.encoding` for the file. */
  editor?: string;
  /** The `fallbackEncoding` setting. */
  fallback?: string;
}

export interface DecodedText {
  /** Includes the byte-order mark, if any. */
  text: string;
  /** Absent for UTF-8. */
  encoding?: string;
  /** Encoding `text` would not reproduce the bytes. */
  lossy: boolean;
}

const ENCODINGS_BY_BOM: Record<string, string> = { fffe: 'utf16le', feff: 'utf16be' };

const omitUtf8 = (encoding?: string): string | undefined =>
  /^(utf-?8|$)/i.test(encoding ?? '') ? undefined : encoding;

async function loadConverter(encoding: string): Promise<typeof import('iconv-lite').default> {
  const { default: iconv } = await import('iconv-lite');
  if (iconv.encodingExists(encoding)) return iconv;
  throw new UserError(
    'unknown_encoding',
    `"${encoding}" is not a known encoding. Set fallbackEncoding or files.encoding to a name such as gbk, shiftjis or windows1252.`,
  );
}

export function getBomEncoding(bytes: Buffer): string | undefined {
  return ENCODINGS_BY_BOM[bytes.toString('hex', 0, 2)];
}

/** The editor's encoding also applies to ASCII files, so that text added to one displays correctly there. */
function selectEncoding(bytes: Buffer, { editor, fallback }: ConfiguredEncodings): string | undefined {
  if (!isUtf8(bytes)) return getBomEncoding(bytes) ?? omitUtf8(editor) ?? omitUtf8(fallback);
  return omitUtf8(editor) && isAscii(bytes) && !/^utf-?16/i.test(editor ?? '') ? editor : undefined;
}

export async function decodeText(bytes: Buffer, configured: ConfiguredEncodings): Promise<DecodedText> {
  const encoding = selectEncoding(bytes, configured);
  if (!encoding) return { text: bytes.toString(), lossy: !isUtf8(bytes) };
  const iconv = await loadConverter(encoding);
  const text = iconv.decode(bytes, encoding, { stripBOM: false });
  return { text, encoding, lossy: !bytes.equals(iconv.encode(text, encoding, { addBOM: false })) };
}

/** Throws if `encoding` cannot represent `text`, where the converter would substitute a question mark. */
export async function encodeText(text: string, encoding: string): Promise<Buffer> {
  const iconv = await loadConverter(encoding);
  const roundTrips = (part: string): boolean =>
    iconv.decode(iconv.encode(part, encoding, { addBOM: false }), encoding, { stripBOM: false }) === part;
  if (roundTrips(text)) return Buffer.from(iconv.encode(text, encoding, { addBOM: false }));
  const character = [...new Set(text)].find((candidate) => !roundTrips(candidate));
  throw new UserError(
    'unencodable_text',
    `Nothing was written: the file's encoding, ${encoding}, has no character ${JSON.stringify(character)}. Use an escape sequence or another character.`,
  );
}
