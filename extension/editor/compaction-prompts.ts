// The palette's prompts for Compact, Fold and Auto-Compact.
import * as vscode from 'vscode';
import type { Agent } from '../agent/types';
import { getErrorMessage } from '../base/errors';
import { parseCap } from '../commands/autocompact';
import { formatCompactionPreview } from '../commands/compaction-preview';
import { parseSwitch } from '../settings/values';

/** Returns the command line to run, or undefined if the user cancelled. */
export async function confirmCompaction(name: 'compact' | 'fold', agent: Agent): Promise<string | undefined> {
  const previews = agent.activity.state === 'idle' ? await agent.previewCompactions() : {};
  const preview = name === 'fold' ? previews.fold : previews.summary;
  // The command itself reports why there is nothing to estimate.
  if (!preview) return `/${name}`;
  const estimate = `Frees ${formatCompactionPreview(preview)}`;
  if (name === 'fold') {
    const detail = 'Messages stay verbatim, and every result can be fetched again. No model call.';
    const choice = await vscode.window.showQuickPick([{ label: 'Fold', description: estimate, detail }], {
      title: 'Fold Conversation',
    });
    return choice && '/fold';
  }
  const focus = await vscode.window.showInputBox({
    title: 'Compact Conversation',
    prompt: `${estimate}.`,
    placeHolder: 'What the summary should focus on (optional)',
  });
  return focus === undefined ? undefined : `/compact --force ${focus}`.trimEnd();
}

function validateArgument(text: string): string | undefined {
  const argument = text.trim();
  try {
    if (argument && parseSwitch(argument) === undefined) parseCap(argument);
    return undefined;
  } catch (error) {
    return getErrorMessage(error).replace(/ Usage: .*/, '');
  }
}

/** The palette's Auto-Compact. Returns the command line to run, or undefined if the user cancelled. */
export async function promptForAutoCompact(): Promise<string | undefined> {
  const argument = await vscode.window.showInputBox({
    title: 'Auto-Compact',
    prompt: 'The context size to stay within, or on, off or auto. Leave it empty to see the current state.',
    placeHolder: '200k, 350000, 1.5m',
    validateInput: validateArgument,
  });
  return argument === undefined ? undefined : `/autocompact ${argument}`.trimEnd();
}
