// Every hook of ours is added through the guard. Whatever throws there, the turn goes ahead as it would
// without us, and the chat is told once what was lost.
import { readFileSync } from 'node:fs'
import { EngineError } from './engine.js'
import { say } from './wording.js'

const FIELDS_NAMED = 12

/** @typedef {'memory' | 'tail' | 'arrival' | 'recording' | 'compaction' | 'tools' | 'hiding' | 'command' | 'page'} Loss */

/** Names what the host gave without quoting it, since it may hold the person's words. @param {unknown} value */
export function shapeOf(value) {
  if (value === null || value === undefined) return String(value)
  if (Array.isArray(value)) return 'list'
  if (typeof value !== 'object') return typeof value
  return `{${Object.keys(value).slice(0, FIELDS_NAMED).join(', ')}}`
}

/** Throws unless a value of the host's has the shape that we know. @param {unknown} isKnown @param {string} name @param {unknown} value */
export function requireShape(isKnown, name, value) {
  if (!isKnown) throw new Error(say('unknownShape', name, shapeOf(value)))
}

/** Gives the host's name and version. They are only shown, and nothing depends on them. @param {any} ctx */
function hostName(ctx) {
  try {
    const manifest = JSON.parse(readFileSync(ctx.get('profileContext').installAnchor, 'utf8'))
    return `DSH ${manifest.version ?? ''}`.trim()
  } catch {
    return 'DSH'
  }
}

export class Guard {
  #ctx
  #notices
  /** Notices of losses that belong to no one chat, and so to all. @type {Map<Loss, string>} */
  #generalLosses = new Map()
  /** What is lost if a hook is never called. @type {Map<string, Set<Loss>>} */
  #lossesByHook = new Map()
  /** @type {WeakMap<object, Set<string>>} */
  #hooksCalled = new WeakMap()

  /** @param {any} ctx @param {import('./notices.js').Notices} notices */
  constructor(ctx, notices) {
    this.#ctx = ctx
    this.#notices = notices
  }

  /**
   * Runs `work` and gives its result, or undefined if it throws.
   * @template T
   * @param {Loss} loss
   * @param {() => T} work
   * @param {any} [agent] Whose chat is told. By default, every chat is.
   * @returns {T | undefined}
   */
  attempt(loss, work, agent) {
    try {
      return work()
    } catch (error) {
      this.report(loss, error, agent)
      return undefined
    }
  }

  /**
   * Adds a listener, which may be asynchronous, to a hook that takes no result.
   * @param {string} hook
   * @param {Loss} loss
   * @param {(...given: any[]) => unknown} listener
   */
  listen(hook, loss, listener) {
    this.#add(hook, loss, async (given, fail) => {
      try {
        await listener(...given)
      } catch (error) {
        fail(error)
      }
    })
  }

  /**
   * Adds to a hook whose result we change. The host's own failures pass through.
   * @param {string} hook
   * @param {Loss} loss
   * @param {(result: any, ...given: any[]) => unknown} change Gives a changed copy of the host's result.
   */
  amend(hook, loss, change) {
    this.#add(hook, loss, async (given, fail) => {
      const result = await continuationIn(given, fail)()
      try {
        return await change(result, ...given)
      } catch (error) {
        fail(error)
        return result
      }
    })
  }

  /**
   * Adds to a hook that must answer at once, and in which we may answer in the host's place.
   * @param {string} hook
   * @param {Loss} loss
   * @param {(...given: any[]) => unknown} answer Gives undefined to leave it to the host.
   */
  intercept(hook, loss, answer) {
    this.#add(hook, loss, (given, fail) => {
      const next = continuationIn(given, fail)
      let ours
      try {
        ours = answer(...given)
      } catch (error) {
        fail(error)
      }
      return ours ?? next()
    })
  }

  /**
   * Tells a chat what was lost and why, or else every chat when its next turn ends.
   * @param {Loss} loss
   * @param {any} error
   * @param {any} [agent]
   * @param {string} [hook]
   */
  report(loss, error, agent, hook) {
    if (error instanceof EngineError) return // the next request reports the engine's own failures
    const detail = [hostName(this.#ctx), hook, error?.message ?? error].filter(Boolean).join(': ')
    const text = say('lost', say(loss), detail)
    if (agent) {
      this.#notices.showOnce(agent, loss, text)
    } else if (!this.#generalLosses.has(loss)) {
      this.#generalLosses.set(loss, text)
    }
  }

  /** Reports each of these hooks that the host has never called for this agent. @param {any} agent @param {string[]} hooks */
  reportUncalled(agent, hooks) {
    for (const hook of hooks) {
      if (this.#hooksCalled.get(agent)?.has(hook)) continue
      for (const loss of this.#lossesByHook.get(hook)) this.report(loss, say('notCalled'), agent, hook)
    }
  }

  /** @param {any} agent */
  reportGeneralLosses(agent) {
    for (const [loss, text] of this.#generalLosses) this.#notices.showOnce(agent, loss, text)
  }

  /** @param {string} hook @param {Loss} loss @param {(given: any[], fail: (error: unknown) => void) => unknown} run */
  #add(hook, loss, run) {
    const listener = (...given) => {
      const agent = this.#agentIn(given)
      if (agent) this.#hooksCalled.set(agent, (this.#hooksCalled.get(agent) ?? new Set()).add(hook))
      return run(given, error => this.report(loss, error, agent, `${hook}(${given.map(shapeOf).join(', ')})`))
    }
    const losses = this.#lossesByHook.get(hook) ?? new Set()
    this.#lossesByHook.set(hook, losses.add(loss))
    this.attempt(loss, () => this.#ctx.on(hook, listener))
  }

  /** Finds the agent that a hook's arguments name: directly, by its session, or by its session's id. @param {any[]} given */
  #agentIn(given) {
    try {
      for (const each of given) {
        const agent = each?.agent?.session ? each.agent : this.#ctx.agents.get(each?.sessionId ?? each?.id)
        if (agent) return agent
      }
    } catch {
      // A loss is then reported to every chat.
    }
    return undefined
  }
}

/** Gives the function that runs the rest of a hook. @param {any[]} given @param {(error: unknown) => void} fail */
function continuationIn(given, fail) {
  const next = given.findLast(each => typeof each === 'function')
  if (next) return next
  fail(say('unknownShape', 'next', 'undefined'))
  return () => undefined
}
