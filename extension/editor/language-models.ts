import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { getErrorMessage } from '../base/errors';
import { getEditorModelBilling, parseUsagePart, USAGE_MIME_TYPE } from '../providers/editor-usage';
import { type FailureKind, ProviderError } from '../providers/errors';
import type { Message, ModelInfo, ModelRequest, Provider, Reply, StreamEvent } from '../providers/types';
import { sanitizeCallArguments } from '../providers/wire';
import type { Image, ReplyBlock, Usage } from '../session/content';

const PROVIDER = 'vscode';

/** Extensions throw untyped errors, so they are classified by message. The first match wins. */
const FAILURE_PATTERNS: [RegExp, FailureKind][] = [
  [/token limit|context (length|window)|too (long|large)|too many tokens/i, 'overflow'],
  [/rate.?limit|too many requests|\b429\b/i, 'rate_limit'],
  [/quota|allowance|credits/i, 'spent'],
  [/overloaded|server error|unavailable|\b50[0234]\b/i, 'overloaded'],
  [/network|fetch failed|ECONN|ETIMEDOUT|ENOTFOUND/i, 'unreachable'],
];

/** Two vendors may offer the same id. */
const getQualifiedId = (model: vscode.LanguageModelChat): string => `${model.vendor}/${model.id}`;

function toModelInfo(model: vscode.LanguageModelChat): ModelInfo {
  // The editor fills this in, though its published types leave it out.
  const { capabilities } = model as { capabilities?: { supportsImageToText?: boolean } };
  return {
    ref: `${PROVIDER}/${getQualifiedId(model)}`,
    provider: PROVIDER,
    id: getQualifiedId(model),
    name: model.name,
    window: model.maxInputTokens || undefined,
    ...getEditorModelBilling(model.id, model.family),
    thinking: 'bound',
    efforts: [],
    images: capabilities?.supportsImageToText ?? false,
    webSearch: false,
  };
}

const modelCache = new Map<string, vscode.LanguageModelChat>();

/** Cached, because `selectChatModels` makes every vendor list its models, which is too slow for each step. */
async function findModel(id: string): Promise<vscode.LanguageModelChat> {
  const model =
    modelCache.get(id) ??
    (await vscode.lm.selectChatModels()).find((each) => [getQualifiedId(each), each.id, each.family].includes(id));
  if (!model) {
    throw new ProviderError(
      'model',
      `The editor has no language model "${id}". Sign in to the extension that provides it, or choose another with /model.`,
    );
  }
  modelCache.set(id, model);
  return model;
}

function toContentParts(
  text: string,
  images: Image[] = [],
): (vscode.LanguageModelTextPart | vscode.LanguageModelDataPart)[] {
  return [
    ...(text ? [new vscode.LanguageModelTextPart(text)] : []),
    ...images.map(({ data, mediaType }) => vscode.LanguageModelDataPart.image(Buffer.from(data, 'base64'), mediaType)),
  ];
}

function toInputParts(message: Message): vscode.LanguageModelInputPart[] {
  if (message.role === 'user') return toContentParts(message.text, message.images);
  if (message.role === 'tool')
    return [new vscode.LanguageModelToolResultPart(message.callId, toContentParts(message.text, message.images))];
  return message.blocks.flatMap((block): vscode.LanguageModelInputPart[] => {
    if (block.type === 'call')
      return [
        new vscode.LanguageModelToolCallPart(block.id, block.name, JSON.parse(sanitizeCallArguments(block.input))),
      ];
    return block.type === 'text' ? toContentParts(block.text) : [];
  });
}

function toChatMessages(request: ModelRequest): vscode.LanguageModelChatMessage[] {
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  const joined: vscode.LanguageModelChatMessage[] = [];
  let lastRole: Message['role'] | undefined;
  // The editor's API has no system role.
  for (const message of [{ role: 'user', text: request.system } as const, ...request.messages]) {
    const parts = toInputParts(message);
    if (parts.length === 0) continue;
    // Consecutive messages of one role are merged, so a reply's tool results share a message with no other content.
    if (message.role === lastRole) joined.at(-1)?.content.push(...parts);
    else joined.push(new vscode.LanguageModelChatMessage(message.role === 'assistant' ? Assistant : User, parts));
    lastRole = message.role;
  }
  return joined;
}

function toProviderError(error: unknown, model: ModelInfo, hasPartialReply: boolean): ProviderError {
  const message = `${model.name} failed: ${getErrorMessage(error)}`;
  const createError = (kind: FailureKind, text: string): ProviderError =>
    new ProviderError(kind, text, {}, { cause: error });
  switch (error instanceof vscode.LanguageModelError && error.code) {
    case 'NoPermissions':
      return createError(
        'rejected',
        `The editor has not let Longwick use ${model.name}. Try again and allow it, or run "Accounts: Manage Language Model Access".`,
      );
    case 'NotFound':
      return createError('model', `${model.name} is no longer in the editor. Choose another with /model.`);
    case 'Blocked':
      return createError('spent', `${message}\nWait for its limit to reset, or choose another model with /model.`);
    default: {
      const kind = FAILURE_PATTERNS.find(([words]) => words.test(getErrorMessage(error)))?.[1];
      return createError(kind ?? (hasPartialReply ? 'broken' : 'rejected'), message);
    }
  }
}

function appendPart(part: unknown, blocks: ReplyBlock[], onEvent: (event: StreamEvent) => void): void {
  if (part instanceof vscode.LanguageModelToolCallPart) {
    blocks.push({
      type: 'call',
      id: part.callId || randomUUID(),
      name: part.name,
      input: JSON.stringify(part.input ?? {}),
    });
    onEvent({ type: 'call', name: part.name });
  } else if (part instanceof vscode.LanguageModelTextPart && part.value) {
    const last = blocks.at(-1);
    if (last?.type === 'text') last.text += part.value;
    else blocks.push({ type: 'text', text: part.value });
    onEvent({ type: 'text', text: part.value });
  }
}

async function streamReply(
  request: ModelRequest,
  signal: AbortSignal,
  onEvent: (event: StreamEvent) => void,
): Promise<Reply> {
  const model = await findModel(request.model.id);
  signal.throwIfAborted();
  const cancellation = new vscode.CancellationTokenSource();
  const blocks: ReplyBlock[] = [];
  let usage: Usage | undefined;
  const read = async (): Promise<void> => {
    const tools = request.tools.map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: parameters,
    }));
    const justification = 'Longwick sends your messages, and the files that it reads for them, to this model.';
    const response = await model.sendRequest(toChatMessages(request), { tools, justification }, cancellation.token);
    for await (const part of response.stream) {
      signal.throwIfAborted();
      if (part instanceof vscode.LanguageModelDataPart && part.mimeType === USAGE_MIME_TYPE) {
        usage = parseUsagePart(part.data) ?? usage;
        if (usage) onEvent({ type: 'usage', usage });
      } else appendPart(part, blocks, onEvent);
    }
  };
  const cancel = (): void => cancellation.cancel();
  signal.addEventListener('abort', cancel);
  try {
    // Stop must not depend on the other extension honouring the token.
    await Promise.race([read(), new Promise((resolve) => cancellation.token.onCancellationRequested(resolve))]);
  } catch (error) {
    modelCache.delete(request.model.id);
    if (!signal.aborted) throw toProviderError(error, request.model, blocks.length > 0);
  } finally {
    signal.removeEventListener('abort', cancel);
    cancellation.dispose();
  }
  signal.throwIfAborted();
  if (blocks.length === 0) throw new ProviderError('broken', `${request.model.name} sent an empty reply.`);
  return { blocks, usage, stop: blocks.some((block) => block.type === 'call') ? 'tools' : 'end' };
}

/** The language models that other extensions give the editor, such as Copilot's. */
export const editorModels: Provider = {
  describe: async (id) => toModelInfo(await findModel(id)),
  listModels: async () => (await vscode.lm.selectChatModels()).map(toModelInfo),
  stream: streamReply,
};
