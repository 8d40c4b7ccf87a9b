import { isSlashCommand, runCommand } from '../../commands';
import type { CommandResult } from '../../commands/types';
import { resolveResourceMentions } from '../../commands/mcp-mentions';
import { UserError } from '../../base/errors';
import type { Report } from '../../protocol/report';
import type { Attachment, Prompt } from '../../session/content';
import { rebuildReport } from './live-report';
import type { SessionView } from './session-view';
import type { EditorServices } from './types';

/** Runs `work`, and returns `prompt` to the message box if it throws. */
async function restoreDraftOnError(prompt: Prompt, view: SessionView, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    view.draft.add(prompt);
    throw error;
  }
}

function startTurn(prompt: Prompt, view: SessionView): void {
  view.report = undefined;
  view.dismiss(() => true);
  void view.agent.send(prompt);
}

async function attachMentions(prompt: Prompt, view: SessionView, editorServices: EditorServices): Promise<Prompt> {
  const given = prompt.attachments ?? [];
  const text = prompt.typed ?? prompt.text;
  const mentioned = [
    ...(await editorServices.resolveMentions(text)),
    ...(await resolveResourceMentions(text, view.agent)),
  ].map((attachment) => ({ ...attachment, isMention: true }));
  for (const attachment of mentioned) view.draft.derived.add(attachment);
  const attachments = [...given.filter(({ label }) => !mentioned.some((other) => other.label === label)), ...mentioned];
  return { ...prompt, attachments: attachments.length ? attachments : undefined };
}

/** Whether a persistent report stays open after one of its buttons returned `result`. */
function keepsReportOpen(result: CommandResult): boolean {
  if (result.type === 'report') return !result.report.isPersistent;
  return result.type === 'session' ? Boolean(result.deleted) : result.type === 'notice' || result.type === 'logged';
}

/** Runs a slash command and acts on its result. Attachments go with the prompt that it makes, or stay in the box. */
async function runLine(
  typed: Prompt,
  view: SessionView,
  editorServices: EditorServices,
  keepReport = false,
): Promise<void> {
  const { text: line, attachments = [] } = typed;
  view.dismiss(({ level }) => level !== 'warning');
  const rows = view.transcript.entries.length;
  const initialTitle = view.report?.content.title;
  const result = await runCommand(line, view.agent);
  if (result.type === 'prompt') {
    const prompt = { ...result.prompt, attachments: [...(result.prompt.attachments ?? []), ...attachments] };
    return startTurn(await attachMentions(prompt, view, editorServices), view);
  }
  if (attachments.length) view.draft.add({ text: '', attachments });
  const content = result.type === 'report' ? result.report : undefined;
  // A slow command must not close a report that the user opened while it ran.
  const hasNewerReport = view.report && view.report.content.title !== initialTitle;
  if (keepReport && keepsReportOpen(result) && !hasNewerReport) {
    // `Chat` moves the report of a deleted session to the session that replaces it.
    if (view.report && result.type !== 'session') await rebuildReport(view, view.report.line, content);
  } else if (content || !hasNewerReport) view.report = content && { line, content };
  // The appended event may have changed only an earlier row, or none.
  const unseen = result.type === 'logged' && view.transcript.entries.length === rows;
  if (result.type === 'notice' || unseen) view.notify('info', result.text);
  if (result.type === 'draft') view.draft.add({ text: result.text, attachments: result.attachments });
  if (result.type === 'session') editorServices.openSession(result.id);
  if (result.type === 'document') await editorServices.openDocument(result);
}

/** Whether a button or value editor of `report` can run `line`. */
function hasCommand(report: Report | undefined, line: string): boolean {
  if (!report) return false;
  const rows = report.blocks.flatMap((block) => (block.type === 'rows' ? block.rows : []));
  const actions = [...report.blocks, ...rows].flatMap((item) => ('actions' in item && item.actions) || []);
  return (
    actions.some(({ command }) => command === line) ||
    rows.some(({ editor }) => editor && (line === editor.resetCommand || line.startsWith(`${editor.command} `))) ||
    hasCommand(report.followUp, line)
  );
}

/** Runs a button's command, then rebuilds the report that contains the button, which is now stale. */
export async function runButton(line: string, view: SessionView, editorServices: EditorServices): Promise<void> {
  const { filter, isPersistent } = view.report?.content ?? {};
  if (filter && line.startsWith(`${filter.command} `)) return rebuildReport(view, line);
  // A command that the report does not contain comes from another control, such as the footer.
  if (isPersistent) return runLine({ text: line }, view, editorServices, hasCommand(view.report?.content, line));
  // A report without buttons is not rebuilt, since its command may send billed requests.
  const hasButtons = view.report?.content.blocks.some(
    (block) => block.type === 'actions' || (block.type === 'rows' && block.rows.some(({ actions }) => actions?.length)),
  );
  const origin = hasButtons ? view.report?.line.trim() : undefined;
  const { generation } = view.transcript;
  await runLine({ text: line }, view, editorServices);
  const hasNavigated = editorServices.getActiveAgent() !== view.agent || view.transcript.generation !== generation;
  // Only a command without arguments is idempotent.
  if (!origin || /\s/.test(origin) || view.report || hasNavigated || view.agent.activity.state !== 'idle') return;
  const again = await runCommand(origin, view.agent);
  if (again.type === 'report') view.report = { line: origin, content: again.report };
}

async function submitPrompt(prompt: Prompt, view: SessionView, editorServices: EditorServices): Promise<void> {
  if (isSlashCommand(prompt.text)) await runLine(prompt, view, editorServices);
  else startTurn(await attachMentions(prompt, view, editorServices), view);
}

/** Returns the editor context, unless it equals the last one in the model's context. */
function getChangedEditorContext({ agent }: SessionView, editorServices: EditorServices): Attachment | undefined {
  const context = editorServices.getEditorContext();
  if (!context) return undefined;
  const last = agent
    .getContextContents()
    .items.flatMap(({ event }) => (event.type === 'user' && event.attachments) || [])
    .findLast((attachment) => attachment.type === 'text' && attachment.text === context.text);
  return last?.label === context.label ? undefined : context;
}

export function submitMessage(prompt: Prompt, view: SessionView, editorServices: EditorServices): Promise<void> {
  const context = isSlashCommand(prompt.text) ? undefined : getChangedEditorContext(view, editorServices);
  if (context) view.draft.derived.add(context);
  const attachments = context ? [...(prompt.attachments ?? []), context] : prompt.attachments;
  return restoreDraftOnError(prompt, view, () => submitPrompt({ ...prompt, attachments }, view, editorServices));
}

/** Rewrites a summary, or sends a changed message on a new branch that starts where the first one was sent. */
export function editMessage(
  eventId: number,
  text: string,
  view: SessionView,
  editorServices: EditorServices,
): Promise<void> {
  return restoreDraftOnError({ text }, view, async () => {
    const { agent } = view;
    const event = agent.log.get(eventId);
    if (event?.type === 'summary') return agent.editSummary(eventId, text);
    if (event?.type !== 'user' || event.parent === null)
      throw new UserError('message_not_editable', 'That message cannot be edited.');
    agent.setHead(event.parent);
    const attachments = event.attachments?.filter(({ isMention }) => !isMention);
    await submitPrompt({ text, attachments }, view, editorServices);
  });
}
