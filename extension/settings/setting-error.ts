import { UserError } from '../base/errors';
import { type Settings, settingsSchema, type SettingsStore } from './schema';

interface SettingErrorDetails {
  /** The invalid settings. Empty if the settings file cannot be parsed. */
  keys: string[];
  /** Whether the first of `keys` is set by the workspace. */
  isWorkspaceSetting?: boolean;
  /** All stored values, the invalid ones included. */
  values?: object;
  cause?: unknown;
}

/** An invalid setting. It blocks requests to a model, but not commands, which the user needs in order to correct it. */
export class SettingError extends UserError {
  constructor(
    message: string,
    readonly details: SettingErrorDetails,
  ) {
    super('invalid_setting', message, { cause: details.cause });
  }
}

/** Reads `store` without throwing a `SettingError`: each invalid value is replaced by its default. */
export function readValidSettings(store: SettingsStore): { settings: Settings; error?: SettingError } {
  try {
    return { settings: store.get() };
  } catch (error) {
    if (!(error instanceof SettingError)) throw error;
    const { keys, values = {} } = error.details;
    const validEntries = Object.entries(values).filter(([key]) => !keys.includes(key));
    return { settings: settingsSchema.parse(Object.fromEntries(validEntries)), error };
  }
}

/**
 * A view of `store` in which invalid values read as defaults. It still throws if `requiredKey` may be invalid, for a
 * setting whose default is not a safe substitute.
 */
export function createLenientStore(store: SettingsStore, requiredKey?: keyof Settings): SettingsStore {
  return {
    get() {
      const { settings, error } = readValidSettings(store);
      if (error && requiredKey && (!error.details.values || error.details.keys.includes(requiredKey))) throw error;
      return settings;
    },
    set: (key, value) => store.set(key, value),
  };
}
