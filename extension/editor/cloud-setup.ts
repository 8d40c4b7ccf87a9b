import * as vscode from 'vscode';
import { UserError } from '../base/errors';
import { PARTNER_PRESETS } from '../providers/partner-presets';
import { resolveServerConfig } from '../providers/presets';
import type { ProviderHost } from '../providers/types';
import { type ProviderSettings, settingsSchema } from '../settings/schema';

type Field = 'region' | 'profile' | 'project' | 'resource';

const RESOURCE_PROMPTS = { resource: "The resource's name, which is the first part of its endpoint's host name." };

/** The prompt for each setting of a platform. */
const FIELD_PROMPTS: Record<string, Partial<Record<Field, string>>> = {
  bedrock: {
    region: 'Leave it empty for AWS_REGION, or else us-east-1.',
    profile: 'Leave it empty for the default credential chain.',
  },
  vertex: {
    project: 'Leave it empty for ANTHROPIC_VERTEX_PROJECT_ID, or else the project of your credentials.',
    region: 'Leave it empty for CLOUD_ML_REGION, or else global.',
  },
  foundry: RESOURCE_PROMPTS,
  azure: RESOURCE_PROMPTS,
};

/** Asks for a platform and its location, and saves them. Returns its name, or `undefined` if the user cancels. */
export async function configureCloudProvider(host: ProviderHost): Promise<string | undefined> {
  const items = Object.keys(FIELD_PROMPTS).map((name) => ({ name, label: PARTNER_PRESETS[name]!.label }));
  const picked = await vscode.window.showQuickPick(items, { title: 'Which cloud platform?', ignoreFocusOut: true });
  if (!picked) return undefined;
  const { name, label } = picked;
  if (resolveServerConfig(name, host).label !== label)
    throw new UserError(
      'provider_name_conflict',
      `Your \`providers\` setting has its own provider named "${name}". Rename it to use ${label}.`,
    );
  const entry: ProviderSettings = { ...host.settings.get().providers[name] };
  for (const [field, prompt] of Object.entries(FIELD_PROMPTS[name]!) as [Field, string][]) {
    const value = await vscode.window.showInputBox({
      title: `${label} ${field}`,
      prompt,
      value: entry[field],
      ignoreFocusOut: true,
      validateInput: (text) =>
        settingsSchema.shape.providers.safeParse({ [name]: { [field]: text.trim() || undefined } }).success
          ? undefined
          : `A ${field} has only letters, digits and hyphens.`,
    });
    if (value === undefined) return undefined;
    entry[field] = value.trim() || undefined;
  }
  await host.settings.set('providers', { ...host.settings.get().providers, [name]: entry });
  return name;
}
