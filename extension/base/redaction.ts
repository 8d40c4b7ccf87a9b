export const REMOVED_KEY = '[provider key removed]';

export interface Keys {
  values: string[];
  envNames: string[];
}

/** A server that needs no key is given a value such as `lm-studio` or `placeholder`, which also occurs in ordinary text. */
const DUMMY_KEY = /^(?:.{0,7}|[a-z]{0,11}|lm-studio|not[-_](?:needed|required)|(?:sk-)?no-key-required)$/;

export function isSecretKey(value: string): boolean {
  return !DUMMY_KEY.test(value);
}

/** Returns `process.env` without the variables in `envNames` and those that contain one of `values`. */
export function createEnvironmentWithoutKeys({ values, envNames }: Keys): NodeJS.ProcessEnv {
  const names = new Set(envNames.map((name) => name.toUpperCase()));
  return Object.fromEntries(
    Object.entries(process.env).filter(
      ([name, value]) => !names.has(name.toUpperCase()) && !values.some((key) => value?.includes(key)),
    ),
  );
}

function containsString(value: unknown, predicate: (text: string) => boolean): boolean {
  if (typeof value === 'string') return predicate(value);
  return typeof value === 'object' && Object.values(value ?? {}).some((child) => containsString(child, predicate));
}

/** The encoding of a shorter key could occur in unrelated text. */
const MIN_ENCODED_KEY_CHARS = 16;

/** Returns `key` and its URL, hex and Base64 encodings. */
function listKeyEncodings(key: string): string[] {
  if (key.length < MIN_ENCODED_KEY_CHARS) return [key];
  const bytes = Buffer.from(key);
  // Within a longer Base64 text, only the key's whole 3-byte groups are fixed, at one of three alignments.
  const alignedParts = [0, 1, 2].map((start) => bytes.subarray(start, bytes.length - ((bytes.length - start) % 3)));
  const base64 = [bytes, ...alignedParts].flatMap((part) => [part.toString('base64'), part.toString('base64url')]);
  return [...new Set([key, encodeURIComponent(key.toWellFormed()), bytes.toString('hex'), ...base64])];
}

/**
 * Removes provider keys from text. `Services` owns one, which is applied to log events, live events, turn outcomes, tool
 * output, snapshots and child environments. Code that truncates text must redact it first: a partial key does not match.
 */
export class Redactor {
  /** The keys and their encodings. Longest first, since one key may be a prefix of another. */
  keys: readonly string[] = [];
  /** False until the first `refreshKeys`, before which no key is removed. */
  hasLoadedKeys = false;
  private envNames: string[] = [];

  constructor(private readonly loadKeys?: () => Promise<Keys>) {}

  /** Reloads the keys, which the user can change at any time. */
  async refreshKeys(): Promise<void> {
    if (this.loadKeys) this.setKeys(await this.loadKeys());
    this.hasLoadedKeys = true;
  }

  setKeys({ values, envNames }: Keys): void {
    this.keys = values
      .map((value) => value.trim())
      .filter(isSecretKey)
      .flatMap(listKeyEncodings)
      .sort((a, b) => b.length - a.length);
    this.envNames = envNames;
  }

  /** Whether `value`, or any string nested in it, contains a key. */
  containsKey(value: unknown): boolean {
    return containsString(value, (text) => this.keys.some((key) => text.includes(key)));
  }

  redactText(text: string): string {
    return this.keys.reduce((redacted, key) => redacted.replaceAll(key, REMOVED_KEY), text);
  }

  /** Redacts every string nested in `value`, except under `preservedFields`. Returns `value` itself if it has no key. */
  redactValue<Value>(value: Value, preservedFields?: ReadonlySet<string>): Value {
    if (!this.containsKey(value)) return value;
    if (typeof value === 'string') return this.redactText(value) as Value;
    const redactChild = (child: unknown): unknown => this.redactValue(child, preservedFields);
    if (Array.isArray(value)) return value.map(redactChild) as Value;
    return Object.fromEntries(
      Object.entries(value as object).map(([name, child]) => [
        name,
        preservedFields?.has(name) ? child : redactChild(child),
      ]),
    ) as Value;
  }

  createChildEnvironment(): NodeJS.ProcessEnv {
    return createEnvironmentWithoutKeys({ values: [...this.keys], envNames: this.envNames });
  }
}

/** Returns the start index of an occurrence of `key` that begins before `boundary` and may extend past it. */
function findKeyAcross(text: string, key: string, boundary: number): number | undefined {
  const first = key.charAt(0);
  let index = text.indexOf(first, boundary - key.length + 1);
  for (; index >= 0 && index < boundary; index = text.indexOf(first, index + 1)) {
    if (key.startsWith(text.slice(index, index + key.length))) return index;
  }
  return undefined;
}

/** Redacts chunked text by buffering any suffix that could be the start of a key. */
export class StreamRedactor {
  private buffer = '';

  constructor(private readonly redactor: Redactor) {}

  push(chunk: string): string {
    const text = this.buffer + chunk;
    let boundary = text.length;
    for (let previous = -1; previous !== boundary;) {
      previous = boundary;
      for (const key of this.redactor.keys) boundary = findKeyAcross(text, key, boundary) ?? boundary;
    }
    this.buffer = text.slice(boundary);
    return this.redactor.redactText(text.slice(0, boundary));
  }

  end(): string {
    const remainder = this.redactor.redactText(this.buffer);
    this.buffer = '';
    return remainder;
  }
}
