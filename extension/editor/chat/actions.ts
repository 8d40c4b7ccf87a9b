import { formatPlural } from '../../protocol/format';
import type { Action } from '../../protocol/from-panel';
import { saveWorkspaceId } from '../../providers/workspace-id';
import type { RemedyName } from '../../protocol/rows';
import { buildRestoreReport } from '../../commands/undo';
import { listChangedFiles, listSessionChanges, type FileChangeSet } from '../../workspace/changes';
import { findProposedPlan } from './dock-views';
import { closeReport } from './live-report';
import { resolveServerConfig } from '../../providers/presets';
import type { SessionView } from './session-view';
import { editMessage, runButton, submitMessage } from './submit';
import type { EditorServices } from './types';

type ChangeSelection = { turnEnd: number; file?: number };

function findTurnStart(turnEnd: number, { transcript }: SessionView): number | undefined {
  const entry = transcript.entries.findLast((entry) => entry.kind === 'changes' && entry.turnEnd === turnEnd);
  return entry?.kind === 'changes' ? entry.turnStart : undefined;
}

export function getTurnChanges({ turnEnd, file }: ChangeSelection, view: SessionView): FileChangeSet[] {
  const sets = listChangedFiles(view.agent.log, findTurnStart(turnEnd, view) ?? Infinity, turnEnd);
  return file === undefined ? sets : sets.slice(file, file + 1);
}

async function undoFiles(selection: ChangeSelection, view: SessionView): Promise<void> {
  const { turnEnd, file } = selection;
  const result = await view.agent.undoFileChanges(getTurnChanges(selection, view));
  if (result.restored.length) view.notify('info', `Restored ${formatPlural(result.restored.length, 'file')}.`);
  if (!result.skipped.length) return;
  const commandLine = `/undo ${findTurnStart(turnEnd, view)}-${turnEnd}${file === undefined ? '' : `:${file}`}`;
  const { report } = buildRestoreReport(view.agent, result, { target: 'to before that turn', commandLine });
  view.report = { line: commandLine, content: report };
}

async function askForWorkspaceId({ agent }: SessionView): Promise<void> {
  const { host } = agent.services;
  const { model } = await agent.getContextStatus();
  const prompt = 'The workspace id (wrkspc_...), from Settings > Workspaces in the Claude Console';
  const input = await host.askText?.({ prompt, password: false });
  if (!model || !input) return;
  await saveWorkspaceId(host.settings, model.provider, input);
  void agent.retry();
}

function applyRemedy(remedy: RemedyName, view: SessionView, editorServices: EditorServices): Promise<void> {
  const remedies: Record<RemedyName, () => Promise<void>> = {
    async key() {
      const name = (await view.agent.getContextStatus()).model?.provider;
      const { kind, apiKeyEnv } = name ? resolveServerConfig(name, view.agent.services.host) : {};
      const takesNoKey = kind === 'cloud' && !apiKeyEnv;
      await editorServices.setUpProvider(kind === 'sign-in' ? 'chatgpt' : takesNoKey ? 'cloud' : 'key');
    },
    model: () => editorServices.pickModel(),
    async settings() {
      const details = (await view.agent.getContextStatus()).settingError?.details;
      await editorServices.openSettings(details?.keys[0], details?.isWorkspaceSetting);
    },
    compact: () => runButton('/compact', view, editorServices),
    workspace: () => askForWorkspaceId(view),
    budget: async () => void view.agent.continuePastLimit(),
    reserve: async () => void view.agent.continuePastLimit(),
    retry: async () => void view.agent.retry(),
  };
  return remedies[remedy]();
}

function togglePin(eventId: number, view: SessionView): void {
  const pin = view.transcript.pins.get(eventId);
  if (pin === undefined) view.agent.pin(view.getMessageText(eventId), eventId);
  else view.agent.unpin(pin);
}

async function showProposal(
  id: number,
  index: number,
  { agent }: SessionView,
  editorServices: EditorServices,
): Promise<void> {
  const edits = agent.approvals.pending.find((pending) => pending.id === id)?.edits ?? [];
  const edit = edits[index];
  if (edit) await editorServices.showProposal(agent, id, edit);
}

function answerQuestion(
  { question, answer }: Extract<Action, { type: 'answerQuestion' }>,
  { agent }: SessionView,
): void {
  const text = typeof answer === 'number' ? agent.questions.pending?.options[answer] : answer.trim();
  agent.questions.answerQuestion(question, text ? { type: 'text', text } : { type: 'skipped' });
}

function answerPlan({ turnEnd, mode }: Extract<Action, { type: 'answerPlan' }>, view: SessionView): void {
  const { agent } = view;
  if (findProposedPlan(agent) !== turnEnd) return;
  if (!mode) return void (view.dismissedPlan = turnEnd);
  agent.setPlanMode(false);
  agent.approvals.mode = mode;
  void agent.send({ text: 'Implement the plan.' });
}

export async function dispatchAction(action: Action, view: SessionView, editorServices: EditorServices): Promise<void> {
  const { agent } = view;
  switch (action.type) {
    case 'send':
      return submitMessage({ text: action.text, attachments: action.attachments }, view, editorServices);
    case 'command':
      return runButton(action.line, view, editorServices);
    case 'stop':
      return agent.stop();
    case 'dequeuePrompt':
      return agent.dequeuePrompt(action.index);
    case 'allow':
      return agent.approvals.answer(action.approval, { allow: true, always: action.always, auto: action.auto });
    case 'refuse':
      return agent.approvals.answer(action.approval, { allow: false, reason: action.reason.trim() || undefined });
    case 'answerQuestion':
      return answerQuestion(action, view);
    case 'answerPlan':
      return answerPlan(action, view);
    case 'showProposal':
      return showProposal(action.approval, action.index, view, editorServices);
    case 'remedy':
      return applyRemedy(action.remedy, view, editorServices);
    case 'scheduleResume':
      return agent.scheduleResume(action.on);
    case 'setUp':
      return editorServices.setUpProvider(action.how);
    case 'manageTrust':
      return editorServices.manageTrust();
    case 'pickModel':
      return editorServices.pickModel();
    case 'setApprovalMode':
      return void (agent.approvals.mode = action.mode);
    case 'setPlanMode':
      return agent.setPlanMode(action.on);
    case 'openSession':
      return editorServices.openSession(action.id);
    case 'togglePin':
      return togglePin(action.eventId, view);
    case 'edit':
      return editMessage(action.eventId, action.text, view, editorServices);
    case 'undoCompaction':
      return agent.undoCompaction(action.eventId);
    case 'showChange':
      return editorServices.showChanges(agent, getTurnChanges(action, view), "Longwick: the turn's changes");
    case 'showSessionChanges':
      return editorServices.showChanges(agent, listSessionChanges(agent.log), "Longwick: the session's changes");
    case 'undoChanges':
      return undoFiles(action, view);
    case 'openFile':
      return editorServices.openFile(action.path, action.line);
    case 'openLink':
      return editorServices.openLink(action.url);
    case 'copy':
      return editorServices.copy(action.text);
    case 'insert':
      return editorServices.insert(action.text);
    case 'dismissPlan':
      return agent.dismissPlan();
    case 'dismissNotice':
      return view.dismiss(({ id }) => id === action.id);
    case 'closeReport':
      return closeReport(view);
  }
}
