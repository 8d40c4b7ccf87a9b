import type { ProviderForm, ProviderFormResult } from '../../protocol/provider-form';
import { checkCustomProvider } from '../../providers/custom-provider';
import type { SessionView } from './session-view';

/** If the provider in `form` answers, saves it and selects its model for this session and new ones. */
export async function addProvider(form: ProviderForm, view: SessionView): Promise<ProviderFormResult> {
  const { host, providers } = view.agent.services;
  const checked = await checkCustomProvider(form, host);
  if ('status' in checked) return checked;
  const { name, settings, key, modelId } = checked;
  const ref = `${name}/${modelId}`;
  await host.settings.set('providers', { ...host.settings.get().providers, [name]: settings });
  // Also deletes the key of an earlier provider of this name, which must not reach the new address.
  await providers.setKey(name, key);
  await host.settings.set('model', ref);
  await view.agent.selectModel(ref);
  view.notify('info', `${ref} answered, and is saved as your model. /doctor checks its tool calls and cache.`);
  return { status: 'saved' };
}
