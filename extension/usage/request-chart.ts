import { formatPlural } from '../protocol/format';
import type { ReportBlock, RequestPoint } from '../protocol/report';
import type { SessionEvent } from '../session/events';
import { countPromptTokens } from './price';

/** Approximately the number of points that fit in a side bar. */
const MAX_POINT_COUNT = 120;

/** One point per step. A compaction marks the next step; a cache miss marks the step that missed. */
function buildStepPoints(branch: readonly SessionEvent[]): RequestPoint[] {
  const points: RequestPoint[] = [];
  let marks: RequestPoint['marks'] = [];
  let cost = 0;
  for (const event of branch) {
    if (event.type === 'fold' || event.type === 'trim' || event.type === 'summary') marks.push(event.type);
    if (event.type === 'cache_notice' && !event.agent) points.at(-1)?.marks.push('miss');
    if (event.type !== 'usage' || event.agent) continue;
    // The cost of a summary or keep-alive request is added to the next step.
    cost += event.cost ?? 0;
    if (event.purpose !== 'step' || !countPromptTokens(event.usage)) continue;
    points.push({ tokens: countPromptTokens(event.usage), cost, marks });
    [marks, cost] = [[], 0];
  }
  return points;
}

/**
 * Context size and cost per request of `branch`. Past `MAX_POINT_COUNT`, adjacent steps are merged and keep their
 * marks.
 */
export function buildRequestChart(branch: readonly SessionEvent[]): ReportBlock | undefined {
  const steps = buildStepPoints(branch);
  if (!steps.length) return undefined;
  const stepsPerPoint = Math.ceil(steps.length / MAX_POINT_COUNT);
  const points = Array.from({ length: Math.ceil(steps.length / stepsPerPoint) }, (_, index) => {
    const mergedSteps = steps.slice(index * stepsPerPoint, (index + 1) * stepsPerPoint);
    return {
      tokens: Math.max(...mergedSteps.map((step) => step.tokens)),
      cost: mergedSteps.reduce((sum, step) => sum + step.cost, 0),
      marks: mergedSteps.flatMap((step) => step.marks),
    };
  });
  const heading = `Context and cost over ${formatPlural(steps.length, 'request')}`;
  return {
    type: 'chart',
    heading: stepsPerPoint > 1 ? `${heading}, ${stepsPerPoint} to a point` : heading,
    points,
    requestCount: steps.length,
    requestsPerPoint: stepsPerPoint,
  };
}
