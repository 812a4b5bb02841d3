// Telling the engine that a session's log has grown, and letting it read that log.
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { requireShape } from './guard.js'
import { hasGuests } from './guests.js'
import { binding, contract } from './installed.js'
import { eventsOf, storedHeaders } from './log.js'

// Within a turn recording waits a little, so that it does not compete with the request.
const RECORDED_AT_ONCE = new Set(['turn/end', 'compaction/end'])
const RECORDED_SOON = new Set(['user/message', 'step/end'])
const SOON_MS = 500

/** @param {any} header A session's header. */
export function describeHeader(header) {
  requireShape(typeof header?.id === 'string', 'session.header', header)
  return {
    id: header.id,
    startDirectory: header.cwd,
    isSubagent: header.origin === 'subagent',
    isSideChat: header.origin === 'side',
    parent: header.parentSession,
    hasGuests: hasGuests(header),
  }
}

/** @param {any} ctx @param {any} session @returns {string | undefined} */
function directoryOf(ctx, session) {
  const directory = ctx.get('workingDirectory')?.get(session) ?? session.header.cwd
  requireShape(directory === undefined || typeof directory === 'string', 'workingDirectory.get()', directory)
  return directory
}

/** @param {any} ctx @param {any} session */
export const describe = (ctx, session) => ({ ...describeHeader(session.header), directory: directoryOf(ctx, session) })

/** Measures how much of the model's window is in use, in tokens. @param {any} ctx @param {any} session */
export function pressureOf(ctx, session) {
  const measured = ctx.get('tokenMeter')?.measure(session) ?? { totalTokens: 0 }
  requireShape(Number.isFinite(measured.totalTokens), 'tokenMeter.measure()', measured)
  const context = session.requestContext() // undefined before the first request
  const window = context?.contextWindow ?? 0
  requireShape(Number.isInteger(window) && (!context || context.model), 'session.requestContext()', context)
  return { used: Math.round(measured.totalTokens), window }
}

/** @param {{content: {type: string, text?: string}[]}} message */
export const textOf = message =>
  message.content.flatMap(block => (block.type === 'text' ? [block.text] : [])).join('\n')

class FollowedSession {
  /** @type {any[]} */
  unread = []
  /**
   * Where the session was found to be, by the number of the event from which on. The host may move it without an
   * event that we know, and what is said there must not be recorded by the rules of another directory.
   * @type {Map<number, string>}
   */
  directories = new Map()
  /** @type {string | undefined} */
  directory
  isBusy = false
  hasNews = false
  /** @type {NodeJS.Timeout | undefined} */
  timer

  /** @param {any} session */
  constructor(session) {
    this.session = session
  }
}

/**
 * Leaves out what the engine does not read, such as a reply repeated chunk by chunk.
 * @param {any} event
 * @param {FollowedSession | undefined} followed
 */
function slim({ type, seq, time, data, surfaceOp }, followed) {
  if (!contract.events.includes(type)) return { type, seq, directory: followed?.directories.get(seq) }
  return { type, seq, time, surfaceOp, data: { ...data, stream: undefined, rawOutput: undefined } }
}

/**
 * @param {any} ctx
 * @param {import('./engine.js').Engine} engine
 * @param {import('./guard.js').Guard} guard
 * @returns {() => void} Hands over what the engine has not read. The log is already closed at shutdown.
 */
export function followSessions(ctx, engine, guard) {
  /** @type {Map<string, FollowedSession>} */
  const sessions = new Map()

  /** Makes one request at a time for each session, and one more if events came meanwhile. @param {FollowedSession} followed */
  async function announce(followed) {
    clearTimeout(followed.timer)
    followed.timer = undefined
    followed.hasNews = true
    if (followed.isBusy) return
    followed.isBusy = true
    while (followed.hasNews) {
      followed.hasNews = false
      await new Promise(resolve => setImmediate(resolve)) // out of the listener, which must not touch the session
      try {
        await engine.call('changed', { session: describe(ctx, followed.session) })
      } catch {
        followed.unread = [] // the log has them, and the next request reports the failure
      }
    }
    followed.isBusy = false
  }

  /** @param {FollowedSession} followed @param {number} seq */
  function noteDirectory(followed, seq) {
    const directory = directoryOf(ctx, followed.session)
    if (directory !== followed.directory) followed.directories.set(seq, directory)
    followed.directory = directory
  }

  guard.listen('session/event', 'recording', (session, event) => {
    if (!sessions.has(session.id)) sessions.set(session.id, new FollowedSession(session))
    const followed = sessions.get(session.id)
    followed.unread.push(event)
    if (event.type === 'turn/start') mark(session.id)
    if (event.type === 'step/start') noteDirectory(followed, event.seq)
    if (RECORDED_AT_ONCE.has(event.type)) announce(followed)
    else if (RECORDED_SOON.has(event.type)) followed.timer ??= setTimeout(announce, SOON_MS, followed).unref()
  })
  guard.listen('agent/created', 'recording', ({ agent, source }) => {
    const { header } = agent.session
    if (source === 'resume' || header.isSeeded) engine.tell('changed', { session: describeHeader(header) })
  })
  guard.listen('session/disposed', 'recording', session => {
    handOver(session.id)
    sessions.delete(session.id)
    if (engine.isRunning) engine.tell('closed', { session: describeHeader(session.header) })
  })

  /** @param {string} id */
  function handOver(id) {
    const followed = sessions.get(id)
    if (!followed?.unread.length || !engine.isRunning) return
    const page = { events: followed.unread.splice(0).map(event => slim(event, followed)), inherited: 0 }
    engine.tell('stopping', { session: describeHeader(followed.session.header), page })
  }

  engine.instructions.readLog = async ({ id, start }) => {
    const { events, inherited } = await eventsOf(ctx, id, start)
    const followed = sessions.get(id)
    if (followed) {
      followed.unread = followed.unread.filter(event => event.seq >= start)
      // Events reach listeners before the disk, and a crash would give their numbers to others.
      if (events.length) await ctx.get('sessions')?.flush(followed.session)
    }
    return { events: events.map(event => slim(event, followed)), inherited }
  }
  engine.instructions.listSessions = async () => (await storedHeaders(ctx)).map(describeHeader)
  return () => [...sessions.keys()].forEach(handOver)
}

/** Marks a session as served. Not done in the engine, so that turns served without one are caught up later. @param {string} id */
async function mark(id) {
  try {
    await mkdir(binding.marks, { recursive: true, mode: 0o700 })
    await writeFile(join(binding.marks, encodeURIComponent(id)), '')
  } catch {
    // The session is still caught up when it is resumed.
  }
}
