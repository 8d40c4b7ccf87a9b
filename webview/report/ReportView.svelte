<script lang="ts">
  import type { Report, ReportBlock } from '../../extension/protocol/report';
  import { dispatchAction, dispatchAndFocusInput } from '../state/panel.svelte';
  import CopyButton from '../ui/CopyButton.svelte';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import Scrollable from '../ui/Scrollable.svelte';
  import Chart from './Chart.svelte';
  import Filter from './Filter.svelte';
  import Rows from './Rows.svelte';
  import Stack from './Stack.svelte';

  const WARNING_FRACTION = 0.9;

  let { report }: { report: Report } = $props();

  function closeAll(): void {
    // The first `closeReport` closes only the follow-up.
    if (report.followUp) dispatchAction({ type: 'closeReport' });
    dispatchAndFocusInput({ type: 'closeReport' });
  }
</script>

{#snippet blockList(blocks: ReportBlock[])}
  <div class="blocks">
    {#each blocks as block, index (index)}
      {#if block.type === 'text'}
        <p class={['wrap', block.muted && 'muted small']}>{block.text}</p>
      {:else if block.type === 'link'}
        <button class="link" title={block.url} onclick={() => dispatchAction({ type: 'openLink', url: block.url })}>
          {block.text}
        </button>
      {:else if block.type === 'rows'}
        <Rows heading={block.heading} rows={block.rows} />
      {:else if block.type === 'bar'}
        {const percent = $derived(Math.round(100 * Math.min(1, Math.max(0, block.fraction))))}
        <div>
          <p>{block.label}</p>
          <div class="card meter" role="meter" aria-label={block.label} aria-valuenow={percent}>
            <div class={{ full: block.fraction >= WARNING_FRACTION }} style:width="{percent}%"></div>
          </div>
          <p class="muted small">{block.caption}</p>
        </div>
      {:else if block.type === 'stack'}
        <Stack segments={block.segments} />
      {:else if block.type === 'chart'}
        <Chart {...block} />
      {:else}
        <div class="buttons">
          {#each block.actions as { label, command, icon }, position (position)}
            <button class="button" onclick={() => dispatchAction({ type: 'command', line: command })}>
              {#if icon}<Icon name={icon} />{/if}{label}
            </button>
          {/each}
        </div>
      {/if}
    {/each}
  </div>
{/snippet}

<section class="card" aria-labelledby="report-title">
  <div class="line head">
    <h2 id="report-title" class="grow">{report.title}</h2>
    {#if report.copyText}<CopyButton label="Copy the report" text={async () => report.copyText} />{/if}
    <IconButton icon="close" label="Close the report" onclick={closeAll} />
  </div>
  {#key report.title}
    {#if report.filter}<Filter filter={report.filter} {report} />{/if}
    <Scrollable label="Report">
      {@render blockList(report.blocks)}
    </Scrollable>
  {/key}
  {#if report.followUp}
    <div class="follow-up" role="group" aria-labelledby="follow-up-title">
      <div class="line head">
        <h3 id="follow-up-title" class="grow wrap" aria-live="polite">{report.followUp.title}</h3>
        <IconButton
          icon="close"
          label="Back to the list"
          onclick={() => dispatchAndFocusInput({ type: 'closeReport' })}
        />
      </div>
      <Scrollable label="Details">{@render blockList(report.followUp.blocks)}</Scrollable>
    </div>
  {/if}
</section>

<style>
  section {
    display: flex;
    flex: auto;
    flex-direction: column;
    min-height: 0;
    background: var(--vscode-editorWidget-background);
  }
  .head {
    flex: none;
    padding: 4px 4px 4px 12px;
    border-bottom: 1px solid var(--line);
  }
  .follow-up {
    display: flex;
    flex: none;
    flex-direction: column;
    max-height: 40vh;
    border-top: 1px solid var(--vscode-focusBorder);
  }
  .follow-up .head {
    border-bottom: 0;
  }
  .follow-up .blocks {
    padding-top: 0;
  }
  h2,
  h3 {
    font-weight: 600;
  }
  .blocks {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 12px;
    padding: 10px 12px 12px;
  }
  .meter {
    height: 8px;
    margin-block: 3px;
    overflow: hidden;
  }
  .meter div {
    height: 100%;
    background: var(--vscode-charts-blue);
  }
  .meter .full {
    background: var(--vscode-charts-red);
  }
</style>
