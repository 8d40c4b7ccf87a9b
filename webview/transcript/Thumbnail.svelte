<!-- An image that was sent. It is fetched when its row is shown, so that updates carry no image data. -->
<script lang="ts">
  import { queryHost } from '../state/host';

  let { eventId, attachment, label }: { eventId: number; attachment: number; label: string } = $props();
  const url = $derived(queryHost({ kind: 'image', eventId, attachment }));
</script>

<div>
  {#await url then src}
    {#if src}<img class="card" alt="Thumbnail of {label}" {src} />{/if}
  {/await}
</div>

<style>
  /* The height is fixed, so that the rows below do not move when the image loads. */
  div {
    height: 72px;
    margin-top: 6px;
  }
  img {
    max-width: 100%;
    height: 100%;
    max-height: none;
    object-fit: scale-down;
  }
</style>
