// Parses and formats setting values for `/config` and `longwick config`.
import * as z from 'zod';
import { UsageError } from '../base/errors';
import { formatSuggestion } from '../base/suggestions';
import { type SettingKey, type Settings, settingsSchema, type SettingsStore } from './schema';

export const SETTING_KEYS = Object.keys(settingsSchema.shape) as SettingKey[];

const SWITCH_WORDS = new Map([
  ['on', true],
  ['true', true],
  ['off', false],
  ['false', false],
]);
const HIDDEN = '(hidden)';

export function isSettingKey(name: string): name is SettingKey {
  return Object.hasOwn(settingsSchema.shape, name);
}

export function formatUnknownSetting(name: string): string {
  return `"${name}" is not a setting.${formatSuggestion(name, SETTING_KEYS)}`;
}

export function parseSettingKey(name: string): SettingKey {
  if (isSettingKey(name)) return name;
  throw new UsageError(`${formatUnknownSetting(name)} "config get" lists them all.`);
}

export function parseSwitch(word: string): boolean | undefined {
  return SWITCH_WORDS.get(word.toLowerCase());
}

/** `200000`, `200,000`, `200k` or `1.5m`, in any letter case. */
export function parseAmount(text: string): number | undefined {
  const [, digits, unit = ''] = /^(-?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*\.?\d+)) ?([km])?$/.exec(text.toLowerCase()) ?? [];
  // An exponent avoids floating-point error: 1.1 * 1000 is 1100.0000000000002.
  return digits === undefined ? undefined : Number(`${digits.replaceAll(',', '')}e${{ k: 3, m: 6 }[unit] ?? 0}`);
}

function removeUnit(key: SettingKey, text: string): string {
  if (key.endsWith('Cost')) return text.replace(/^\$ ?| ?(?:\$|usd)$/i, '');
  return key.endsWith('Percent') ? text.replace(/ ?%$/, '') : text;
}

function parseInputText(key: SettingKey, text: string): unknown {
  const { type } = settingsSchema.shape[key].unwrap();
  if (type === 'boolean') return parseSwitch(text) ?? text;
  if (type === 'number') return parseAmount(removeUnit(key, text)) ?? text;
  if (type !== 'array' && type !== 'record') return text.replace(/^"(.*)"$/, '$1');
  try {
    return JSON.parse(text);
  } catch (cause) {
    const example = type === 'array' ? 'a JSON list, such as ["one", "two"]' : 'a JSON object, such as {"name": …}';
    throw new UsageError(`${key} takes ${example}. In a shell, put it in single quotes.`, { cause });
  }
}

export function describeIssue({ path, message }: z.core.$ZodIssue, key?: SettingKey): string {
  return `${[...(key ? [key] : []), ...path].join('.')}: ${message.replace(/^Invalid \w+: /, '')}`;
}

export function parseValue(key: SettingKey, text: string): Settings[SettingKey] {
  const parsed = settingsSchema.shape[key].safeParse(parseInputText(key, text.trim()));
  if (parsed.success) return parsed.data;
  throw new UsageError(
    `Nothing was saved. ${parsed.error.issues.map((issue) => describeIssue(issue, key)).join('; ')}.`,
  );
}

/** Returns the values of an enum or boolean setting. */
export function getValueChoices(key: SettingKey): string[] {
  const schema = settingsSchema.shape[key].unwrap();
  if (schema instanceof z.ZodEnum) return schema.options;
  return schema.type === 'boolean' ? ['on', 'off'] : [];
}

/** Masks headers, query parameters and URL credentials, which may contain a key. */
export function formatValue(key: SettingKey, value: unknown): string {
  const hideValues = (record: object): object => Object.fromEntries(Object.keys(record).map((name) => [name, HIDDEN]));
  const shown = key === 'openTelemetry.headers' ? hideValues(value as object) : value;
  const hideInProvider = (name: string, part: unknown): unknown =>
    (name === 'headers' || name === 'query') && typeof part === 'object' && part ? hideValues(part) : part;
  const text = typeof shown === 'string' ? shown : JSON.stringify(shown, hideInProvider);
  return text
    .replace(/(https?:\/\/)[^\s/"]+@/g, `$1${HIDDEN}@`)
    .replace(/(https?:\/\/[^\s?"]+\?)[^\s"]+/g, `$1${HIDDEN}`);
}

/** Splits `providers.NAME.FIELD` or `rates.MODEL.FIELD`. An entry's name may contain dots, as in `openai/gpt-6.2`. */
function parseEntryPath(name: string): { key: 'providers' | 'rates'; path: string[] } | undefined {
  const [, key, rest = ''] = /^(providers|rates)\.(.+)$/.exec(name) ?? [];
  if (key !== 'providers' && key !== 'rates') return undefined;
  const pattern = key === 'providers' ? /^([^.]+)\.([^.]+)(?:\.(.+))?$/ : /^(.+)\.([a-z]+)$/i;
  return { key, path: pattern.exec(rest)?.slice(1).filter(Boolean) ?? [rest] };
}

/** Returns a copy of `parent` with `value` at `path`. An `undefined` value removes the property. */
function replaceAtPath(parent: unknown, [name, ...rest]: string[], value: unknown): unknown {
  if (name === undefined) return value;
  const entries = new Map(Object.entries(parent ?? {}));
  if (value === undefined && (!rest.length || !entries.has(name))) entries.delete(name);
  else entries.set(name, replaceAtPath(entries.get(name), rest, value));
  return Object.fromEntries(entries);
}

/** Returns the JSON of setting `key` with `text` at `path`: as a string if the schema allows it, else as JSON. */
function mergeEntry(store: SettingsStore, key: SettingKey, path: string[], text: string | undefined): string {
  const mergeValue = (value: unknown): unknown => replaceAtPath(store.get()[key], path, value);
  const merged = mergeValue(text?.replace(/^"(.*)"$/, '$1'));
  if (text === undefined || settingsSchema.shape[key].safeParse(merged).success) return JSON.stringify(merged);
  try {
    return JSON.stringify(mergeValue(parseSwitch(text) ?? parseAmount(text.replace(/^\$/, '')) ?? JSON.parse(text)));
  } catch {
    // `parseValue` reports why the string is invalid.
    return JSON.stringify(merged);
  }
}

/** Saves the value parsed from `text`, or resets the setting if `text` is absent. Returns a confirmation message. */
export async function changeSetting(store: SettingsStore, name: string, text?: string): Promise<string> {
  const entry = parseEntryPath(name);
  if (entry) return changeSetting(store, entry.key, mergeEntry(store, entry.key, entry.path, text));
  const key = parseSettingKey(name);
  if (text?.includes(HIDDEN)) throw new UsageError(`Nothing was saved. Put the real value in place of ${HIDDEN}.`);
  const value = text === undefined ? undefined : parseValue(key, text);
  await store.set(key, value);
  const shown = formatValue(key, settingsSchema.shape[key].parse(value)) || 'empty';
  return text === undefined ? `${key} is back to its default, ${shown}.` : `${key} is now ${shown}.`;
}
