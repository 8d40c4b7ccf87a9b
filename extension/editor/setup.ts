import * as vscode from 'vscode';
import { UserError } from '../base/errors';
import { checkKey, type KeyCheck } from '../providers/key-check';
import { PRESETS } from '../providers/presets';
import type { Providers } from '../providers/registry';
import type { ProviderHost } from '../providers/types';
import { type Effort, settingsSchema } from '../settings/schema';
import { createLenientStore } from '../settings/setting-error';
import { configureCloudProvider } from './cloud-setup';
import { getActionId } from './manifest';
import { chooseEffort, chooseModel } from './model-picker';
import { toPlainText } from './notify';
import type { Sessions } from './sessions';

type ProviderListing = Awaited<ReturnType<Providers['list']>>[number];

async function chooseProvider(providers: ProviderListing[], title: string): Promise<ProviderListing | undefined> {
  const items = providers.map((provider) => ({
    label: provider.label,
    provider,
  }));
  return (await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true }))?.provider;
}

/** Sets the model of the active session and the default for new sessions. */
async function useModel(sessions: Sessions, model: string, effort?: Effort): Promise<void> {
  const { settings } = sessions.services.host;
  try {
    await settings.set('model', model);
    await settings.set('effort', effort);
  } finally {
    // The session switches even if the settings file cannot be written.
    await sessions.active.selectModel(model, effort);
  }
}

/** Lets the user choose a model, from one provider or all, and then its effort. */
export async function pickModel(sessions: Sessions, provider?: string): Promise<void> {
  const { providers } = sessions.services;
  const current = await sessions.active.getContextStatus();
  const models = provider ? providers.get(provider).then((one) => one.listModels()) : providers.listModels();
  const choice = await chooseModel(models, current.model?.ref);
  if (!choice) return;
  if ('action' in choice) return vscode.commands.executeCommand(getActionId(choice.action));
  const { model } = await providers.resolve(choice.ref);
  const chosen = await chooseEffort(model, current.effort);
  // Cancelling the effort step keeps the chosen model, and the current effort if that model supports it.
  await useModel(
    sessions,
    model.ref,
    chosen ? chosen.effort : model.efforts.find((effort) => effort === current.effort),
  );
}

/** Prompts until the user enters a key that `provider` does not reject, or cancels. */
async function promptForKey(
  provider: ProviderListing,
  host: ProviderHost,
): Promise<{ key: string; check: KeyCheck } | undefined> {
  let prompt = "It goes in the editor's secret storage, and is sent only to this provider.";
  for (;;) {
    const input = await vscode.window.showInputBox({
      title: `${provider.label} API key`,
      prompt,
      password: true,
      ignoreFocusOut: true,
      validateInput: (text) =>
        /^[!-~]*$/.test(text.trim()) ? undefined : 'A key has no spaces or accents. Copy it again.',
    });
    const key = input?.trim();
    if (!key) return undefined;
    const check = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: 'Checking the API key' },
      () => checkKey(provider.name, key, host),
    );
    if (check.status !== 'rejected') return { key, check };
    prompt = toPlainText(`${check.reason} It was not saved. Enter another key.`);
  }
}

async function setUpKey(sessions: Sessions): Promise<void> {
  const { providers } = sessions.services;
  const currentName = (await sessions.active.getContextStatus()).model?.provider;
  // The picker preselects its first item, which must be the provider whose key is missing or was rejected.
  const candidates = (await providers.list())
    .filter(
      ({ kind, name }) => kind === 'key' || kind === 'local' || (kind === 'cloud' && PRESETS.get(name)?.apiKeyEnv),
    )
    .sort((a, b) => Number(b.name === currentName) - Number(a.name === currentName));
  const provider = await chooseProvider(candidates, 'Whose API key?');
  if (provider) await saveKey(sessions, provider);
}

async function saveKey(sessions: Sessions, provider: ProviderListing): Promise<void> {
  const { providers, host } = sessions.services;
  const entered = await promptForKey(provider, { ...host, settings: createLenientStore(host.settings, 'providers') });
  if (!entered) return;
  const { key, check } = entered;
  await providers.setKey(provider.name, key);
  if (check.status === 'accepted')
    void vscode.window.showInformationMessage(toPlainText(`${provider.label} accepted the key, and it is saved.`));
  else
    void vscode.window.showWarningMessage(toPlainText(`The key is saved, but could not be checked. ${check.reason}`));
  // A first key usually selects its provider's default model, so the picker is skipped.
  if ((await sessions.active.getContextStatus()).model?.provider !== provider.name)
    await pickModel(sessions, provider.name);
}

/** Selects the provider's only model, or opens the picker if it has several. */
async function selectProviderModel(sessions: Sessions, provider: string, emptyMessage: string): Promise<void> {
  const [first, second] = await (await sessions.services.providers.get(provider)).listModels();
  if (!first) throw new UserError('no_models', emptyMessage);
  await (second ? pickModel(sessions, provider) : useModel(sessions, first.ref));
}

async function setUpLocal(sessions: Sessions): Promise<void> {
  const { providers, host } = sessions.services;
  const servers = (await providers.list()).filter(({ kind }) => kind === 'local');
  const server = await chooseProvider(servers, 'Which local server?');
  if (!server) return;
  const configured = host.settings.get().providers;
  const withAddress = (text: string): typeof configured => ({
    ...configured,
    [server.name]: { ...configured[server.name], baseUrl: text.trim() || undefined },
  });
  const address = await vscode.window.showInputBox({
    title: `${server.label}'s address`,
    value: configured[server.name]?.baseUrl,
    prompt: 'Leave it empty for the usual port on this machine.',
    placeHolder: 'http://HOST:PORT/v1',
    ignoreFocusOut: true,
    validateInput: (text) =>
      settingsSchema.shape.providers.safeParse(withAddress(text)).success
        ? undefined
        : 'An address starts with http:// or https://.',
  });
  if (address === undefined) return;
  if (address.trim() !== (configured[server.name]?.baseUrl ?? ''))
    await host.settings.set('providers', withAddress(address));
  await selectProviderModel(
    sessions,
    server.name,
    `${server.label} lists no models. Check that it runs and has one loaded.`,
  );
}

async function setUpChatGpt(sessions: Sessions): Promise<void> {
  const cancel = new AbortController();
  const title = 'Finish signing in to ChatGPT in your browser.';
  try {
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (_, token) => {
        token.onCancellationRequested(() => cancel.abort());
        return sessions.services.providers.signIn('chatgpt', cancel.signal);
      },
    );
  } catch (error) {
    if (cancel.signal.aborted) return;
    throw error;
  }
  await selectProviderModel(
    sessions,
    'chatgpt',
    'This ChatGPT account offers no models to other apps. Use an API key instead.',
  );
}

function setUpEditorModels(sessions: Sessions): Promise<void> {
  const emptyMessage =
    'No extension gives this editor a language model. Install one, such as GitHub Copilot, and sign in to it.';
  return selectProviderModel(sessions, 'vscode', emptyMessage);
}

async function setUpCloud(sessions: Sessions): Promise<void> {
  const { providers, host } = sessions.services;
  const name = await configureCloudProvider(host);
  const provider = (await providers.list()).find((listed) => listed.name === name);
  if (!provider) return;
  if (provider.kind === 'key' && !provider.ready) await saveKey(sessions, provider);
  else await pickModel(sessions, provider.name);
}

const SET_UP = {
  cloud: setUpCloud,
  key: setUpKey,
  local: setUpLocal,
  editor: setUpEditorModels,
  chatgpt: setUpChatGpt,
};

export function setUpProvider(sessions: Sessions, method: keyof typeof SET_UP): Promise<void> {
  return SET_UP[method](sessions);
}

export async function removeKey(sessions: Sessions): Promise<void> {
  const { providers } = sessions.services;
  const candidates = (await providers.list()).filter(({ kind, ready }) => ready && kind !== 'editor');
  if (candidates.length === 0) throw new UserError('key_not_found', 'No key is stored.');
  const provider = await chooseProvider(candidates, 'Remove which key or sign-in?');
  if (!provider) return;
  await providers.setKey(provider.name, undefined);
  const remains = (await providers.list()).some(
    ({ name, kind, ready }) => name === provider.name && kind === 'key' && ready,
  );
  void vscode.window.showInformationMessage(
    `Longwick stores no key for ${provider.label} now.${remains ? ' It still has one from the environment or your settings.' : ''}`,
  );
}
