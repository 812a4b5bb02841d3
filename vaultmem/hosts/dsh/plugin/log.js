// Reading DSH's stored sessions. The service is looked up each time, so that we load without it and can say so.
import { requireShape } from './guard.js'

/** @param {any} ctx */
function sessionQuery(ctx) {
  const service = ctx.get('sessionQuery')
  requireShape(service, 'sessionQuery', service)
  return service
}

/**
 * Gives a session's events from `start` on, and how many of all its events are a parent's.
 * @param {any} ctx
 * @param {string} id
 * @returns {Promise<{events: any[], inherited: number}>}
 */
export async function eventsOf(ctx, id, start = 0) {
  const observed = await sessionQuery(ctx).observeSession(id, { projectionMode: 'none' })
  try {
    const isKnown = Array.isArray(observed?.events) && Number.isInteger(observed.inheritedEventCount)
    requireShape(isKnown, 'sessionQuery.observeSession()', observed)
    const events = observed.events.slice(start)
    for (const event of events) requireShape(typeof event.type === 'string' && Number.isInteger(event.seq), 'event', event)
    return { events, inherited: observed.inheritedEventCount }
  } finally {
    observed?.[Symbol.dispose]?.()
  }
}

/** Gives the headers of all stored sessions, oldest first. @param {any} ctx @returns {Promise<any[]>} */
export async function storedHeaders(ctx) {
  // The engine asks as it starts, which may be before the service is there.
  if (!ctx.get('sessionQuery')) await new Promise(resolve => ctx.inject(['sessionQuery'], () => void resolve()))
  const records = await sessionQuery(ctx).listSessions()
  return records.map(record => record.header).sort((one, other) => one.createdAt - other.createdAt)
}
