// Receives an OAuth callback, through a loopback listener or as a URL that the user pastes.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Browser } from './types';

const PASTE_PROMPT = 'If the browser ends on a page that cannot be reached, paste the address of that page here.';

/**
 * Opens `authorizationUrl` and resolves with the callback parameters that match `state`. Other callbacks are rejected.
 */
type Authorize = (authorizationUrl: string, state: string, signal: AbortSignal) => Promise<URLSearchParams>;
type ParseCallback = (address: string) => URLSearchParams | undefined;

function listenForCallback(
  listener: Server,
  parseCallback: ParseCallback,
  onCallback: (callbackParams: URLSearchParams) => void,
): void {
  listener.on('request', (request, response) => {
    const callbackParams = parseCallback(request.url!);
    if (!callbackParams) return void response.writeHead(404).end();
    response.writeHead(200, { 'content-type': 'text/plain; charset=utf-8' });
    response.end('You can close this tab and go back to Longwick.', () => onCallback(callbackParams));
  });
}

/** Prompts for the callback URL, since a browser on another machine cannot reach the listener. */
async function promptForCallback(
  browser: Browser,
  parseCallback: ParseCallback,
  signal: AbortSignal,
): Promise<URLSearchParams | undefined> {
  for (let prompt = PASTE_PROMPT; !signal.aborted; prompt = `That address is not from this sign-in. ${PASTE_PROMPT}`) {
    const pasted = await browser.askForAddress?.(prompt, signal);
    if (pasted === undefined) break;
    const callbackParams = parseCallback(pasted.trim());
    if (callbackParams) return callbackParams;
  }
  return undefined;
}

/** Listens on 127.0.0.1 at `port` (default: any free port) until `use` settles. */
export async function withRedirectListener<Result>(
  { browser, port = 0 }: { browser: Browser; port?: number },
  use: (port: number, authorize: Authorize) => Promise<Result>,
): Promise<Result> {
  const listener = createServer().listen(port, '127.0.0.1');
  const cleanupController = new AbortController();
  const authorize: Authorize = (authorizationUrl, state, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason), { signal: cleanupController.signal });
      const parseCallback: ParseCallback = (address) => {
        const callbackParams = new URLSearchParams(/\?([^#]*)/.exec(address)?.[1]);
        return callbackParams.get('state') === state && (callbackParams.has('code') || callbackParams.has('error'))
          ? callbackParams
          : undefined;
      };
      listenForCallback(listener, parseCallback, resolve);
      browser
        .openUrl(authorizationUrl)
        .then(() => promptForCallback(browser, parseCallback, cleanupController.signal))
        .then((callbackParams) => callbackParams && resolve(callbackParams), reject);
    });
  try {
    await once(listener, 'listening');
    return await use((listener.address() as AddressInfo).port, authorize);
  } finally {
    cleanupController.abort();
    listener.close().closeAllConnections();
  }
}
