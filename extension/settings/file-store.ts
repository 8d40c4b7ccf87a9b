// The command line's settings and secret stores. The editor uses those of VS Code.
import { getErrorMessage } from '../base/errors';
import { getConfigPath } from '../base/directories';
import { JsonFile } from './json-file';
import { type SecretStore, type SettingKey, type Settings, settingsSchema, type SettingsStore } from './schema';
import { SettingError } from './setting-error';
import { describeIssue, isSettingKey, formatUnknownSetting } from './values';

export class FileSettings implements SettingsStore {
  private readonly file = new JsonFile(getConfigPath('settings.json'));
  private cache: { saved: object; settings: Settings } | undefined;

  get(): Settings {
    const saved = this.readFile();
    if (saved !== this.cache?.saved) this.cache = { saved, settings: this.validateSettings(saved) };
    return this.cache.settings;
  }

  set<Key extends SettingKey>(key: Key, value: Settings[Key] | undefined): Promise<void> {
    return this.file.set(key, value);
  }

  /** Removes `name` from the file if it is not a setting key, and returns whether it did. */
  async removeUnknownKey(name: string): Promise<boolean> {
    const isUnknownKey = !isSettingKey(name) && Object.hasOwn(this.file.read(), name);
    if (isUnknownKey) await this.file.set(name, undefined);
    return isUnknownKey;
  }

  private readFile(): object {
    try {
      return this.file.read();
    } catch (cause) {
      throw new SettingError(getErrorMessage(cause), { keys: [], cause });
    }
  }

  private validateSettings(saved: object): Settings {
    const parsed = settingsSchema.safeParse(saved);
    const problems = [
      // An unknown key is an error, because ignoring a misspelt budget would remove the budget.
      ...Object.keys(saved).flatMap((key) => (isSettingKey(key) ? [] : { key, text: formatUnknownSetting(key) })),
      ...(parsed.error?.issues ?? []).map((issue) => ({
        key: String(issue.path[0]),
        text: `${describeIssue(issue)}.`,
      })),
    ];
    const [first] = problems;
    if (!first) return parsed.data as Settings;
    throw new SettingError(
      `Bad setting in ${this.file.path}: ${first.text} Correct it, or run: longwick config unset ${JSON.stringify(first.key)}`,
      { keys: problems.map(({ key }) => key), values: saved },
    );
  }
}

export function createFileSecretStore(): SecretStore {
  const file = new JsonFile(getConfigPath('secrets.json'));
  return {
    async get(name) {
      const value = file.read()[name];
      return typeof value === 'string' ? value : undefined;
    },
    set: (name, value) => file.set(name, value),
  };
}
