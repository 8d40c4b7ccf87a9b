<script lang="ts">
  import { dispatchAction } from '../state/panel.svelte';
  import IconButton from './IconButton.svelte';

  const CONFIRM_MS = 1500;

  let { text, label }: { text: () => Promise<string | undefined>; label: string } = $props();
  let copied = $state(false);

  async function copyText(): Promise<void> {
    const sourceText = await text();
    if (sourceText === undefined) return;
    dispatchAction({ type: 'copy', text: sourceText });
    copied = true;
    setTimeout(() => (copied = false), CONFIRM_MS);
  }
</script>

<IconButton icon={copied ? 'check' : 'copy'} label={copied ? 'Copied' : label} onclick={copyText} />
