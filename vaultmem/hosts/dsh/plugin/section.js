// Our section of the system prompt: putting it into an assembly, and finding it in a request.
import { requireShape } from './guard.js'
import { textOf } from './sessions.js'

const NAME = 'vaultmem'

/** @param {any} section */
const isOurs = section => section.name === NAME

/** @param {any} ctx */
export function registerSection(ctx) {
  // Without `interpolate: false`, a `{{name}}` in a note would fail the turn.
  ctx.systemPrompt.section({ name: NAME, order: 9500, interpolate: false, text: '' })
}

/** @param {any} assembly */
export function requireSections(assembly) {
  requireShape(Array.isArray(assembly?.sections), 'assembly', assembly)
  const ours = assembly.sections.find(isOurs)
  requireShape(!ours || typeof ours.text === 'string', 'section', ours)
}

/** @param {any} assembly */
export const hasSection = assembly => assembly.sections.some(isOurs)

/** @param {any} assembly @param {string} text */
export const withSection = (assembly, text) => ({
  ...assembly,
  sections: assembly.sections.map(each => (isOurs(each) ? { ...each, text } : each)),
})

/** Unlike an empty section, this leaves in force what a resumed session was told before. @param {any} assembly */
export const withoutSection = assembly => ({ ...assembly, sections: assembly.sections.filter(each => !isOurs(each)) })

/** @param {any[]} messages */
const systemMessagesIn = messages => messages.filter(message => message.role === 'system' && message.content.length)

/** Whether the host adds a changed section to a request's messages and keeps the old one. @param {any[]} messages */
export const appendsSections = messages => systemMessagesIn(messages).some(message => message.source?.sections)

/** Whether this text is our section as it stands in a request's messages. @param {any[]} messages @param {string} text */
export function holdsSection(messages, text) {
  for (const message of systemMessagesIn(messages).reverse()) {
    const { sections, reset } = message.source ?? {}
    if (!sections) return textOf(message).includes(text.trim()) // a whole prompt
    const ours = sections.find(isOurs)
    if (ours) return message.content[ours.contentIndex]?.text === text.trim()
    if (reset) return false // it replaces all that came before
  }
  return false
}
