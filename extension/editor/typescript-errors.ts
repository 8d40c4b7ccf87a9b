import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';

const LANGUAGES = ['typescript', 'typescriptreact', 'javascript', 'javascriptreact'];
const CHECKS = ['syntacticDiagnosticsSync', 'semanticDiagnosticsSync'];
/** Reached only while the server loads a project. */
const TIMEOUT_MS = 20_000;

interface TsServerResponse {
  body?: { text: string; category: string }[];
}

/** Returns a file's error messages from the TypeScript server, or `undefined` if the server is unavailable. */
export async function getTypeScriptErrors({ uri, languageId }: vscode.TextDocument): Promise<string[] | undefined> {
  if (!LANGUAGES.includes(languageId)) return undefined;
  const requests = Promise.all(
    CHECKS.map((check) =>
      vscode.commands.executeCommand<TsServerResponse | undefined>('typescript.tsserverRequest', check, { file: uri }),
    ),
  ).catch(() => undefined);
  const responses = await Promise.race([requests, sleep(TIMEOUT_MS, undefined, { ref: false })]);
  if (!responses?.every((response) => response?.body)) return undefined;
  return responses
    .flatMap((response) => response?.body ?? [])
    .flatMap(({ text, category }) => (category === 'error' ? text : []));
}
