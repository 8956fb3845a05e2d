// OpenClaw's envelope around text from the network. Unescaping or reshaping such text could bring
// out a forged marker, so whatever we make of it goes through the host's own wrapper again.

export const ENVELOPE_MARK = "<<<EXTERNAL_UNTRUSTED_CONTENT";

const ENVELOPE =
  /^SECURITY NOTICE:[^<]*<<<EXTERNAL_UNTRUSTED_CONTENT id="(\w+)">>>\nSource: API\n---\n(.*)\n<<<END_EXTERNAL_UNTRUSTED_CONTENT id="\1">>>$/s;

/** The host resolves this name for its plugins. */
const SECURITY_RUNTIME = "openclaw/plugin-sdk/security-runtime";

/** What the envelope holds, if the text is one. */
export function openEnvelope(text: string): string | undefined {
  return ENVELOPE.exec(text)?.[2];
}

export async function wrapUntrusted(text: string): Promise<string> {
  const { wrapExternalContent } = await import(SECURITY_RUNTIME);
  return wrapExternalContent(text, { source: "api" });
}
