import type { Agent } from '../../agent/types';
import { logError } from '../../base/logger';
import { runCommand } from '../../commands';
import type { Report } from '../../protocol/report';

/** Command lines that only read state, so that running them again is safe. */
const READ_ONLY_LINE =
  /^\/(?:cost|context|status|usage|jobs|approvals|pin|resume(?: all| --(?:folder|all)(?: .*)?)?|tree(?: before \d+)?|config(?: get(?: \S+)?)?)$/i;
const REFRESH_INTERVAL_MS = 500;

interface ReportOwner {
  readonly agent: Agent;
  report: { line: string; content: Report } | undefined;
}

/** Rebuilds the open report from `line`. The result is dropped if the report was closed or replaced meanwhile. */
export async function rebuildReport(owner: ReportOwner, line: string, followUp?: Report): Promise<void> {
  if (!owner.report) return;
  const pending = (owner.report = { line, content: owner.report.content });
  const result = await runCommand(line, owner.agent);
  if (owner.report !== pending) return;
  owner.report = result.type === 'report' ? { line, content: { ...result.report, followUp } } : undefined;
}

/** Closes the open report's follow-up if it has one, and otherwise the report. */
export function closeReport(owner: ReportOwner): void {
  const { report } = owner;
  owner.report = report?.content.followUp && { ...report, content: { ...report.content, followUp: undefined } };
}

/** Returns a function that schedules a rebuild of the open report. `onChange` is called if its content differs. */
export function createReportRefresher(owner: ReportOwner, onChange: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const refreshReport = async (): Promise<void> => {
    const { report } = owner;
    if (!report || !READ_ONLY_LINE.test(report.line.trim())) return;
    const result = await runCommand(report.line, owner.agent);
    const content = result.type === 'report' ? { ...result.report, followUp: report.content.followUp } : undefined;
    if (owner.report !== report || JSON.stringify(content) === JSON.stringify(report.content)) return;
    // Updated in place, so that a concurrent `rebuildReport` still recognises the entry.
    if (content) report.content = content;
    else owner.report = undefined;
    onChange();
  };
  return () => {
    if (!owner.report) return;
    timer ??= setTimeout(() => {
      timer = undefined;
      refreshReport().catch((error: unknown) => logError('Report refresh failed', error));
    }, REFRESH_INTERVAL_MS).unref();
  };
}
