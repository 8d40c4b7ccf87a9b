// The manifest's generated fields.
import * as z from 'zod';
import { builtInCommands } from '../extension/commands';
import {
  type Action,
  getActionId,
  ACTIONS,
  getAvailabilityKey,
  HAS_HUNKS_KEY,
  IS_PAGED_REVIEW_KEY,
  PROPOSAL_SCHEME,
  SETTINGS_SECTION,
  getSlashCommandId,
  WORKSPACE_SETTINGS,
} from '../extension/editor/manifest';
import { type SettingKey, settingsSchema } from '../extension/settings/schema';

const VIEW_ID = 'longwick.chat';
const TAB_VIEW_TYPE = 'longwick.chatTab';

const ICONS = {
  [getSlashCommandId('new')]: '$(add)',
  [getSlashCommandId('resume')]: '$(history)',
  [getActionId('openDashboard')]: '$(graph)',
  [getActionId('openSettings')]: '$(gear)',
  [getActionId('previousChange')]: '$(chevron-up)',
  [getActionId('nextChange')]: '$(chevron-down)',
  [getActionId('previousReviewPage')]: '$(arrow-left)',
  [getActionId('nextReviewPage')]: '$(arrow-right)',
  [getActionId('openAllReviewFiles')]: '$(files)',
  [getActionId('keepFile')]: '$(check-all)',
  [getActionId('allowProposal')]: '$(check)',
  [getActionId('refuseProposal')]: '$(circle-slash)',
};

const IS_PROPOSAL = `resourceScheme == ${PROPOSAL_SCHEME}`;
const HAS_HUNKS = `${HAS_HUNKS_KEY} && resourceScheme =~ /^(file|vscode-remote)$/`;

const PAGE_ACTIONS = ['previousReviewPage', 'nextReviewPage', 'openAllReviewFiles'] as const;

/** The review's buttons in an editor's title bar, with their conditions. */
const REVIEW_BUTTONS: [Action, string][] = [
  ...PAGE_ACTIONS.map((action): [Action, string] => [action, IS_PAGED_REVIEW_KEY]),
  ['allowProposal', IS_PROPOSAL],
  ['refuseProposal', IS_PROPOSAL],
  ['previousChange', `${HAS_HUNKS} && !isInDiffEditor`],
  ['nextChange', `${HAS_HUNKS} && !isInDiffEditor`],
  ['keepFile', HAS_HUNKS],
];

/** The chat's title menu, in the side bar and in a tab. Groups other than `navigation` are in the overflow menu. */
const TITLE_MENU = {
  navigation: [getSlashCommandId('new'), getSlashCommandId('resume'), getActionId('openDashboard')],
  '2_session': ['tree', 'pin', 'export', 'delete'].map(getSlashCommandId),
  '3_setup': [getActionId('pickModel'), getActionId('setKey'), getActionId('openSettings')],
};

export const KEYBINDINGS = [
  { command: getActionId('openChat'), key: 'ctrl+alt+k', mac: 'ctrl+cmd+k' },
  { command: getActionId('addSelection'), key: 'ctrl+alt+shift+k', mac: 'ctrl+cmd+shift+k', when: 'editorTextFocus' },
  { command: getActionId('nextChange'), key: 'ctrl+alt+n', mac: 'ctrl+cmd+n', when: HAS_HUNKS_KEY },
  { command: getActionId('previousChange'), key: 'ctrl+alt+shift+n', mac: 'ctrl+cmd+shift+n', when: HAS_HUNKS_KEY },
];

export const settings = Object.entries(
  z.toJSONSchema(settingsSchema, {
    io: 'input',
    target: 'draft-7',
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  }).properties ?? {},
).map(([key, schema]) => ({
  key,
  schema: schema as z.core.JSONSchema.JSONSchema,
  inWorkspace: WORKSPACE_SETTINGS.includes(key as SettingKey),
}));

function buildConfiguration(): object {
  const properties = settings.map(({ key, schema: { description, anyOf, ...schema }, inWorkspace }, order) => [
    `${SETTINGS_SECTION}.${key}`,
    {
      // The Settings UI renders an input only for a single `type`; the only `anyOf` in the schema is a union of
      // strings.
      ...(anyOf && { type: 'string' }),
      ...schema,
      markdownDescription: description,
      // Scope `machine` also blocks workspace overrides, but makes a remote window ignore the user's settings.
      scope: inWorkspace ? 'window' : 'application',
      order,
    },
  ]);
  return { title: 'Longwick', properties: Object.fromEntries(properties) };
}

function buildCommands(): object[] {
  const titles = [
    ...Object.entries(ACTIONS).map(([action, title]) => ({ command: getActionId(action as Action), title })),
    ...builtInCommands.flatMap(({ name, palette }) =>
      palette ? [{ command: getSlashCommandId(name), title: palette }] : [],
    ),
  ];
  return titles.map((entry) => ({ ...entry, category: 'Longwick', icon: ICONS[entry.command] }));
}

function buildMenus(): object {
  const buildTitleItems = (when: string): object[] =>
    Object.entries(TITLE_MENU).flatMap(([group, ids]) =>
      ids.map((command, index) => ({ command, when, group: `${group}@${index + 1}` })),
    );
  return {
    commandPalette: [
      ...(['keepChange', 'undoChange', 'keepFile'] as const).map((action) => ({
        command: getActionId(action),
        when: HAS_HUNKS_KEY,
      })),
      ...(['allowProposal', 'refuseProposal'] as const).map((action) => ({
        command: getActionId(action),
        when: IS_PROPOSAL,
      })),
      ...PAGE_ACTIONS.map((action) => ({ command: getActionId(action), when: IS_PAGED_REVIEW_KEY })),
      { command: getActionId('addSelection'), when: 'editorIsOpen' },
      { command: getActionId('addFile'), when: 'resourceScheme =~ /^(file|vscode-remote)$/' },
      ...builtInCommands
        .filter((command) => command.palette && command.available)
        .map(({ name }) => ({ command: getSlashCommandId(name), when: getAvailabilityKey(name) })),
    ],
    'view/title': [
      ...buildTitleItems(`view == ${VIEW_ID}`),
      { command: getActionId('openInEditor'), when: `view == ${VIEW_ID}`, group: '1_view' },
    ],
    'editor/title': [
      ...buildTitleItems(`activeWebviewPanelId == ${TAB_VIEW_TYPE}`),
      ...REVIEW_BUTTONS.map(([action, when], index) => ({
        command: getActionId(action),
        when,
        group: `navigation@${index - REVIEW_BUTTONS.length}`,
      })),
    ],
    'editor/context': [{ command: getActionId('addSelection'), when: 'editorHasSelection', group: 'longwick' }],
    'explorer/context': [{ command: getActionId('addFile'), group: 'longwick' }],
    'terminal/context': [{ command: getActionId('addTerminalOutput'), group: 'longwick' }],
  };
}

function buildWalkthrough(): object {
  const buildStep = (id: string, title: string, text: string, buttons: Record<string, string>): object => ({
    id,
    title,
    description: [text, ...Object.entries(buttons).map(([label, command]) => `[${label}](command:${command})`)].join(
      '\n',
    ),
    media: { markdown: `media/walkthrough/${id}.md` },
  });
  return {
    id: 'start',
    title: 'Get started with Longwick',
    description: 'Connect a model, ask for a change, and see what it costs.',
    steps: [
      buildStep('model', 'Connect a model', 'A key in your environment already works. Otherwise, pick one of these.', {
        [ACTIONS.setKey]: getActionId('setKey'),
        [ACTIONS.useLocalServer]: getActionId('useLocalServer'),
        [ACTIONS.useEditorModels]: getActionId('useEditorModels'),
        [ACTIONS.signIn]: getActionId('signIn'),
      }),
      buildStep('ask', 'Ask for a change', 'Longwick reads your code freely, and asks before it changes anything.', {
        [ACTIONS.openChat]: getActionId('openChat'),
      }),
      buildStep('meter', 'Watch context and cost', 'The status bar shows both, all the time.', {
        'Show the Context': getSlashCommandId('context'),
      }),
      buildStep('long', 'Keep going', 'A long session makes its own room, and can fetch again whatever left.', {
        [ACTIONS.openSettings]: getActionId('openSettings'),
      }),
    ],
  };
}

export function buildManifestFields(): object {
  return {
    icon: 'media/icon.png',
    activationEvents: ['onStartupFinished', `onWebviewPanel:${TAB_VIEW_TYPE}`],
    capabilities: {
      untrustedWorkspaces: {
        supported: 'limited',
        description: 'Until you trust a workspace, Longwick runs nothing in it and ignores its settings.',
        restrictedConfigurations: WORKSPACE_SETTINGS.map((key) => `${SETTINGS_SECTION}.${key}`),
      },
      virtualWorkspaces: { supported: false, description: 'Longwick works on files on a disk.' },
    },
    contributes: {
      viewsContainers: { activitybar: [{ id: 'longwick', title: 'Longwick', icon: 'media/view.svg' }] },
      views: { longwick: [{ id: VIEW_ID, type: 'webview', name: 'Longwick', icon: 'media/view.svg' }] },
      commands: buildCommands(),
      menus: buildMenus(),
      keybindings: KEYBINDINGS,
      configuration: buildConfiguration(),
      walkthroughs: [buildWalkthrough()],
    },
  };
}
