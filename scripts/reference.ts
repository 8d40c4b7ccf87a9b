// The reference pages, from the same tables as the manifest.
import type * as z from 'zod';
import { builtInCommands } from '../extension/commands';
import { type Action, getActionId, ACTIONS } from '../extension/editor/manifest';
import { KEYBINDINGS, settings } from './contributions';

type Schema = z.core.JSONSchema.JSONSchema;

const NOTICE = '<!-- Written by `npm run generate`. Change the tables in the source, not this page. -->';

const formatCode = (text: unknown): string => `\`${text}\``;

function formatTable(headings: string[], rows: (string | undefined)[][]): string {
  return [headings, headings.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell = '') => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

function formatValues(schema: Schema): string {
  if (schema.enum) return schema.enum.map(formatCode).join(', ');
  if (schema.anyOf || schema.format === 'uri') return 'URL';
  return schema.type === 'array'
    ? 'list of strings'
    : `${schema.type}${schema.minimum ? `, from ${schema.minimum}` : ''}`;
}

/** The fields of a setting that maps names to objects. */
function formatFieldsSection({ key, schema }: { key: string; schema: Schema }): string[] {
  const entry = schema.additionalProperties as Schema | undefined;
  if (!entry?.properties) return [];
  const rows = (Object.entries(entry.properties) as [string, Schema][]).map(([name, field]) => [
    formatCode(name),
    formatValues(field),
    [entry.required?.includes(name) && 'Required.', field.description].filter(Boolean).join(' '),
  ]);
  return [`## An entry of ${formatCode(key)}`, formatTable(['Field', 'Values', 'Notes'], rows)];
}

export function renderSettingsPage(): string {
  const formatSettingsTable = (inWorkspace: boolean): string =>
    formatTable(
      ['Setting', 'Values', 'Default', 'Meaning'],
      settings
        .filter((setting) => setting.inWorkspace === inWorkspace)
        .map(({ key, schema }) => [
          formatCode(key),
          formatValues(schema),
          formatCode(JSON.stringify(schema.default)),
          schema.description,
        ]),
    );
  return [
    NOTICE,
    '# Settings',
    "In the editor, each name starts with `longwick.` and lives in VS Code's settings; `/config` changes them too. The command line keeps its own: `longwick config set NAME VALUE`. A change applies from the next request.",
    '## Yours alone',
    'These are read from your user settings only. A workspace cannot change them.',
    formatSettingsTable(false),
    '## Also for a workspace',
    "A trusted workspace's settings override yours for these.",
    formatSettingsTable(true),
    ...settings.flatMap(formatFieldsSection),
  ].join('\n\n');
}

export function renderCommandsPage(): string {
  const slashRows = builtInCommands.map((command) => [
    formatCode([`/${command.name}`, command.arguments].filter(Boolean).join(' ')),
    command.description,
    command.palette,
  ]);
  const actionRows = Object.entries(ACTIONS).map(([action, title]) => {
    const id = getActionId(action as Action);
    const keys = KEYBINDINGS.find(({ command }) => command === id);
    return [title, formatCode(id), keys && `${formatCode(keys.key)}; on macOS ${formatCode(keys.mac)}`];
  });
  return [
    NOTICE,
    '# Commands',
    '## Slash commands',
    'Type these in the message box, or pass one to `longwick -p`. Typing `/` also lists your skills, custom commands and MCP prompts. In the palette, each title starts with `Longwick: `.',
    formatTable(['Command', 'What it does', 'In the palette'], slashRows),
    '## Editor commands',
    formatTable(['In the palette', 'Id', 'Shortcut'], actionRows),
  ].join('\n\n');
}
