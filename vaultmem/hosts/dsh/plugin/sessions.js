// Telling the engine that a session's log has grown, and letting it read that log.
import { requireShape } from './guard.js'
import { hasGuests } from './guests.js'
import { contract } from './installed.js'
import { eventsOf, storedHeaders } from './log.js'
import { mark, markedFindings } from './marks.js'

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
  const directory = ctx.get('workingDirectory')?.get(session)
  requireShape(directory === undefined || typeof directory === 'string', 'workingDirectory.get()', directory)
  return directory
}

/** @param {any} ctx @param {any} session */
export function describe(ctx, session) {
  return { ...describeHeader(session.header), directory: directoryOf(ctx, session) ?? session.header.cwd }
}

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
  /** @type {import('./marks.js').Finding[]} */
  findings = []
  hasGuests = false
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
 * @param {import('./marks.js').Finding[]} findings
 */
function slim({ type, seq, time, data, surfaceOp }, findings) {
  if (!contract.events.includes(type)) return Object.assign({ type, seq }, ...findings.filter(each => each.seq === seq))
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

  /**
   * Notes what decides whether a step is recorded, and may be missing from the log: the host may move a session
   * without an event that we know, and a subagent's guests wrote to its parent.
   * @param {FollowedSession} followed
   * @param {number} seq
   */
  function noteFindings(followed, seq) {
    const { session } = followed
    function note(finding) {
      followed.findings.push({ seq, ...finding })
      mark(session.id, { seq, ...finding })
    }
    if (!followed.hasGuests && session.header.origin === 'subagent' && hasGuests(session.header)) {
      followed.hasGuests = true
      note({ hasGuests: true })
    }
    const directory = directoryOf(ctx, session)
    if (directory && directory !== followed.directory) {
      followed.directory = directory
      note({ directory })
    }
  }

  guard.listen('session/event', 'recording', (session, event) => {
    if (!sessions.has(session.id)) sessions.set(session.id, new FollowedSession(session))
    const followed = sessions.get(session.id)
    followed.unread.push(event)
    if (event.type === 'turn/start') mark(session.id)
    if (event.type === 'step/start') noteFindings(followed, event.seq)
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
    const page = { events: followed.unread.splice(0).map(event => slim(event, followed.findings)), inherited: 0 }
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
    // What an earlier run found concerns only events that the first page holds.
    const earlier = start === 0 ? await markedFindings(id) : []
    const findings = [...earlier, ...(followed?.findings ?? [])]
    return { events: events.map(event => slim(event, findings)), inherited }
  }
  engine.instructions.listSessions = async () => (await storedHeaders(ctx)).map(describeHeader)
  return () => [...sessions.keys()].forEach(handOver)
}
