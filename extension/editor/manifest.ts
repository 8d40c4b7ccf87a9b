// Identifiers shared by the running extension and the generated manifest.
import type { SettingKey } from '../settings/schema';

export const SETTINGS_SECTION = 'longwick';

/**
 * The settings that a trusted workspace may override: they affect only context management. All others, including any
 * added later, are user-only, because they grant approvals, choose where data is sent, or limit spending.
 */
export const WORKSPACE_SETTINGS: readonly SettingKey[] = [
  'autoCompact',
  'autoCompactWindow',
  'compactAt',
  'foldEarly',
  'keepRecentTokens',
  'cacheNotices',
  'toolOutput.mode',
  'toolOutput.threshold',
  'toolOutput.previewChars',
  'toolOutput.maxChars',
  'toolOutput.strategy',
];

/** The commands that review file changes, with their titles. */
export const REVIEW_ACTIONS = {
  reviewSession: "Review the Session's Changes",
  nextReviewPage: 'Next Page of the Review',
  previousReviewPage: 'Previous Page of the Review',
  openAllReviewFiles: 'Open All Files of the Review',
  nextChange: 'Go to Next Change',
  previousChange: 'Go to Previous Change',
  keepChange: 'Keep Change at Cursor',
  undoChange: 'Undo Change at Cursor',
  keepFile: 'Keep All Changes in File',
  keepAllFiles: 'Keep All Changes',
  allowProposal: 'Allow Proposed Edits',
  refuseProposal: 'Refuse Proposed Edits',
};

export type ReviewAction = keyof typeof REVIEW_ACTIONS;

/** The URI scheme of both sides of a proposed edit's diff. */
export const PROPOSAL_SCHEME = 'longwick-proposal';

/** The context key that says whether the active editor has changes to keep or undo. */
export const HAS_HUNKS_KEY = 'longwick.hasHunks';

/** The context key that says whether the active editor is one page of a review. */
export const IS_PAGED_REVIEW_KEY = 'longwick.isPagedReview';

/** The palette's entries that are not slash commands, with their titles. */
export const ACTIONS = {
  openChat: 'Open Chat',
  openInEditor: 'Open Chat in an Editor Tab',
  openDashboard: 'Open Usage Dashboard',
  openSettings: 'Open Settings',
  openManual: 'Open Manual',
  showLog: 'Show Log',
  pickModel: 'Choose Model and Effort',
  setKey: 'Set API Key',
  removeKey: 'Remove API Key or Sign Out',
  useLocalServer: 'Use a Local Server',
  useCloud: 'Use a Cloud Account',
  addProvider: 'Add a Provider by Address',
  useEditorModels: "Use the Editor's Models",
  signIn: 'Use a ChatGPT Subscription',
  addSelection: 'Add Selection to Chat',
  addFile: 'Add File to Chat',
  addTerminalOutput: 'Add Terminal Output to Chat',
  ...REVIEW_ACTIONS,
};

export type Action = keyof typeof ACTIONS;

export function getActionId(action: Action): string {
  return `longwick.${action}`;
}

export function getSlashCommandId(name: string): string {
  return `longwick.slash.${name}`;
}

/** The context key that says whether a slash command is available now. */
export function getAvailabilityKey(name: string): string {
  return `longwick.available.${name}`;
}
