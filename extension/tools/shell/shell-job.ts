import * as z from 'zod';
import { defineTool } from '../types';
import { waitForJob, buildJobResult } from './job-result';

export const shellJob = defineTool({
  name: 'shell_job',
  peerNames: {
    claudeCode: ['BashOutput', 'KillShell', 'Bash', 'PowerShell'],
    copilot: ['execute', 'getTerminalOutput', 'runInTerminal', 'runCommands', 'terminal', 'shell'],
  },
  description: "Get a job's new output, waiting up to wait seconds for its end, or stop it. Do not poll.",
  input: z.object({ handle: z.string(), wait: z.number().optional(), stop: z.boolean().optional() }),
  concurrent: false,
  labels: { icon: 'terminal', pending: 'Check on', done: 'Checked on' },
  describe: ({ handle }) => ({ subject: handle, subjectType: 'handle' }),
  async run({ handle, wait = 0, stop }, context) {
    const job = context.workspace.jobs.getJob(context.log.id, handle);
    if (stop) await job.stop();
    else await waitForJob(job, Math.max(0, wait), () => job.finished, context);
    await job.sandbox?.checkNewPaths({ quarantine: false });
    return buildJobResult(job, context);
  },
});
