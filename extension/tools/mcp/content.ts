import type { ContentBlock } from '@modelcontextprotocol/client';
import { getErrorMessage } from '../../base/errors';
import type { Image } from '../../session/content';
import { checkImage } from '../files/image';
import { MAX_IMAGE_COUNT } from './limits';

/** Converts `blocks` to text and images. Each unsupported block is replaced by a note. */
export async function readContent(blocks: ContentBlock[]): Promise<{ text: string; images: Image[] }> {
  const images: Image[] = [];

  async function readBinary(data: string, type = 'unknown type'): Promise<string> {
    const bytes = Buffer.from(data, 'base64');
    if (type.startsWith('text/')) return bytes.toString();
    if (!type.startsWith('image/')) return `[Left out: data of ${type}, which a model cannot read.]`;
    if (images.length === MAX_IMAGE_COUNT) return `[Left out: an image past the first ${MAX_IMAGE_COUNT}.]`;
    return checkImage(bytes, 'This image').then(
      ({ image }) => `[Image ${images.push(image)}]`,
      (error) => `[Left out: ${getErrorMessage(error)}]`,
    );
  }

  async function readBlock(block: ContentBlock): Promise<string> {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
    if (block.type !== 'resource') return readBinary(block.data, block.mimeType);
    const { resource } = block;
    return `${resource.uri}\n${'text' in resource ? resource.text : await readBinary(resource.blob, resource.mimeType)}`;
  }

  const texts: string[] = [];
  for (const block of blocks) texts.push(await readBlock(block));
  return { text: texts.join('\n'), images };
}
