// Knowing the sessions in which someone other than the owner has written. The shim must know this by itself:
// it holds the last section, and would go on sending it if the engine were slow or down.
import { START_WAIT_MS, within } from './engine.js'
import { eventsOf } from './log.js'
import { say } from './wording.js'

/** @type {Set<string>} */
const withGuests = new Set()
/** The sessions whose past is known to us. @type {WeakSet<object>} */
const checked = new WeakSet()

/** A shared link marks a message with who sent it. A group chat has a kind of its own. @param {any} message */
function isFromGuest({ source }) {
  const isOwner = !source.principal || source.principal.kind === 'owner'
  return source.kind === 'im' || !isOwner
}

/** @param {any} event @returns {any[]} */
function messagesIn({ type, data }) {
  if (type === 'agent/inbox/spliced') return data.inserted ?? []
  return type === 'user/message' ? [data] : []
}

/** A subagent answers to its parent, and so to its parent's guests. @param {any} header A session's header. */
export function hasGuests(header) {
  if (header.origin === 'subagent' && withGuests.has(header.parentSession)) withGuests.add(header.id)
  return withGuests.has(header.id)
}

/** Looks for guests in what a resumed or forked session already holds. It throws if that cannot be read. @param {any} ctx @param {any} session */
export async function checkPast(ctx, session) {
  if (checked.has(session)) return
  const { events } = await within(eventsOf(ctx, session.id), START_WAIT_MS, () => new Error(say('logTooSlow')))
  if (events.flatMap(messagesIn).some(isFromGuest)) withGuests.add(session.id)
  checked.add(session)
}

/** @param {import('./guard.js').Guard} guard */
export function watchForGuests(guard) {
  guard.listen('agent/created', 'recording', ({ agent, source }) => {
    if (source === 'startup' && !agent.session.header.isSeeded) checked.add(agent.session)
  })
  guard.listen('session/event', 'recording', (session, event) => {
    if (messagesIn(event).some(isFromGuest)) withGuests.add(session.id)
  })
  guard.listen('agent/inbox/claimed', 'tail', ({ agent, message }) => {
    if (isFromGuest(message)) withGuests.add(agent.session.id)
  })
}
