<script lang="ts">
  import IconButton from './IconButton.svelte';

  let { revealed, ontoggle }: { revealed: boolean; ontoggle: () => void } = $props();
</script>

<IconButton
  icon={revealed ? 'eye-closed' : 'eye'}
  label={revealed ? 'Mask secrets' : 'Reveal hidden text'}
  onclick={ontoggle}
/>
