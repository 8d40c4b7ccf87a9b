import { createHash } from 'node:crypto';
import type { Block, Json } from './types';

const CHARS_PER_TOKEN = 3;
const TOKENS_PER_IMAGE = 1_500;
const MIN_CHUNK_CHARS = 12;
const MAX_CHUNKS = 500;

export const countTokens = (text: string) => Math.ceil(text.length / CHARS_PER_TOKEN);
export const truncateToTokens = (text: string, tokens: number) =>
  text.slice(0, tokens * CHARS_PER_TOKEN).toWellFormed();
export const sumTokens = (blocks: Block[]) => blocks.reduce((sum, block) => sum + block.tokens, 0);

export const computeDigest = (...parts: unknown[]) =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);

export function makeBlock(section: Block['section'], role: string, sent: Json, text: string, images = 0): Block {
  const value = withoutMarkers(sent);
  return { section, role, value, text, tokens: countTokens(text) + images * TOKENS_PER_IMAGE };
}

/** Recurses into tool results but not tool arguments, where the same keys are user data. */
function withoutMarkers(sent: Json): Json {
  const { cache_control, prompt_cache_breakpoint, ...value } = sent;
  for (const field of ['content', 'output']) {
    if (Array.isArray(value[field])) value[field] = value[field].map(withoutMarkers);
  }
  // A string and a list of one text part are the same prompt, whatever the order of the part's keys.
  return Object.keys(value).length === 2 && 'text' in value ? { text: value.text } : value;
}

/** Normalises string or array `content` to an array of parts. */
export const toParts = (content: Json, type = 'text'): Json[] =>
  typeof content === 'string' ? [{ type, text: content }] : (content ?? []);

export const joinPartText = (parts: Json[]) => parts.map((part) => part.text ?? '').join('');
export const countImages = (parts: Json[]) => parts.filter((part) => part.type.includes('image')).length;

/** A hash of everything up to and including each block. */
export function computePrefixHashes(model: string, blocks: Block[]) {
  let hash = model;
  return blocks.map((block) => (hash = computeDigest(hash, block.role, block.value)));
}

export function sortKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!value || typeof value !== 'object') return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, sortKeys(value[key])]),
  );
}

/** Encodes `claims` as an opaque, tamper-evident token. */
export function signClaims(claims: object) {
  return Buffer.from(computeDigest(claims) + JSON.stringify(claims)).toString('base64');
}

export function verifyClaims(token: unknown): Json | undefined {
  try {
    const claims = JSON.parse(Buffer.from(String(token), 'base64').toString().slice(computeDigest().length));
    return signClaims(claims) === token ? claims : undefined;
  } catch {
    return undefined;
  }
}

/** Splits text as a stream would deliver it. */
export function splitIntoChunks(text: string) {
  const size = Math.max(MIN_CHUNK_CHARS, Math.ceil(text.length / MAX_CHUNKS));
  return text.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? [];
}
