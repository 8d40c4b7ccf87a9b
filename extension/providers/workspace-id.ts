import { UserError } from '../base/errors';
import type { SettingsStore } from '../settings/schema';
import { WORKSPACE_ID_HEADER } from './failures';

/** Saves `input` as the `anthropic-workspace-id` header of `provider`, and keeps its other settings. */
export async function saveWorkspaceId(settings: SettingsStore, provider: string, input: string): Promise<void> {
  const id = /\bwrkspc_\w+/.exec(input)?.[0];
  if (!id)
    throw new UserError(
      'invalid_workspace_id',
      'A workspace id starts with "wrkspc_". Copy it from the Claude Console.',
    );
  const { providers } = settings.get();
  const otherHeaders = Object.entries(providers[provider]?.headers ?? {}).filter(
    ([name]) => name.toLowerCase() !== WORKSPACE_ID_HEADER,
  );
  const headers = { ...Object.fromEntries(otherHeaders), [WORKSPACE_ID_HEADER]: id };
  await settings.set('providers', { ...providers, [provider]: { ...providers[provider], headers } });
}
