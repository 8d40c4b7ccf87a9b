import { formatCost, formatTokens } from '../protocol/format';
import type { Report, ReportBlock, ReportRow, RequestPoint } from '../protocol/report';

const BAR_CELLS = 20;
const CHART_COLUMNS = 60;
/** Caps column padding, so that one long label or value does not widen every row. */
const MAX_PADDED_CHARS = { label: 44, value: 24 };
const SPARKLINE_LEVELS = '▁▂▃▄▅▆▇█';

function formatBar(fraction: number): string {
  const filled = Math.round(Math.min(1, Math.max(0, fraction || 0)) * BAR_CELLS);
  return `[${'█'.repeat(filled)}${'░'.repeat(BAR_CELLS - filled)}]`;
}

/** Formats `rows` as aligned columns, each followed by the command of its first action. */
function formatRows(rows: ReportRow[]): string[] {
  const formatLabel = (row: ReportRow): string =>
    '  '.repeat(row.depth ?? 0) + (row.id ? `${row.id} ` : '') + row.label;
  const getColumnWidth = (texts: string[], maximum: number): number =>
    texts.reduce((widest, { length }) => Math.min(maximum, Math.max(widest, length)), 0);
  const labelWidth = getColumnWidth(rows.map(formatLabel), MAX_PADDED_CHARS.label);
  const valueWidth = getColumnWidth(
    rows.map((row) => row.value ?? ''),
    MAX_PADDED_CHARS.value,
  );
  return rows.map((row) => {
    const action = row.actions?.[0] && `[${row.actions[0].command}]`;
    const cells = [formatLabel(row).padEnd(labelWidth), (row.value ?? '').padEnd(valueWidth), row.detail, action];
    return `${row.current ? '*' : ' '} ${cells.filter(Boolean).join('  ')}`.replaceAll('\n', ' ').trimEnd();
  });
}

function formatStack(segments: { label: string; tokens: number }[]): string[] {
  const total = segments.reduce((sum, { tokens }) => sum + tokens, 0) || 1;
  return formatRows(
    segments.map(({ label, tokens }) => ({
      label,
      value: formatTokens(tokens),
      detail: `${formatBar(tokens / total)} ${Math.round((100 * tokens) / total)}%`,
    })),
  );
}

function formatChart(points: RequestPoint[]): string[] {
  if (!points.length) return [];
  const pointsPerColumn = Math.ceil(points.length / CHART_COLUMNS);
  const columns = Array.from({ length: Math.ceil(points.length / pointsPerColumn) }, (_, index) =>
    points.slice(index * pointsPerColumn, (index + 1) * pointsPerColumn),
  );
  const buildSparklineRow = (label: string, field: 'tokens' | 'cost', format: (peak: number) => string): ReportRow => {
    const heights = columns.map((column) => column.reduce((maximum, point) => Math.max(maximum, point[field]), 0));
    const peak = Math.max(...heights);
    const glyphs = heights.map(
      (height) => SPARKLINE_LEVELS[Math.round((height / (peak || 1)) * (SPARKLINE_LEVELS.length - 1))],
    );
    return { label, value: glyphs.join(''), detail: `peak ${format(peak)}` };
  };
  const rows = [buildSparklineRow('Context', 'tokens', formatTokens), buildSparklineRow('Cost', 'cost', formatCost)];
  const marks = columns.map((column) => column.flatMap((point) => point.marks)[0]?.[0] ?? ' ').join('');
  if (marks.trim()) rows.push({ label: 'Events', value: marks, detail: 'f fold, t trim, s summary, m cache miss' });
  return formatRows(rows);
}

function formatBlock(block: ReportBlock): string[] {
  switch (block.type) {
    case 'text':
      return [block.text];
    case 'link':
      return [`${block.text}: ${block.url}`];
    case 'rows':
      return [...(block.heading ? [block.heading] : []), ...formatRows(block.rows)];
    case 'bar':
      return [block.label, `  ${formatBar(block.fraction)} ${block.caption}`];
    case 'stack':
      return formatStack(block.segments);
    case 'chart':
      return [block.heading, ...formatChart(block.points)];
    case 'actions':
      return formatRows(block.actions.map(({ label, command }) => ({ label: `${label}:`, value: command })));
  }
}

export function formatReport({ title, blocks }: Report): string {
  return [title, ...blocks.map((block) => formatBlock(block).join('\n'))].filter(Boolean).join('\n\n');
}
