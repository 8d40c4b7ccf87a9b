import * as vscode from 'vscode';
import { logError } from '../base/logger';
import { getErrorMessage } from '../base/errors';
import { maskSecrets } from '../protocol/secrets';

/** Masks secrets, and breaks `[label](command:…)`, which a notification would turn into a button. */
export function toPlainText(text: string): string {
  return maskSecrets(text).replaceAll('](', '] (');
}

export function showError(error: unknown): void {
  if (error instanceof Error) logError('Editor command failed', error);
  void vscode.window.showErrorMessage(`Longwick: ${toPlainText(getErrorMessage(error))}`);
}
