// Messages from the chat webview to the host. The host validates each against `panelMessageSchema`.
import * as z from 'zod';
import { MAX_ATTACHMENTS, MAX_IMAGE_CHARS, MAX_PROMPT_CHARS } from './prompt-limits';

const id = z.int().min(0);
const name = z.string().max(8192);
const text = z.string().max(MAX_PROMPT_CHARS);

const attachment = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), label: name, text }),
  z.object({
    type: z.literal('image'),
    label: name,
    image: z.object({
      mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
      data: z.base64().max(MAX_IMAGE_CHARS),
    }),
  }),
]);

/** A draft may exceed the prompt limits, which apply when it is sent. */
export const draftSchema = z.object({ text: z.string(), attachments: z.array(attachment) });

const approvalMode = z.enum(['ask', 'acceptEdits', 'auto', 'allowAll']);

const query = z.discriminatedUnion('kind', [
  /**
   * `from` and `to` are the range of sub-agent rows to return; the default is the last page. `reveal` disables masking.
   */
  z.object({
    kind: z.literal('detail'),
    step: name,
    agent: name.optional(),
    from: id.optional(),
    to: id.optional(),
    reveal: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('commands'), line: name }),
  z.object({ kind: z.literal('mentions'), typed: name }),
  z.object({ kind: z.literal('mentionRanges'), text }),
  z.object({ kind: z.literal('find'), text: name.min(1) }),
  z.object({ kind: z.literal('lineCounts'), turnEnd: id }),
  z.object({ kind: z.literal('history') }),
  z.object({
    kind: z.literal('addProvider'),
    form: z.object({ name, api: z.enum(['chat', 'responses', 'anthropic']), address: name, key: name, model: name }),
  }),
  z.object({ kind: z.literal('unmaskedApproval'), approval: id }),
  z.object({ kind: z.literal('source'), eventId: id }),
  z.object({ kind: z.literal('image'), eventId: id, attachment: id }),
]);

const action = z.discriminatedUnion('type', [
  z.object({ type: z.literal('send'), text, attachments: z.array(attachment).max(MAX_ATTACHMENTS) }),
  /** A command from a button. Unlike a typed command, it is not returned to the message box on failure. */
  z.object({ type: z.literal('command'), line: text }),
  z.object({ type: z.literal('stop') }),
  z.object({ type: z.literal('dequeuePrompt'), index: id }),
  z.object({
    type: z.literal('allow'),
    approval: id,
    always: z.boolean(),
    auto: z.enum(['session', 'default']).optional(),
  }),
  z.object({ type: z.literal('refuse'), approval: id, reason: text }),
  /** `answer` is an option's index or free text. Blank text skips the question. */
  z.object({ type: z.literal('answerQuestion'), question: id, answer: z.union([id, text]) }),
  /** Starts the proposed plan in `mode`. Without `mode`, planning continues. */
  z.object({ type: z.literal('answerPlan'), turnEnd: id, mode: approvalMode.optional() }),
  z.object({ type: z.literal('showProposal'), approval: id, index: z.int().nonnegative() }),
  z.object({
    type: z.literal('remedy'),
    remedy: z.enum(['key', 'model', 'compact', 'settings', 'retry', 'workspace', 'budget', 'reserve']),
  }),
  z.object({ type: z.literal('scheduleResume'), on: z.boolean() }),
  z.object({ type: z.literal('setUp'), how: z.enum(['key', 'local', 'editor', 'chatgpt', 'cloud']) }),
  z.object({ type: z.literal('pickModel') }),
  z.object({ type: z.literal('manageTrust') }),
  z.object({ type: z.literal('setApprovalMode'), mode: approvalMode }),
  z.object({ type: z.literal('setPlanMode'), on: z.boolean() }),
  z.object({ type: z.literal('openSession'), id: name }),
  z.object({ type: z.literal('togglePin'), eventId: id }),
  /** Creates a branch from a user message, or replaces a summary's text. */
  z.object({ type: z.literal('edit'), eventId: id, text }),
  z.object({ type: z.literal('undoCompaction'), eventId: id }),
  /** Without `file`, opens every file that the turn changed. */
  z.object({ type: z.literal('showChange'), turnEnd: id, file: id.optional() }),
  z.object({ type: z.literal('showSessionChanges') }),
  /** Without `file`, reverts every file that the turn changed. */
  z.object({ type: z.literal('undoChanges'), turnEnd: id, file: id.optional() }),
  z.object({ type: z.literal('openFile'), path: name, line: id.optional() }),
  z.object({ type: z.literal('openLink'), url: z.url({ protocol: /^(https?|mailto)$/ }) }),
  z.object({ type: z.literal('copy'), text }),
  z.object({ type: z.literal('insert'), text }),
  z.object({ type: z.literal('dismissPlan') }),
  z.object({ type: z.literal('dismissNotice'), id }),
  z.object({ type: z.literal('closeReport') }),
]);

export const panelMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  /** The message box changed. `attachments` is omitted when it is unchanged. */
  draftSchema.partial({ attachments: true }).extend({ type: z.literal('draft'), session: name }),
  z.object({ type: z.literal('rows'), from: id, to: id }),
  z.object({ type: z.literal('query'), id, query }),
  /** Event and approval ids are scoped to a session, so `session` identifies the one that was displayed. */
  z.object({ type: z.literal('act'), session: name, action }),
]);

export type PanelMessage = z.infer<typeof panelMessageSchema>;
export type PanelAttachment = z.infer<typeof attachment>;
export type ApprovalMode = z.infer<typeof approvalMode>;
export type Query = z.infer<typeof query>;
export type Action = z.infer<typeof action>;
