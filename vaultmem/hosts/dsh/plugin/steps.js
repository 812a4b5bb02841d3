// What has happened in each session since its last request, and what that request was given.
import { pressureOf, textOf } from './sessions.js'

const ACTION_CHARACTERS = 4_000
const ACTIONS_KEPT = 12

/** Shortens a tool's call or output. An error is at the start of an output or at its end. @param {string} text */
const ends = text =>
  text.length <= ACTION_CHARACTERS ? text : `${text.slice(0, ACTION_CHARACTERS / 2)}\n${text.slice(-ACTION_CHARACTERS / 2)}`

export class PromptState {
  /** Null before the first request. @type {string | null} */
  section = null
  /** The tools to offer; null while the engine has not said. @type {string[] | null} */
  tools = null
  /** @type {string[]} */
  said = []
  /** @type {string[]} */
  tail = []
  /** Tool calls and results since the last request. @type {{id: string, name?: string, text: string, isError?: boolean}[]} */
  actions = []
  /** Whether the system prompt really holds our section; null while unknown. @type {boolean | null} */
  arrived = null
  /** The section whose arrival the engine has been told of. @type {string | null} */
  reported = null
  appendsSections = false
  occasion = ''
  opensTurn = false
  isInTurn = false
  /** This turn goes on from one that failed, with no new message. */
  isRetry = false
  needsFinishing = false
  compactions = 0
  leftByCompaction = 0
  missed = 0
  warned = false

  /** Gives what was said and done since the last request, once. */
  takeNews() {
    const said = this.said.splice(0).join('\n')
    const actions = this.actions.splice(0).slice(-ACTIONS_KEPT)
    const opens_turn = this.opensTurn || !!said
    this.opensTurn = false
    return { opens_turn, said, actions }
  }
}

/** @type {WeakMap<object, PromptState>} */
const states = new WeakMap()

/** @param {any} session @returns {PromptState} */
export function stateOf(session) {
  if (!states.has(session)) states.set(session, new PromptState())
  return states.get(session)
}

/** @param {any} ctx @param {import('./guard.js').Guard} guard */
export function followSteps(ctx, guard) {
  guard.listen('session/event', 'tail', (session, { type, data }) => {
    const state = stateOf(session)
    if (type === 'turn/start') state.opensTurn = state.isInTurn = true
    if (type === 'turn/end') state.isInTurn = state.isRetry = false
    if (type === 'tool/call') state.actions.push({ id: data.callId, name: data.name, text: ends(data.arguments) })
    if (type === 'tool/result') {
      const { toolCallId: id, isError } = data.message
      state.actions.push({ id, isError, text: ends(textOf(data.message)) })
    }
  })

  guard.listen('session/event', 'compaction', (session, { type, data }) => {
    if (type !== 'compaction/end' || data.error) return
    const state = stateOf(session)
    state.compactions += 1
    state.leftByCompaction = pressureOf(ctx, session).used
  })

  guard.listen('agent/inbox/claimed', 'tail', ({ agent, message }) => {
    const state = stateOf(agent.session)
    const { kind, senderSessionId } = message.source
    const isFromParent = kind === 'agent-message' && senderSessionId === agent.session.header.parentSession
    if (kind === 'user') state.said.push(textOf(message))
    // The first block only names the sender.
    if (isFromParent) state.said.push(textOf({ content: message.content.slice(1) }))
    if (kind === 'retry') state.isRetry = true
  })
}
