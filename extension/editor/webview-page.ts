import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';

const TITLES = { chat: 'Longwick', dashboard: 'Longwick usage' };

/**
 * Returns a webview's HTML. Its content security policy blocks the network and every script but the entry and its
 * imports.
 */
export function renderWebviewHtml(
  webview: vscode.Webview,
  extensionUri: vscode.Uri,
  entry: keyof typeof TITLES,
): string {
  const nonce = randomBytes(16).toString('base64');
  const getAssetUri = (name: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(extensionUri, 'dist', 'webview', name)).toString();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    'img-src data: blob:',
  ].join('; ');
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta http-equiv="Content-Security-Policy" content="${policy}" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>${TITLES[entry]}</title>
    <link rel="stylesheet" href="${getAssetUri(`${entry}.css`)}" />
    <script type="module" nonce="${nonce}" src="${getAssetUri(`${entry}.js`)}"></script>
  </head>
  <body></body>
</html>`;
}
