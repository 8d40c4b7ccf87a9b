import { UserError } from '../base/errors';
import { truncateToLine } from '../base/text';
import type { ReportBlock } from '../protocol/report';
import { formatJobList } from '../workspace/processes/job-table';
import type { Job } from '../workspace/processes/jobs';
import { createUsageError, filterCompletions } from './arguments';
import type { Command } from './types';

const MAX_COMMAND_CHARS = 200;

function buildJobBlock(job: Job): ReportBlock {
  const seconds = Math.floor((Date.now() - job.startedAt) / 1000);
  const row = {
    id: `${job.id}:`,
    label: truncateToLine(job.command, MAX_COMMAND_CHARS),
    value: `running for ${Math.floor(seconds / 60)} min ${seconds % 60} s`,
    actions: [{ label: 'Stop', command: `/jobs stop ${job.id}`, icon: 'debug-stop' }],
  };
  return { type: 'rows', rows: [row] };
}

export const jobsCommand: Command = {
  name: 'jobs',
  description: 'List the commands that run in the background, or stop them',
  arguments: '[stop ID|all]',
  palette: 'Background Jobs (/jobs)',
  async complete(typed, { workspace }) {
    const choices = workspace.jobs
      .listRunningJobs()
      .map(({ id, command }) => ({ value: `stop ${id}`, detail: truncateToLine(command, MAX_COMMAND_CHARS) }));
    return filterCompletions(typed, choices);
  },
  async run(argument, { workspace }) {
    const jobs = workspace.jobs.listRunningJobs();
    if (!argument) {
      if (!jobs.length) return { type: 'notice', text: 'No job is running.' };
      const blocks = jobs.flatMap((job): ReportBlock[] => [
        buildJobBlock(job),
        { type: 'text', text: job.getRecentOutput() || 'No output yet.', muted: true },
      ]);
      return { type: 'report', report: { title: 'Background jobs', blocks } };
    }
    const id = /^stop\s+(\S+)$/.exec(argument.toLowerCase())?.[1];
    if (!id) throw createUsageError(jobsCommand, `"${argument}" is not a valid argument.`);
    const selected = jobs.filter((job) => id === 'all' || job.id === id);
    if (!selected.length) throw new UserError('job_not_found', 'No such job is running. /jobs lists them.');
    await Promise.all(selected.map((job) => job.stop('stopped by the user')));
    return { type: 'notice', text: `Stopped ${formatJobList(selected)}.` };
  },
};
