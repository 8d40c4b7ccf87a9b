import catalog from './catalog.json';
import type { ModelInfo } from './types';

/** Partial model metadata from one source: the catalog, the server or the settings. */
export type ModelMetadata = Partial<Omit<ModelInfo, 'ref' | 'provider' | 'id'>>;

export type Vendor = keyof typeof catalog.vendors;

const VENDORS = catalog.vendors as Record<Vendor, Record<string, ModelMetadata>>;

/** Reduces a gateway's or cloud platform's model id to the vendor's, with dashes for dots. */
function normalizeModelId(id: string): string {
  return (
    id
      .toLowerCase()
      // A path, then a region or platform prefix such as `us.anthropic.`.
      .replace(/^.*\//, '')
      .replace(/^[a-z.-]+[.-](?=(?:claude|gpt|gemini)-)/, '')
      // A variant such as `:nitro`, `@20251001` or `[1m]`, then Bedrock's revision, then a snapshot date.
      .replace(/[:@[].*$/, '')
      .replace(/-v\d$/, '')
      .replace(/-(\d{8}|\d{4}-\d\d-\d\d|latest)$/, '')
      .replaceAll('.', '-')
  );
}

const METADATA_BY_NORMALIZED_ID = new Map(
  Object.values(VENDORS).flatMap((models) =>
    Object.entries(models).map(([id, metadata]) => [normalizeModelId(id), metadata]),
  ),
);

export function getCatalogMetadata(id: string): ModelMetadata | undefined {
  const metadata = METADATA_BY_NORMALIZED_ID.get(normalizeModelId(id));
  return metadata && id.endsWith(':free') ? { ...metadata, prices: undefined } : metadata;
}

/** Newest first. */
export function listCatalogIds(vendor: Vendor): string[] {
  const parseVersion = (id: string): number => Number(/\d+([.-]\d)?/.exec(id)?.[0].replace('-', '.'));
  return Object.keys(VENDORS[vendor]).sort((a, b) => parseVersion(b) - parseVersion(a));
}
