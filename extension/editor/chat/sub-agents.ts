import type { Agent } from '../../agent/types';
import type { Query } from '../../protocol/from-panel';
import { MAX_ROWS_PER_UPDATE, type Row, type Step, type StepDetail } from '../../protocol/rows';
import { buildRow } from './rows';
import { waitForLineCounts } from './step-line-counts';
import { describeStep, type RowRenderContext } from './steps';
import { Transcript } from './transcript';

/** The transcripts of a session's sub-agents, and the live state of their cards in `parent`. */
export class SubAgentTranscripts {
  private readonly transcripts = new Map<string, Transcript>();

  constructor(
    private readonly agent: Agent,
    private readonly parent: Transcript,
    private readonly getRenderContext: () => RowRenderContext,
  ) {
    agent.log.subscribe((event) => {
      if (event.type === 'delegation') this.getTranscript(event.agent);
    });
    agent.subscribe((event) => {
      if (event.type === 'changed') for (const name of this.transcripts.keys()) this.updateNeedsUser(name);
      else if (event.type === 'progress' && event.agent) this.transcripts.get(event.agent)?.applyLiveEvent(event);
    });
  }

  /** Reads the log of sub-agent `name` on first use. */
  getTranscript(name: string): Transcript {
    const transcript =
      this.transcripts.get(name) ??
      new Transcript(this.agent.getSubAgentLog(name), () => this.updateCurrentStep(name), this.agent.log);
    this.transcripts.set(name, transcript);
    return transcript;
  }

  async buildPage(name: string, { from, to }: Extract<Query, { kind: 'detail' }>): Promise<StepDetail['agent']> {
    const transcript = this.getTranscript(name);
    const { length } = transcript.entries;
    const earlier = Math.min(length, from ?? Math.max(0, length - MAX_ROWS_PER_UPDATE));
    const entries = transcript.entries.slice(earlier, to);
    const buildRows = (): Row[] => entries.map((entry) => buildRow(entry, transcript, this.getRenderContext()));
    // A finished sub-agent's page is requested only once, so it waits for the counts that the first build schedules.
    buildRows();
    await waitForLineCounts();
    return { name, rows: buildRows(), earlier, later: length - earlier - entries.length };
  }

  private updateCurrentStep(name: string): void {
    const transcript = this.getTranscript(name);
    const last = transcript.entries.at(-1);
    const steps = last?.kind === 'work' ? last.steps : [];
    const current = steps.find((step) => step.kind === 'call' && !step.result) ?? steps.at(-1);
    if (!current) return;
    const { verb, subject } = describeStep(current, transcript, this.getRenderContext());
    this.updateCard(name, 'currentStep', `${verb} ${subject}`);
  }

  private updateNeedsUser(name: string): void {
    const needsUser = this.agent.approvals.pending.some(({ agent }) => agent === name);
    this.updateCard(name, 'needsUser', needsUser || undefined);
  }

  private updateCard<Key extends keyof NonNullable<Step['agent']>>(
    name: string,
    key: Key,
    value: NonNullable<Step['agent']>[Key],
  ): void {
    const { calls } = this.parent;
    const step = calls.findBySubAgent(name);
    const card: Step['agent'] = step?.agent;
    if (card && card[key] !== value) calls.change(step, () => (card[key] = value));
  }
}
