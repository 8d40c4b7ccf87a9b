// Runs tools as the loop does, in a temporary workspace, with approvals and context controlled by the test.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type Permission, PermissionDeniedError } from '../../extension/permissions/types';
import { createSession } from '../../extension/session/store';
import { settingsSchema } from '../../extension/settings/schema';
import { reduceResult } from '../../extension/spill/reduce';
import { builtInTools } from '../../extension/tools';
import { findRipgrep } from '../../extension/workspace/ripgrep';
import { SessionWorkspace } from '../../extension/workspace/session-workspace';
import type { Workspace } from '../../extension/workspace/types';
import { createTempDirectory } from '../support/isolate';

export const KEY = 'sk-test-0123456789abcdefghij';

export const generateNumberedLines = (count, word = 'line') =>
  Array.from({ length: count }, (_, index) => `${word} ${index + 1}\n`).join('');

export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries<string | Buffer>(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

export function createToolHarness({ files = {}, settings = {}, limit = 200_000, save = true } = {}) {
  const directory = writeFiles(createTempDirectory(), files);
  const log = createSession([directory], { save });
  const unsaved = new Map<string, string>();
  const workspace: Workspace = {
    folders: [directory],
    trusted: true,
    getRipgrepPath: findRipgrep,
    documents: {
      getUnsavedText: (path) => unsaved.get(path),
      listUnsavedPaths: () => [...unsaved.keys()],
      replaceUnsaved: async (path, text) => void unsaved.set(path, text),
      watchErrors: async () => async () => harness.newErrors,
    },
  };
  let calls = 0;
  let lastEvictedEventId = -1;
  const { redactor } = log;
  const sessionWorkspace = new SessionWorkspace(workspace, redactor);
  redactor.setKeys({ values: [KEY], envNames: ['ANTHROPIC_API_KEY'] });
  onTestFinished(() => sessionWorkspace.jobs.stopAll());

  const harness = {
    directory,
    log,
    workspace,
    jobs: sessionWorkspace.jobs,
    unsaved,
    settings: settingsSchema.parse(settings),
    newErrors: [] as string[],
    asked: [] as Permission[],
    progress: [] as string[],
    controller: new AbortController(),
    onPermissionRequest: (() => {}) as (permission: Permission) => unknown,
    path: (name) => join(directory, name),
    read: (name) => readFileSync(join(directory, name), 'utf8'),
    refuse() {
      harness.onPermissionRequest = () => Promise.reject(new PermissionDeniedError('The user refused.'));
    },
    /** Everything so far leaves the context. */
    evictContext() {
      lastEvictedEventId = log.events.at(-1).id;
    },
    async call(name, input) {
      const handle = `r${++calls}`;
      const callId = `call${calls}`;
      const blocks = [{ type: 'call' as const, id: callId, name, input: JSON.stringify(input) }];
      log.append({ type: 'reply', model: 'test/model', blocks, stop: 'tools' });
      const output = await builtInTools
        .find((tool) => tool.name === name)
        .run(input, {
          workspace: sessionWorkspace,
          settings: harness.settings,
          log,
          changes: { log, callId },
          callId,
          handle,
          limit,
          signal: harness.controller.signal,
          async requestPermission(permission) {
            harness.asked.push(permission);
            await harness.onPermissionRequest(permission);
          },
          reportProgress: (text) => harness.progress.push(text),
          getFileViews: (path) =>
            log.branch.flatMap((event) =>
              event.type === 'tool_result' &&
              event.id > lastEvictedEventId &&
              !event.reduced &&
              event.file?.path === path
                ? [event.file]
                : [],
            ),
          runSubAgent: () => Promise.reject(new Error('The harness has no sub-agents.')),
          isInContext: (id) => id > lastEvictedEventId,
        });
      const where = { sessionId: log.outputId, handle, settings: harness.settings, limit };
      const reduced = reduceResult({ ...output, text: redactor.redactText(output.text) }, where);
      const { whole, bounded, instructions, ...kept } = output;
      return log.append({ type: 'tool_result', callId, name, handle, ...kept, ...reduced });
    },
    async text(name, input) {
      return (await harness.call(name, input)).text;
    },
  };
  return harness;
}
