/** About 350k tokens: larger than most context windows, and still fast to send and store. */
export const MAX_PROMPT_CHARS = 1_000_000;
export const MAX_ATTACHMENTS = 20;
/** About 90,000 tokens: far above a hand-written source file, and billed on every request. */
export const MAX_ATTACHMENT_CHARS = 250_000;
/** Providers downscale larger images themselves, so a larger upload has no benefit. */
export const MAX_IMAGE_EDGE_PX = 1568;
/** In base64 characters. This is Anthropic's limit, the lowest of any provider. */
export const MAX_IMAGE_CHARS = 5_000_000;
/** Maximum size of an image file before resizing: over twice that of a camera photo. */
export const MAX_IMAGE_FILE_BYTES = 50_000_000;
