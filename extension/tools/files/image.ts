import { UserError } from '../../base/errors';
import type { Image } from '../../session/content';
import type { ToolOutput } from '../types';
import { readBytes } from '../../workspace/text-file';

/** Anthropic's limits, which are the lowest: 5 MB once in base64, and 8,000 pixels a side. */
const MAX_IMAGE_BYTES = 3_750_000;
const MAX_SIDE_PIXELS = 8000;
const SIZE_LIMIT_HINT = 'Make a smaller copy and use that.';

const MEDIA_TYPES: Record<string, Image['mediaType']> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
};

/** Validates the type and size from `bytes`, since a provider rejects the whole request for one invalid image. */
export async function checkImage(
  bytes: Buffer,
  label: string,
): Promise<{ image: Image; width: number; height: number }> {
  if (bytes.length > MAX_IMAGE_BYTES) {
    throw new UserError(
      'file_too_large',
      `${label} is over the limit of ${MAX_IMAGE_BYTES / 1e6} MB. ${SIZE_LIMIT_HINT}`,
    );
  }
  const { type, width, height } = await import('image-size')
    .then(({ imageSize }) => imageSize(bytes))
    .catch(() => ({ type: undefined, width: 0, height: 0 }));
  const mediaType = MEDIA_TYPES[type ?? ''];
  if (!mediaType || !width || !height)
    throw new UserError('invalid_image', `${label} is not a valid PNG, JPEG, GIF or WebP image.`);
  if (Math.max(width, height) > MAX_SIDE_PIXELS) {
    throw new UserError(
      'file_too_large',
      `${label} is ${width}x${height} pixels, over the limit of ${MAX_SIDE_PIXELS} a side. ${SIZE_LIMIT_HINT}`,
    );
  }
  return { image: { mediaType, data: bytes.toString('base64') }, width, height };
}

/** Returns undefined if `path` has no image extension or does not exist. */
export async function readImage(path: string): Promise<ToolOutput | undefined> {
  const bytes =
    /\.(png|jpe?g|gif|webp)$/i.test(path) && readBytes(path, { bytes: MAX_IMAGE_BYTES, hint: SIZE_LIMIT_HINT });
  if (!bytes) return undefined;
  const { image, width, height } = await checkImage(bytes, path);
  return { text: `Image, ${width}x${height}.`, images: [image], outcome: 'image' };
}
