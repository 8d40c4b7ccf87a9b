<!-- Plain text, such as an error message, in which only `code spans` are formatted. -->
<script lang="ts">
  let { text }: { text: string } = $props();
</script>

{#each text.split(/`([^`\n]+)`/) as part, index (index)}{#if index % 2}<code>{part}</code>{:else}{part}{/if}{/each}
