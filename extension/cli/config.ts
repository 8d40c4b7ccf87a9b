import { UsageError } from '../base/errors';
import { FileSettings } from '../settings/file-store';
import type { SettingKey } from '../settings/schema';
import { readValidSettings } from '../settings/setting-error';
import { changeSetting, SETTING_KEYS, parseSettingKey, formatValue } from '../settings/values';
import { printToStderr, printToStdout } from './terminal';

/** Warns of invalid settings on standard error, and returns a function that formats the value of a key. */
function createValueFormatter(store: FileSettings): (key: SettingKey) => string {
  const { settings, error } = readValidSettings(store);
  // Without keys, the file itself is unreadable, so no value is known.
  if (error && !error.details.keys.length) throw error;
  if (error) printToStderr(`longwick: ${error.message}`);
  return (key) => (error?.details.keys.includes(key) ? '(invalid)' : formatValue(key, settings[key]));
}

export async function runConfig(words: string[]): Promise<void> {
  const [verb = 'get', name = '', value] = words;
  const store = new FileSettings();
  if (verb === 'get' && words.length <= 1) {
    const formatSetting = createValueFormatter(store);
    printToStdout(SETTING_KEYS.map((key) => `${key} = ${formatSetting(key)}`.trimEnd()).join('\n'));
  } else if (verb === 'get' && words.length === 2) {
    const key = parseSettingKey(name);
    printToStdout(createValueFormatter(store)(key));
  } else if (verb === 'set' && words.length === 3) {
    printToStdout(await changeSetting(store, name, value));
  } else if (verb === 'unset' && words.length === 2) {
    printToStdout((await store.removeUnknownKey(name)) ? `Removed "${name}".` : await changeSetting(store, name));
  } else {
    throw new UsageError(
      'Usage: longwick config get [KEY] | set KEY VALUE | unset KEY. Quote a value that has spaces.',
    );
  }
}
