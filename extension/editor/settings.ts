import * as vscode from 'vscode';
import { UserError } from '../base/errors';
import { type SettingKey, type Settings, settingsSchema, type SettingsStore } from '../settings/schema';
import { SettingError } from '../settings/setting-error';
import { describeIssue, SETTING_KEYS } from '../settings/values';
import { SETTINGS_SECTION, WORKSPACE_SETTINGS } from './manifest';

/**
 * Enforces WORKSPACE_SETTINGS in code too, in case the editor returns a workspace value despite the manifest's scope.
 */
function inspectSetting(key: SettingKey): { user: unknown; workspace: unknown } {
  const levels = vscode.workspace.getConfiguration(SETTINGS_SECTION).inspect(key);
  const allowsWorkspaceValue = vscode.workspace.isTrusted && WORKSPACE_SETTINGS.includes(key);
  return { user: levels?.globalValue, workspace: allowsWorkspaceValue ? levels?.workspaceValue : undefined };
}

function readSettings(): Settings {
  const values = SETTING_KEYS.map((key) => {
    const { user, workspace } = inspectSetting(key);
    return [key, workspace ?? user ?? undefined];
  });
  const parsed = settingsSchema.safeParse(Object.fromEntries(values));
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map((issue) => {
    const level = inspectSetting(issue.path[0] as SettingKey).workspace === undefined ? 'user' : 'workspace';
    return `A ${level} setting is not valid: ${SETTINGS_SECTION}.${describeIssue(issue)}.`;
  });
  const keys = parsed.error.issues.map(({ path }) => path[0] as SettingKey);
  throw new SettingError(`${faults.join(' ')} Correct or remove it in Settings.`, {
    keys,
    isWorkspaceSetting: keys.slice(0, 1).some((key) => inspectSetting(key).workspace !== undefined),
    values: Object.fromEntries(values),
  });
}

/** Longwick's part of VS Code's settings. */
export class EditorSettings implements SettingsStore, vscode.Disposable {
  private cached: Settings | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions = vscode.Disposable.from(
    this.changed,
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration(SETTINGS_SECTION) && this.invalidateCache(),
    ),
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.invalidateCache()),
  );

  get(): Settings {
    return (this.cached ??= readSettings());
  }

  async set<Key extends SettingKey>(key: Key, value: Settings[Key] | undefined): Promise<void> {
    await vscode.workspace.getConfiguration(SETTINGS_SECTION).update(key, value, vscode.ConfigurationTarget.Global);
    this.invalidateCache();
    const { workspace } = inspectSetting(key);
    if (workspace === undefined || workspace === value) return;
    throw new UserError(
      'setting_overridden',
      `${SETTINGS_SECTION}.${key} is saved in your user settings, but this workspace sets it to ${JSON.stringify(workspace)}. Remove it from the workspace's settings to use yours here.`,
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private invalidateCache(): void {
    this.cached = undefined;
    this.changed.fire();
  }
}
