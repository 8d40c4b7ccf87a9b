// The extension host's chat on a real agent, connected to the webview's reducer, without VS Code.
import { vi } from 'vitest';
import { Chat } from '../../extension/editor/chat/chat';
import type { EditorServices } from '../../extension/editor/chat/types';
import type { Action, Query } from '../../extension/protocol/from-panel';
import type { Row } from '../../extension/protocol/rows';
import type { QueryResults, HostMessage } from '../../extension/protocol/to-panel';
import { EMPTY_VIEW, reduceView } from '../../webview/state/reducer';
import { startAgent } from '../support/agent';

export const waitUntil = <T>(check: () => T | Promise<T>) => vi.waitUntil(check, { timeout: 20_000, interval: 10 });

export async function startChat(options: Parameters<typeof startAgent>[0] = {}) {
  const started = await startAgent(options);
  const window = { active: started.agent, running: [started.agent] };
  const createMock = () => vi.fn(async () => {});
  const editorServices = {
    getActiveAgent: () => window.active,
    listRunningAgents: () => window.running,
    openSession: vi.fn(),
    getGitBranch: () => 'trunk',
    searchMentions: async () => [],
    findMentionRanges: async () => [],
    resolveMentions: vi.fn<EditorServices['resolveMentions']>(async () => []),
    getEditorContext: vi.fn<EditorServices['getEditorContext']>(),
    manageTrust: createMock(),
    setUpProvider: createMock(),
    pickModel: createMock(),
    openSettings: createMock(),
    openFile: createMock(),
    openDocument: createMock(),
    openLink: createMock(),
    showChanges: createMock(),
    showProposal: createMock(),
    copy: createMock(),
    insert: createMock(),
  };
  const chat = new Chat(editorServices);

  async function openPanel() {
    const received: HostMessage[] = [];
    let view = EMPTY_VIEW;
    const connection = chat.connect('side', (sent) => {
      const message: HostMessage = JSON.parse(JSON.stringify(sent));
      received.push(message);
      if (message.type === 'update') view = reduceView(view, message);
    });
    await connection.receive({ type: 'ready' });
    const act = (action: Action) => connection.receive({ type: 'act', session: view.status!.session.id, action });
    const getRows = () => [...view.rows].sort(([a], [b]) => a - b).map(([, row]) => row);
    const getRowsByKind = <Kind extends Row['kind']>(kind: Kind) =>
      getRows().filter((row) => row.kind === kind) as Row<Kind>[];
    return {
      ...connection,
      received,
      act,
      getRows,
      getRowsByKind,
      getView: () => view,
      getStatus: () => view.status!,
      getSteps: () => getRowsByKind('work').flatMap(({ steps }) => steps),
      getComposeMessages: () => received.filter((message) => message.type === 'compose'),
      send: (text: string) => act({ type: 'send', text, attachments: [] }),
      async ask<Q extends Query>(query: Q) {
        await connection.receive({ type: 'query', id: 1, query });
        return received.findLast((message) => message.type === 'answer')!.value as QueryResults[Q['kind']];
      },
      /** Waits until the agent is idle, then flushes pending updates. */
      async settle() {
        await waitUntil(() => window.active.activity.state === 'idle');
        await connection.receive({ type: 'rows', from: 0, to: 0 });
      },
    };
  }
  return { ...started, chat, window, editorServices, openPanel, panel: await openPanel() };
}
