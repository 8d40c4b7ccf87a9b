import { existsSync, readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { Redactor } from '../../extension/base/redaction';
import { DraftFile } from '../../extension/editor/chat/draft-file';
import { SessionDraft } from '../../extension/editor/chat/session-draft';
import { createTempDirectory } from '../support/isolate';

test.each(['update', 'add'])('%s redacts a key from a draft that is saved before the first turn', async (method) => {
  const key = 'sk-test-0123456789abcdefghijklmnop';
  const redactor = new Redactor(async () => ({ values: [key], envNames: [] }));
  const folders = [createTempDirectory()];
  const log = { id: '20270107-00000000-00000000' };
  const agent = { log, workspace: { folders }, services: { redactor }, queuedPrompts: [], subscribe: vi.fn() };
  const { path } = new DraftFile(log.id, folders, redactor);

  new SessionDraft(agent, { onChange: vi.fn(), onWarning: vi.fn() })[method]({ text: `Try ${key}`, attachments: [] });

  await vi.waitFor(() => expect(existsSync(path)).toBe(true), 10_000);
  expect(readFileSync(path, 'utf8')).toContain('Try ');
  expect(readFileSync(path, 'utf8')).not.toContain(key);
});
