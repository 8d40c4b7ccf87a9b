import { createEnvironmentWithoutKeys, type Keys } from '../../base/redaction';
import { CHATGPT_USAGE_URL } from '../failures';
import { ServerProvider } from '../server-provider';
import type { ProviderHost, Quota } from '../types';
import type { ChatGptAccount } from './account';

export class ChatGptProvider extends ServerProvider {
  constructor(
    name: string,
    host: ProviderHost,
    private readonly account: ChatGptAccount,
    private readonly keys: () => Promise<Keys>,
  ) {
    super(name, host, () => account.getAccessToken());
  }

  override reportsQuota(): boolean {
    return true;
  }

  override async quota(signal: AbortSignal): Promise<Quota> {
    const session = await this.account.loadSession();
    const found = session
      ? await (
          await import('./codex')
        ).readCodexQuota(session.email, createEnvironmentWithoutKeys(await this.keys()), signal)
      : 'You are not signed in to ChatGPT.';
    return typeof found === 'string' ? { windows: [], note: { text: found, url: CHATGPT_USAGE_URL } } : found;
  }
}
