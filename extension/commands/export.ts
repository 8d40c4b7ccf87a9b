import type { Agent } from '../agent/types';
import { formatTokens } from '../protocol/format';
import { maskSecrets } from '../protocol/secrets';
import type { ReplyBlock } from '../session/content';
import type { SessionEvent } from '../session/events';
import { redactEvent } from '../session/redact-event';
import { getSessionTitle } from '../session/store';
import { expectNoArgument } from './arguments';
import type { Command } from './types';

type ProseFormatter = (text: string) => string;

/** The fence is longer than any run of backticks inside, so nothing in the text can end it. */
function formatCodeBlock(text: string, language = 'text'): string {
  const shown = maskSecrets(text);
  const maxBacktickRun = (shown.match(/`+/g) ?? []).reduce((maximum, run) => Math.max(maximum, run.length), 2);
  const fence = '`'.repeat(maxBacktickRun + 1);
  return `${fence}${language}\n${shown}\n${fence}`;
}

function formatInline(text: string): string {
  return maskSecrets(text)
    .replace(/\s+/g, ' ')
    .replace(/[\\`*[\]<>&]/g, '\\$&');
}

function formatBlock(block: ReplyBlock, prose: ProseFormatter): string[] {
  if (block.type === 'text') return [prose(block.text)];
  if (block.type === 'call') return [`**Call to ${formatInline(block.name)}**`, formatCodeBlock(block.input, 'json')];
  return block.type === 'server' ? [`*${formatInline(block.label)}*`] : [];
}

function formatEvent(event: SessionEvent, agent: Agent, prose: ProseFormatter): string[] {
  switch (event.type) {
    case 'user': {
      const attached = (event.attachments ?? []).map(({ label }) => `*Attached: ${formatInline(label)}*`);
      return ['## You', prose(event.typed ?? event.text), ...attached, '## Longwick'];
    }
    case 'reply':
      return event.blocks.flatMap((block) => formatBlock(block, prose));
    case 'tool_result': {
      const outcome = event.outcome ? `: ${formatInline(event.outcome)}` : '';
      return [`**Result of ${formatInline(event.name)} (${event.handle})${outcome}**`, formatCodeBlock(event.text)];
    }
    case 'trim':
    case 'fold':
    case 'summary': {
      const sizes = `${formatTokens(event.tokensBefore)} to ${formatTokens(event.tokensAfter)} tokens`;
      const line = `*Context ${event.type}: ${sizes}${agent.getCompactionState(event.id) === 'undone' ? ', undone' : ''}*`;
      return event.type === 'summary'
        ? [line, formatCodeBlock(agent.services.redactor.redactText(agent.getSummaryText(event)), 'markdown')]
        : [line];
    }
    case 'model':
      return [`*Model: ${formatInline(event.model)}*`];
    case 'pin':
      return [`*Pinned: ${formatInline(event.text)}*`];
    case 'turn_end':
      return event.ending === 'end_turn'
        ? []
        : [`*The turn ended early: ${formatInline(event.message ?? event.ending)}*`];
    default:
      return [];
  }
}

export const exportCommand: Command = {
  name: 'export',
  description: 'Write this conversation as Markdown, with secrets masked',
  palette: 'Export Session as Markdown (/export)',
  async run(argument, agent) {
    expectNoArgument(exportCommand, argument);
    const { lexer } = await import('marked');
    // An unclosed code block in a message would invert every later fence.
    const prose: ProseFormatter = (text) => {
      const shown = maskSecrets(text);
      return lexer(`${shown}\n\n# end`).at(-1)?.type === 'heading' ? shown : formatCodeBlock(text, 'markdown');
    };
    // Events may contain a key that was configured after they were logged.
    const { redactor } = agent.services;
    const parts = agent.log.branch.flatMap((event) => formatEvent(redactEvent(event, redactor), agent, prose));
    const text = [`# ${formatInline(redactor.redactText(getSessionTitle(agent.log)))}`, ...parts].join('\n\n');
    return { type: 'document', language: 'markdown', text: `${text}\n` };
  },
};
