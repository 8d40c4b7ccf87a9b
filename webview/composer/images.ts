import type { PanelAttachment } from '../../extension/protocol/from-panel';
import { MAX_IMAGE_EDGE_PX, MAX_IMAGE_FILE_BYTES } from '../../extension/protocol/prompt-limits';

/**
 * PNG keeps a screenshot's text sharp. An image whose base64 PNG is longer than this is probably a photo, and is
 * encoded as JPEG.
 */
const MAX_PNG_CHARS = 1_000_000;
const JPEG_QUALITY = 0.85;

/** Downscales `file` to `MAX_IMAGE_EDGE_PX` and encodes it. Error messages are suitable for display. */
export async function createImageAttachment(file: File): Promise<PanelAttachment> {
  const label = file.name || 'Pasted image';
  if (file.size > MAX_IMAGE_FILE_BYTES)
    throw new Error(
      `${label} exceeds the image size limit of ${MAX_IMAGE_FILE_BYTES / 1e6} MB. Attach a smaller copy.`,
    );
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${label} is not a PNG, JPEG, GIF or WebP image. To attach another file, mention it with @.`);
  });

  const scale = Math.min(1, MAX_IMAGE_EDGE_PX / Math.max(bitmap.width, bitmap.height));
  const canvas = document.createElement('canvas');
  canvas.width = Math.ceil(bitmap.width * scale);
  canvas.height = Math.ceil(bitmap.height * scale);
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();

  const encodeCanvas = (mediaType: 'image/png' | 'image/jpeg'): Extract<PanelAttachment, { type: 'image' }> => {
    const url = canvas.toDataURL(mediaType, JPEG_QUALITY);
    return { type: 'image', label, image: { mediaType, data: url.slice(url.indexOf(',') + 1) } };
  };
  const png = encodeCanvas('image/png');
  if (png.image.data.length <= MAX_PNG_CHARS) return png;
  // JPEG has no alpha channel, and would render transparent pixels black.
  context.globalCompositeOperation = 'destination-over';
  context.fillStyle = 'white';
  context.fillRect(0, 0, canvas.width, canvas.height);
  return encodeCanvas('image/jpeg');
}
