import { addLogSecrets } from '../base/logger';
import { UsageError, UserError } from '../base/errors';
import { isSecretKey, type Keys } from '../base/redaction';
import { formatSuggestion } from '../base/suggestions';
import { createLenientStore, SettingError } from '../settings/setting-error';
import { ChatGptAccount } from './chatgpt/account';
import { ChatGptProvider } from './chatgpt/provider';
import { CloudProvider } from './cloud/provider';
import { findInlineKeys, PRESET_KEY_VARIABLES } from './keys';
import { withUserRates } from './models';
import { PARTNER_PRESETS } from './partner-presets';
import { PRESETS, type ServerConfig, resolveServerConfig } from './presets';
import { ServerProvider } from './server-provider';
import type { ModelInfo, Provider, ProviderHost } from './types';

const EDITOR = 'vscode';
const CHATGPT = 'chatgpt';

export interface ProviderSummary {
  name: string;
  label: string;
  kind: ServerConfig['kind'] | 'editor';
  /** Whether it has credentials. A local server or a cloud platform is ready once the user has selected or configured it. */
  ready: boolean;
}

const getSecretName = (provider: string): string => `apiKey.${provider}`;

export class Providers {
  private readonly servers = new Map<string, ServerProvider>();
  private readonly selectedNames = new Set<string>();
  private readonly account: ChatGptAccount;
  /** Includes replaced keys, which may still be valid and must be redacted. */
  private readonly seenKeys = new Set<string>();
  private knownKeys?: { settings: string; keys: Promise<Keys> };

  private readonly host: ProviderHost;

  constructor(private readonly strictHost: ProviderHost) {
    // The default for an invalid `providers` would send a gateway's key to the vendor, so that error still throws.
    const host = (this.host = { ...strictHost, settings: createLenientStore(strictHost.settings, 'providers') });
    this.account = new ChatGptAccount(host, (token) => this.recordKey(token));
  }

  async get(name: string): Promise<Provider> {
    if (name !== EDITOR) return this.getServer(name);
    if (this.host.editorModels) return this.host.editorModels;
    throw new UserError(
      'provider_unavailable',
      "The editor's own models work only inside VS Code. Choose another provider with --model.",
    );
  }

  async resolve(ref: string): Promise<{ provider: Provider; model: ModelInfo }> {
    const [, name, id] = /^([^/\s]+)\/(.+)$/.exec(ref.trim()) ?? [];
    if (!name || !id) {
      throw new UsageError(`"${ref}" does not name a model. Write PROVIDER/ID, such as anthropic/claude-sonnet-5-6.`);
    }
    const provider = await this.get(name);
    this.selectedNames.add(name);
    const model = await provider.describe(id);
    return { provider, model: name === EDITOR ? withUserRates(model, this.host.settings.get()) : model };
  }

  async getDefaultModel(): Promise<string | undefined> {
    const { model } = this.host.settings.get();
    if (model) return model;
    const configs = this.listServerNames().map((name) => resolveServerConfig(name, this.host));
    // A partner's key is often in the environment for another program, so it must not displace a configured provider.
    const isPartner = ({ name, label }: ServerConfig): boolean => PARTNER_PRESETS[name]?.label === label;
    for (const config of configs.toSorted((a, b) => Number(isPartner(a)) - Number(isPartner(b)))) {
      const [configuredId] = Object.keys(config.models ?? {});
      const id = config.listIds ? (configuredId ?? config.defaultModel) : (config.defaultModel ?? configuredId);
      if (id && (await this.isReady(config))) return `${config.name}/${id}`;
    }
    return undefined;
  }

  getSmallModel(ref: string): string | undefined {
    const name = ref.split('/')[0]!;
    const { smallModel, getSmallModel } = resolveServerConfig(name, this.host);
    const id = getSmallModel?.(ref.slice(name.length + 1)) ?? smallModel;
    return id && `${name}/${id}`;
  }

  async list(): Promise<ProviderSummary[]> {
    const servers = this.listServerNames().map(async (name) => {
      const config = resolveServerConfig(name, this.host);
      return { name, label: config.label, kind: config.kind, ready: await this.isReady(config) };
    });
    const editor: ProviderSummary = { name: EDITOR, label: "The editor's models", kind: 'editor', ready: true };
    return [...(await Promise.all(servers)), ...(this.host.editorModels ? [editor] : [])];
  }

  async listModels(): Promise<ModelInfo[]> {
    const ready = (await this.list()).filter(({ ready }) => ready);
    const lists = ready.map(({ name }) =>
      name === EDITOR ? this.host.editorModels!.listModels().catch(() => []) : this.getServer(name).listPickerModels(),
    );
    return (await Promise.all(lists)).flat();
  }

  /** For `chatgpt`, `undefined` signs out. */
  async setKey(name: string, key: string | undefined): Promise<void> {
    const server = this.getServer(name);
    const invalidateKeys = (): void => {
      this.knownKeys = undefined;
      server.resetKeyState();
    };
    if (name !== CHATGPT) await this.host.secrets.set(getSecretName(name), key?.trim() || undefined);
    else if (key)
      throw new UserError(
        'unsupported_authentication',
        'ChatGPT takes a sign-in, not a key. An API key belongs to the provider "openai".',
      );
    else await this.account.signOut().finally(invalidateKeys);
    invalidateKeys();
  }

  async signIn(name: string, signal: AbortSignal): Promise<void> {
    if (name !== CHATGPT)
      throw new UserError('unsupported_authentication', `"${name}" has no sign-in. Give it an API key instead.`);
    await this.account.signIn(signal);
    this.getServer(name).resetKeyState();
  }

  keys(): Promise<Keys> {
    const host = { ...this.host, settings: createLenientStore(this.strictHost.settings) };
    const chosenNames = Object.keys(PARTNER_PRESETS).filter((name) => this.isChosen(name, host));
    const settings = JSON.stringify([host.settings.get().providers, chosenNames]);
    if (this.knownKeys?.settings !== settings) this.knownKeys = { settings, keys: this.collectKeys(host) };
    return this.knownKeys.keys;
  }

  private async collectKeys(host: ProviderHost): Promise<Keys> {
    const configs = this.listServerNames(host).map((name) => resolveServerConfig(name, host));
    const envNames = [...new Set([...PRESET_KEY_VARIABLES, ...configs.flatMap(({ apiKeyEnv }) => apiKeyEnv ?? [])])];
    // Commands keep the credentials of a cloud platform that Longwick does not use.
    const cloudVariables = configs.flatMap(({ name, credentialVariables }) =>
      credentialVariables && this.isChosen(name, host) ? credentialVariables : [],
    );
    envNames.push(...cloudVariables.flatMap(({ secret }) => secret));
    // Commands cannot read a locked keyring either, so its keys need no redaction.
    const stored = await Promise.allSettled([
      this.account.listTokens(),
      ...configs.map(({ name }) => this.host.secrets.get(getSecretName(name))),
    ]);
    const values = [
      ...stored.flatMap((result) => (result.status === 'fulfilled' ? result.value : [])),
      ...envNames.map((name) => process.env[name]?.trim()),
      ...configs.flatMap(findInlineKeys),
    ];
    for (const value of values) if (value) this.seenKeys.add(value);
    const secretValues = [...this.seenKeys].filter(isSecretKey);
    addLogSecrets(secretValues);
    return { values: secretValues, envNames: [...envNames, ...cloudVariables.flatMap(({ related }) => related)] };
  }

  private recordKey(key: string): void {
    if (!this.seenKeys.has(key)) this.knownKeys = undefined;
    this.seenKeys.add(key);
  }

  private async resolveKey({ name, apiKeyEnv }: ServerConfig): Promise<string | undefined> {
    const key = (await this.host.secrets.get(getSecretName(name))) || (apiKeyEnv && process.env[apiKeyEnv]?.trim());
    if (key) this.recordKey(key);
    return key || undefined;
  }

  private async isReady(config: ServerConfig): Promise<boolean> {
    const { name, kind, needsKey } = config;
    if (kind === 'sign-in') return (await this.account.listTokens()).length > 0;
    if (config.locationAdvice && !config.baseUrl) return false;
    if (kind === 'key') return !needsKey || (await this.resolveKey(config)) !== undefined;
    return this.isChosen(name) || (kind === 'cloud' && (await this.resolveKey(config)) !== undefined);
  }

  private isChosen(name: string, host = this.host): boolean {
    const { providers, model } = host.settings.get();
    return (
      name in providers ||
      model.startsWith(`${name}/`) ||
      this.host.baseUrl?.provider === name ||
      this.selectedNames.has(name)
    );
  }

  private listServerNames(host = this.host): string[] {
    const own = Object.keys(host.settings.get().providers).filter((name) => name !== EDITOR);
    return [...new Set([...PRESETS.keys(), ...own])];
  }

  private getServer(name: string): ServerProvider {
    const names = this.listServerNames();
    if (!names.includes(name)) {
      const settings = this.host.settings.get();
      const key = (['model', 'delegateModel'] as const).find((each) => settings[each].startsWith(`${name}/`));
      throw new SettingError(
        `There is no provider "${name}"${key ? ` for the \`${key}\` setting` : ''}.${formatSuggestion(name, names)} Use one of ${[...names, EDITOR].join(', ')}, or add it to the \`providers\` setting.`,
        { keys: [key ?? 'providers'] },
      );
    }
    // An entry can replace a cloud preset at any time, which changes the provider's class.
    const { kind } = resolveServerConfig(name, this.host);
    const cacheKey = `${kind} ${name}`;
    if (!this.servers.has(cacheKey)) this.servers.set(cacheKey, this.createServer(name, kind));
    return this.servers.get(cacheKey)!;
  }

  private createServer(name: string, kind: ServerConfig['kind']): ServerProvider {
    if (name === CHATGPT) return new ChatGptProvider(name, this.host, this.account, () => this.keys());
    const resolveKey = (config: ServerConfig): Promise<string | undefined> => this.resolveKey(config);
    return kind === 'cloud'
      ? new CloudProvider(name, this.host, resolveKey, (secret) => this.recordKey(secret))
      : new ServerProvider(name, this.host, resolveKey);
  }
}
