<script lang="ts">
  import type { ReportRow } from '../../extension/protocol/report';
  import { dispatchAction } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import MessageText from '../ui/MessageText.svelte';
  import ValueEditor from './ValueEditor.svelte';

  const MAX_INDENT_DEPTH = 8;

  let { heading, rows }: { heading?: string; rows: ReportRow[] } = $props();
  const maxActionCount = $derived(Math.max(0, ...rows.map(({ actions }) => actions?.length ?? 0)));
</script>

<div>
  {#if heading}<h3>{heading}</h3>{/if}
  <ul class="plain">
    {#each rows as row, position (position)}
      <li
        class={{ current: row.current }}
        aria-current={row.current || undefined}
        style:padding-left="{4 + 12 * Math.min(row.depth ?? 0, MAX_INDENT_DEPTH)}px"
        style:--missing-actions={row.value ? maxActionCount - (row.actions?.length ?? 0) : 0}
        {@attach (item) => void (row.current && item.scrollIntoView({ block: 'nearest' }))}
      >
        {#if row.icon}<Icon name={row.icon} />{/if}
        <div class="grow text">
          <div class="main">
            <span class="wrap label">{row.label}</span>
            {#if row.editor}<ValueEditor label={row.label} editor={row.editor} />{:else if row.value}<span
                class="wrap value"
              >
                {row.value}
              </span>{/if}
          </div>
          <!-- Only a setting's description is Markdown. Other details quote commands and prompts exactly. -->
          {#if row.detail}<p class="muted small wrap">
              {#if row.editor}<MessageText text={row.detail} />{:else}{row.detail}{/if}
            </p>{/if}
        </div>
        {#each row.actions ?? [] as { label, command, icon, primary }, index (index)}
          {const onclick = $derived(() => dispatchAction({ type: 'command', line: command }))}
          {#if icon}
            <IconButton {icon} {label} {onclick} data-primary={primary} />
          {:else}
            <button class="quiet link small" {onclick} data-primary={primary}>{label}</button>
          {/if}
        {/each}
      </li>
    {/each}
  </ul>
</div>

<style>
  h3 {
    font-weight: 600;
  }
  ul {
    margin-inline: -4px;
  }
  li {
    position: relative;
    display: flex;
    align-items: start;
    /* Aligns the values, regardless of the number of buttons after them. */
    padding-right: calc(4px + 24px * var(--missing-actions));
    border-radius: 4px;
  }
  li:hover,
  .current {
    background: var(--tint);
  }
  p {
    margin-bottom: 2px;
    line-height: 1.35;
  }
  .current .label {
    font-weight: 600;
  }
  li > :global(.codicon) {
    margin: 5px 6px 0 0;
  }
  .text {
    padding-block: 2px;
  }
  ul:has(:global(button)) .text {
    margin-right: 6px;
  }
  .main {
    display: flex;
    flex-wrap: wrap;
    column-gap: 12px;
  }
  .label {
    flex: 1 1 40%;
  }
  .value {
    font-variant-numeric: tabular-nums;
  }
  button {
    flex: none;
  }
  /* The primary button's hit area covers its row, below the row's other buttons. */
  li > :global([data-primary])::before {
    content: '';
    position: absolute;
    inset: 0;
  }
  li > :global(button:not([data-primary])) {
    z-index: 1;
  }
</style>
