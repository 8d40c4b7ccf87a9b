// `@SERVER:URI` attaches an MCP resource, in the panel and on the command line.
import type { Agent } from '../agent/types';
import { UserError } from '../base/errors';
import { formatMention, parseMentions } from '../base/mention-syntax';
import { truncateToLine } from '../base/text';
import { describeRestriction, findRestriction } from '../permissions/restrictions';
import { formatCount } from '../protocol/format';
import { MAX_ATTACHMENT_CHARS } from '../protocol/prompt-limits';
import type { Attachment } from '../session/content';

const MAX_SUGGESTIONS = 10;
const MAX_DETAIL_CHARS = 200;
/** Completion must not wait long for a slow server. */
const LIST_TIMEOUT_MS = 2000;

interface ResourceMention {
  server: string;
  uri: string;
  range: [start: number, end: number];
}

export async function findResourceMentions(text: string, { services: { mcp } }: Agent): Promise<ResourceMention[]> {
  const mentions = parseMentions(text).filter(([target]) => /:[a-z][\w+.-]*:./i.test(target?.name ?? ''));
  if (!mentions.length) return [];
  await mcp.loadConfiguration();
  return mentions.flatMap(([literal, unpunctuated]) => {
    const word = literal?.name ?? '';
    const server = mcp.getStatus().find(({ name }) => word.startsWith(`${name}:`))?.name;
    if (!literal || !server) return [];
    const uri = word.slice(server.length + 1);
    // A URI has no line range, and a quoted one keeps its closing punctuation.
    const bareUri = unpunctuated ? uri.replace(/(?<![.,;:!?)])[.,;:!?)]+$/, '') : uri;
    const end = literal.start + literal.length - (uri.length - bareUri.length);
    return [{ server, uri: bareUri, range: [literal.start, end] }];
  });
}

/** A mention is the user's approval, so only `deny` rules apply. */
async function attachResource({ server, uri }: ResourceMention, agent: Agent): Promise<Attachment[]> {
  const { listReadPermissions, readResource } = await import('../tools/mcp/resources');
  const label = `${server}:${uri}`;
  for (const permission of await listReadPermissions(agent.workspace, server, uri)) {
    const rule = await findRestriction(agent.workspace, permission);
    if (rule?.effect === 'deny')
      throw new UserError('permission_denied', `${label} was not attached: ${describeRestriction(rule)} denies it.`);
  }
  const connection = agent.services.mcp.getConnection(server);
  const { text, images } = await agent.runWithToolContext((context) => readResource(connection, uri, context));
  if (text.length > MAX_ATTACHMENT_CHARS)
    throw new UserError(
      'attachment_too_large',
      `${label} has ${formatCount(text.length)} characters, and an attachment holds ${formatCount(MAX_ATTACHMENT_CHARS)}. Name it without @, and the model can read it in parts.`,
    );
  return [{ type: 'text', label, text }, ...images.map((image) => ({ type: 'image' as const, label, image }))];
}

/** Starts the servers if `text` mentions one. A mention of no configured server stays plain text. */
export async function resolveResourceMentions(text: string, agent: Agent): Promise<Attachment[]> {
  const mentions = await findResourceMentions(text, agent);
  if (mentions.length) await agent.startMcpServers();
  const attachments: Attachment[] = [];
  for (const mention of new Map(mentions.map((each) => [`${each.server}:${each.uri}`, each])).values())
    attachments.push(...(await attachResource(mention, agent)));
  return attachments.map((attachment) => ({ ...attachment, isMention: true }));
}

/** Completions from the running servers for the text after an `@`. */
export async function searchResourceMentions(
  typed: string,
  { services, workspace }: Agent,
): Promise<{ text: string; label: string; detail: string; icon: string }[]> {
  const servers = services.mcp.listConnections().filter(({ hasResources }) => hasResources);
  const suggestions = servers.map(async (server) => {
    const { searchResources } = await import('../tools/mcp/resources');
    const resources =
      server.cachedResources ??
      (await server.listResources({ signal: AbortSignal.timeout(LIST_TIMEOUT_MS) }).catch(() => []));
    const concrete = resources.filter(({ isTemplate }) => !isTemplate);
    return (await searchResources(workspace, server.name, concrete, typed, MAX_SUGGESTIONS)).map(({ uri, name }) => ({
      text: /[.,;:!?)]$/.test(uri)
        ? `@"${server.name}:${uri.replaceAll('"', '""')}"`
        : formatMention(`${server.name}:${uri}`),
      label: truncateToLine(name, MAX_DETAIL_CHARS),
      detail: truncateToLine(`${server.name}:${uri}`, MAX_DETAIL_CHARS),
      icon: 'plug',
    }));
  });
  return (await Promise.all(suggestions)).flat().slice(0, MAX_SUGGESTIONS);
}
