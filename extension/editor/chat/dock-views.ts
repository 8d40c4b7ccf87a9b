// View models of the job, question and plan cards above the message box.
import type { Agent } from '../../agent/types';
import type { JobView, Status } from '../../protocol/to-panel';
import { toBlockText, toLabelText, toTerminalText } from './screen-text';

export function buildJobViews({ workspace }: Agent): JobView[] {
  return workspace.jobs.listRunningJobs().map((job) => ({
    id: job.id,
    command: toLabelText(job.command),
    startedAt: job.startedAt,
    output: toBlockText(toTerminalText(job.getRecentOutput())),
  }));
}

export function buildQuestionView({ questions: { pending } }: Agent): Status['question'] {
  if (!pending) return null;
  return {
    id: pending.id,
    text: toBlockText(pending.question),
    options: pending.options.map((option) => toBlockText(option)),
    skipLabel: pending.skipLabel,
  };
}

/** Returns the id of the `turn_end` event if the idle session's last turn completed in plan mode. */
export function findProposedPlan(agent: Agent): number | undefined {
  if (agent.activity.state !== 'idle' || !agent.getBranchSnapshot().planMode) return undefined;
  const event = agent.log.branch.findLast(({ type }) => ['turn_end', 'plan_mode', 'user'].includes(type));
  return event?.type === 'turn_end' && event.ending === 'end_turn' ? event.id : undefined;
}
