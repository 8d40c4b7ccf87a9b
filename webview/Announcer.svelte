<!-- Announces state changes to screen readers. The transcript is not a live region, because scrolling would announce its rows. -->
<script lang="ts">
  import type { Row } from '../extension/protocol/rows';
  import { MODIFIER } from './composer/keys';
  import { panel } from './state/panel.svelte';

  const MAX_ANNOUNCEMENT_CHARS = 1000;
  /** The rows that can follow a turn's reply: its changed files, its usage and a compaction. */
  const TURN_FOOTER_KINDS = new Set<Row['kind'] | undefined>(['changes', 'line', 'summary']);

  const announcement = $derived.by(() => {
    const { status, rows, count, report } = panel.view;
    if (status?.approval) return `Approval needed: ${status.approval.view.title} ${MODIFIER}Enter allows it.`;
    if (status?.question) return `Question above the message box: ${status.question.text}`;
    if (report) return `${report.title} is open above the box.`;
    if (status?.activity.state === 'retrying') return 'The request failed, and will be tried again.';
    if (panel.busy) return 'Longwick is working.';
    let index = count - 1;
    while (TURN_FOOTER_KINDS.has(rows.get(index)?.kind)) index--;
    const last = rows.get(index);
    return last?.kind === 'reply' || last?.kind === 'ending' ? last.text.slice(0, MAX_ANNOUNCEMENT_CHARS) : '';
  });
</script>

<!-- The text is CSS generated content, so that copy and find do not match it twice. -->
<div class="for-reader" aria-live="polite" aria-atomic="true">
  {#key announcement}<p data-announcement={announcement}></p>{/key}
</div>

<style>
  p::before {
    content: attr(data-announcement);
  }
</style>
