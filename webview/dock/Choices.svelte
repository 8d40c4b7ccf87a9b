<!-- A question with one button per option. It never takes the focus, so that typing cannot answer it by accident. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Icon from '../ui/Icon.svelte';

  interface Props {
    label: string;
    icon: string;
    text: string;
    options: string[];
    onchoose: (index: number) => void;
    children: Snippet;
  }

  let { label, icon, text, options, onchoose, children }: Props = $props();
</script>

<section class="card" aria-label={label}>
  <div class="line">
    <Icon name={icon} />
    <h2 class="grow wrap">{text}</h2>
  </div>
  {#each options as option, index (index)}
    <button class={['button wrap', { primary: !index }]} onclick={() => onchoose(index)}>{option}</button>
  {/each}
  {@render children()}
</section>

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    grid-auto-rows: max-content;
    gap: 6px;
    min-height: 0;
    padding: 8px 10px;
    overflow-y: auto;
    border-color: var(--vscode-focusBorder);
  }
  h2 {
    font-weight: 600;
  }
  button {
    justify-content: start;
    height: auto;
    text-align: start;
    white-space: normal;
  }
</style>
