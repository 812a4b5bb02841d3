// Telling the engine that a session's log has grown, and letting it read that log.
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { binding, contract } from './installed.js'

// Within a turn recording waits a little, so that it does not compete with the request.
const RECORDED_AT_ONCE = new Set(['turn/end', 'compaction/end'])
const RECORDED_SOON = new Set(['user/message', 'step/end'])
const SOON_MS = 500

/** @param {any} header A session's header. */
export const describeHeader = header => ({
  id: header.id,
  startDirectory: header.cwd,
  isSubagent: header.origin === 'subagent',
})

/** @param {any} ctx @param {any} session */
export const describe = (ctx, session) => ({
  ...describeHeader(session.header),
  directory: ctx.get('workingDirectory')?.get(session) ?? session.header.cwd,
})

/** How much of the model's window is in use, in tokens. @param {any} ctx @param {any} session */
export const pressureOf = (ctx, session) => ({
  used: Math.round(ctx.get('tokenMeter')?.measure(session).totalTokens ?? 0),
  window: session.requestContext()?.contextWindow ?? 0,
})

/** @param {{content: {type: string, text?: string}[]}} message */
export const textOf = message =>
  message.content.flatMap(block => (block.type === 'text' ? [block.text] : [])).join('\n')

/** Without what the engine does not read, such as a reply repeated chunk by chunk. @param {any} event */
function slim({ type, seq, time, data, surfaceOp }) {
  if (!contract.events.includes(type)) return { type, seq }
  return { type, seq, time, surfaceOp, data: { ...data, stream: undefined, rawOutput: undefined } }
}

/**
 * @param {any} ctx
 * @param {import('./engine.js').Engine} engine
 * @returns {() => void} Hands over what the engine has not read. The log is already closed at shutdown.
 */
export function followSessions(ctx, engine) {
  /** @type {Map<string, {session: any, unread: any[], busy: boolean, again: boolean, timer?: NodeJS.Timeout}>} */
  const followed = new Map()

  /** One request at a time for each session, and one more if events came meanwhile. @param {any} state */
  async function announce(state) {
    state.timer = void clearTimeout(state.timer)
    state.again = true
    if (state.busy) return
    state.busy = true
    while (state.again) {
      state.again = false
      await new Promise(resolve => setImmediate(resolve)) // out of the listener, which must not touch the session
      try {
        await engine.call('changed', { session: describe(ctx, state.session) })
      } catch {
        state.unread = [] // the log has them, and the next request reports the failure
      }
    }
    state.busy = false
  }

  ctx.on('session/event', (session, event) => {
    if (!followed.has(session.id)) followed.set(session.id, { session, unread: [], busy: false, again: false })
    const state = followed.get(session.id)
    state.unread.push(event)
    if (event.type === 'turn/start') mark(session.id)
    if (RECORDED_AT_ONCE.has(event.type)) announce(state)
    else if (RECORDED_SOON.has(event.type)) state.timer ??= setTimeout(announce, SOON_MS, state).unref()
  })
  ctx.on('agent/created', ({ agent, source }) => {
    const { header } = agent.session
    if (source === 'resume' || header.isSeeded) engine.tell('changed', { session: describeHeader(header) })
  })
  ctx.on('session/disposed', session => {
    handOver(session.id)
    followed.delete(session.id)
    if (engine.isRunning) engine.tell('closed', { session: describeHeader(session.header) })
  })

  /** @param {string} id */
  function handOver(id) {
    const state = followed.get(id)
    if (!state?.unread.length || !engine.isRunning) return
    const page = { events: state.unread.splice(0).map(slim), inherited: 0 }
    engine.tell('stopping', { session: describeHeader(state.session.header), page })
  }

  engine.instructions.readLog = async ({ id, start }) => {
    const observed = await ctx.sessionQuery.observeSession(id, { projectionMode: 'none' })
    let page
    try {
      page = { events: observed.events.slice(start).map(slim), inherited: observed.inheritedEventCount }
    } finally {
      observed[Symbol.dispose]()
    }
    const state = followed.get(id)
    if (state) {
      state.unread = state.unread.filter(event => event.seq >= start)
      // Events reach listeners before the disk, and a crash would give their numbers to others.
      if (page.events.length) await ctx.get('sessions')?.flush(state.session)
    }
    return page
  }
  engine.instructions.listSessions = async () => {
    const headers = (await ctx.sessionQuery.listSessions()).map(record => record.header)
    return headers.sort((one, other) => one.createdAt - other.createdAt).map(describeHeader)
  }
  return () => [...followed.keys()].forEach(handOver)
}

/** Done here, not in the engine, so that turns served without an engine are caught up later. @param {string} id */
async function mark(id) {
  try {
    await mkdir(binding.marks, { recursive: true, mode: 0o700 })
    await writeFile(join(binding.marks, encodeURIComponent(id)), '')
  } catch {
    // The session is still caught up when it is resumed.
  }
}
