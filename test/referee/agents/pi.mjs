// npm: @earendil-works/pi-coding-agent
import { mkdirSync, writeFileSync } from 'node:fs';

export default {
  setUp({ home, url }) {
    mkdirSync(`${home}/.pi/agent`, { recursive: true });
    writeFileSync(`${home}/.pi/agent/models.json`, JSON.stringify({ providers: { anthropic: { baseUrl: url } } }));
    return { ANTHROPIC_API_KEY: 'dummy', PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1' };
  },
  args: ({ model, prompt, first }) => [
    '--provider',
    'anthropic',
    '--model',
    model,
    ...(first ? [] : ['-c']),
    '-p',
    prompt,
  ],
  tools: {
    shell: (command) => ({ name: 'bash', input: { command, timeout: null } }),
    read: (path, limit, offset = 1) => ({ name: 'read', input: { path, ...(limit && { offset, limit }) } }),
    edit: (path, oldText, newText) => ({ name: 'edit', input: { path, edits: [{ oldText, newText }] } }),
    write: (path, content) => ({ name: 'write', input: { path, content } }),
  },
  isSummary: (request) => !request.tools?.length && /summarization assistant/.test(JSON.stringify(request.system)),
};
