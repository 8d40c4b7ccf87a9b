import type { Agent } from '../agent/types';
import type { Report, ReportEditor } from '../protocol/report';
import { maskSecrets } from '../protocol/secrets';
import { type SettingKey, settingsSchema } from '../settings/schema';
import {
  changeSetting,
  isSettingKey,
  SETTING_KEYS,
  parseSettingKey,
  formatValue,
  getValueChoices,
} from '../settings/values';
import { readValidSettings } from '../settings/setting-error';
import { createUsageError, createWordCompleter, filterCompletions } from './arguments';
import { splitKeyword, splitWord } from './line';
import type { Command, Completion } from './types';

const VERBS = ['get', 'set', 'unset'];
const completeVerb = createWordCompleter({
  'get ': 'Show a setting',
  'set ': 'Change one',
  'unset ': 'Restore its default',
});

const getSettingDescription = (key: SettingKey): string | undefined => settingsSchema.shape[key].description;

/** Returns `undefined` if a field cannot hold `value` unchanged, because it is masked or has line breaks. */
function createEditor(key: SettingKey, value: unknown): ReportEditor | undefined {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  if (maskSecrets(formatValue(key, value)) !== text || /[\r\n]/.test(text)) return undefined;
  const choices = getValueChoices(key);
  return {
    value: typeof value === 'boolean' ? (value ? 'on' : 'off') : text,
    choices: choices.length ? choices : undefined,
    command: `/config set ${key}`,
    resetCommand: `/config unset ${key}`,
  };
}

function showSettings(keys: SettingKey[], agent: Agent): Report {
  const { settings, error } = readValidSettings(agent.services.host.settings);
  const isInvalid = (key: SettingKey): boolean => Boolean(error?.details.keys.includes(key));
  const defaults = settingsSchema.parse({});
  const rows = keys.map((key) => ({
    label: key,
    value: isInvalid(key) ? '(invalid)' : formatValue(key, settings[key]) || '(empty)',
    detail: getSettingDescription(key),
    editor: isInvalid(key) ? undefined : createEditor(key, settings[key]),
    actions:
      !isInvalid(key) && JSON.stringify(settings[key]) === JSON.stringify(defaults[key])
        ? []
        : [{ label: 'Restore the default', command: `/config unset ${key}`, icon: 'discard' }],
  }));
  return {
    title: 'Settings',
    isPersistent: true,
    blocks: [...(error ? [{ type: 'text', text: error.message } as const] : []), { type: 'rows', rows }],
  };
}

async function completeValue(key: SettingKey, typed: string, agent: Agent): Promise<Completion[]> {
  const isModel = ['model', 'delegateModel', 'fallbackModel'].includes(key);
  const values = isModel ? (await agent.services.providers.listModels()).map(({ ref }) => ref) : getValueChoices(key);
  return filterCompletions(
    typed,
    values.map((value) => ({ value })),
  ).map(({ value }) => ({ value: `set ${key} ${value}`, label: value }));
}

export const configCommand: Command = {
  name: 'config',
  description: 'Show or change settings',
  arguments: '[get|set|unset] [KEY] [VALUE]',
  palette: 'Show Settings (/config)',
  async complete(typed, agent) {
    const [verb, rest] = splitWord(typed);
    if (verb === typed || !VERBS.includes(verb)) return completeVerb(typed, agent);
    const [name, value] = splitWord(rest);
    if (name !== rest) return verb === 'set' && isSettingKey(name) ? completeValue(name, value, agent) : [];
    return filterCompletions(
      name,
      SETTING_KEYS.map((key) => ({ value: key })),
    ).map(({ value: key }) => ({
      value: `${verb} ${key}${verb === 'set' ? ' ' : ''}`,
      label: key,
      detail: getSettingDescription(key),
    }));
  },
  async run(argument, agent) {
    const [verb, rest] = splitKeyword(argument || 'get');
    const [name, value] = splitWord(rest);
    if (verb === 'get' && !value)
      return { type: 'report', report: showSettings(name ? [parseSettingKey(name)] : SETTING_KEYS, agent) };
    if (verb === 'set' ? value : verb === 'unset' && name && !value)
      return { type: 'notice', text: await changeSetting(agent.services.host.settings, name, value || undefined) };
    throw createUsageError(configCommand, '"set" takes a key and a value; "get" and "unset" take a key.');
  },
};
