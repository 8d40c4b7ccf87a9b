// Vite lists the packages whose modules it bundles, WebAssembly included. This adds what is shipped in other ways.
import { readFileSync } from 'node:fs';
import type { Plugin } from 'vite';

export const NOTICES_FILE = 'THIRD-PARTY-NOTICES.md';

const readCodiconsFile = (name: string): string => readFileSync(`node_modules/@vscode/codicons/${name}`, 'utf8').trim();

function formatWebviewNotices(): string {
  return `## @vscode/codicons (CC-BY-4.0 AND MIT)

Copyright Microsoft Corporation, https://github.com/microsoft/vscode-codicons. codicon.ttf is its icon font, unmodified, under the first licence below. Its style sheet is under the second.

${readCodiconsFile('LICENSE')}

${readCodiconsFile('LICENSE-CODE')}
`;
}

/** Neither comes with a licence file. Other entries of the same file have the text of both licences. */
const NODE_NOTICES = `## PDF.js (Apache-2.0)

Copyright Mozilla Foundation, https://github.com/mozilla/pdf.js. unpdf contains a modified build of it.

## @earendil-works/pi-ai (MIT)

Copyright Mario Zechner. The model catalog is generated from its data, with corrections.
`;

export const appendNotices: Plugin = {
  name: 'append-notices',
  generateBundle: {
    order: 'post',
    handler(_, bundle) {
      const notices = bundle[NOTICES_FILE];
      if (notices?.type !== 'asset') this.error(`The bundle has no ${NOTICES_FILE}.`);
      const addition = this.environment.name === 'client' ? formatWebviewNotices() : NODE_NOTICES;
      notices.source = `${String(notices.source)}\n${addition}`;
    },
  },
};
