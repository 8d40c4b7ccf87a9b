import * as vscode from 'vscode';
import { formatTokens } from '../protocol/format';
import type { ModelInfo } from '../providers/types';
import type { Effort } from '../settings/schema';
import { type Action, ACTIONS } from './manifest';

type Choice = { ref: string } | { action: Action };
type Item = vscode.QuickPickItem & { choice?: Choice | 'typed' };

const SET_UP_ACTIONS: Action[] = ['setKey', 'useLocalServer', 'useCloud', 'addProvider', 'useEditorModels', 'signIn'];

const createSeparator = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });
const formatRate = (dollars: number): string => `$${Number(dollars.toPrecision(3))}`;

function formatPrice({ prices, subscription }: ModelInfo): string | undefined {
  if (subscription) return 'in your subscription';
  return (
    prices &&
    `${formatRate(prices.input)} in, ${formatRate(prices.cacheRead)} cached, ${formatRate(prices.output)} out per million`
  );
}

function createModelItem(model: ModelInfo, current: string | undefined): Item {
  return {
    label: `${model.ref === current ? '$(check) ' : ''}${model.name}`,
    description: model.ref,
    detail: [model.window ? `${formatTokens(model.window)} window` : 'window unknown', formatPrice(model)]
      .filter(Boolean)
      .join(' · '),
    choice: { ref: model.ref },
  };
}

function createItems(models: ModelInfo[], current: string | undefined): Item[] {
  // The current model comes first, with the rest of its provider's after it.
  const rank = ({ ref, provider }: ModelInfo): number =>
    Number(ref === current) + Number(current?.split('/')[0] === provider);
  const ordered = models.toSorted((a, b) => rank(b) - rank(a));
  return [
    ...ordered.flatMap((model, index) => [
      ...(model.provider === ordered[index - 1]?.provider ? [] : [createSeparator(model.provider)]),
      createModelItem(model, current),
    ]),
    createSeparator('more'),
    { label: '$(edit) Enter a Model by Name', choice: 'typed', alwaysShow: true },
    ...SET_UP_ACTIONS.map((action) => ({ label: `$(add) ${ACTIONS[action]}`, choice: { action } })),
  ];
}

/** Opens the picker immediately, and populates it when `models` resolves. */
export async function chooseModel(
  models: Promise<ModelInfo[]>,
  current: string | undefined,
): Promise<Choice | undefined> {
  const picked = await vscode.window.showQuickPick<Item>(
    models.then((listed) => createItems(listed, current)),
    { title: 'Model for this session and new ones', matchOnDescription: true, ignoreFocusOut: true },
  );
  if (picked?.choice !== 'typed') return picked?.choice;
  const ref = await vscode.window.showInputBox({ title: 'Model', placeHolder: 'PROVIDER/ID', value: current });
  return ref?.trim() ? { ref: ref.trim() } : undefined;
}

/** Returns `undefined` if the user cancels. An absent `effort` selects the model's default. */
export async function chooseEffort(
  model: ModelInfo,
  current: Effort | undefined,
): Promise<{ effort?: Effort } | undefined> {
  if (model.efforts.length === 0) return {};
  const items = [undefined, ...model.efforts].map((effort) => ({
    label: effort ?? 'default',
    description: effort === current ? 'current' : undefined,
    effort,
  }));
  return vscode.window.showQuickPick(items, {
    title: `Effort for ${model.name}`,
    placeHolder: 'More effort thinks for longer, and costs more',
  });
}
