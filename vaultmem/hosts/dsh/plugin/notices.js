// Telling the person something in the chat. A command's result is a row there and no part of the prompt,
// so we run our own command to say it.

const NOTICE = 'notice'

export class Notices {
  #ctx
  /** @type {WeakMap<object, string[]>} */
  #waiting = new WeakMap()
  /** @type {WeakMap<object, Set<string>>} */
  #topicsShown = new WeakMap()

  /** @param {any} ctx */
  constructor(ctx) {
    this.#ctx = ctx
  }

  /** Shows a notice. It never throws. @param {any} agent @param {string} text */
  async show(agent, text) {
    if (!agent) return
    try {
      await null // out of any listener, which must not touch the session
      this.#waiting.set(agent, [...(this.#waiting.get(agent) ?? []), text])
      const shown = await this.#ctx.commands.execute(agent, `/vault ${NOTICE}`, [], new AbortController().signal)
      if (!shown) throw new Error('/vault is not registered')
    } catch (error) {
      console.error(`vaultmem: ${text} (not shown in the chat: ${error})`)
    }
  }

  /** Shows a notice, unless this chat has had one on its topic. @param {any} agent @param {string} topic @param {string} text */
  showOnce(agent, topic, text) {
    const topics = this.#topicsShown.get(agent) ?? new Set()
    if (topics.has(topic)) return
    this.#topicsShown.set(agent, topics.add(topic))
    this.show(agent, text)
  }

  /**
   * Gives the notice that a run of `/vault` is to show, if we started that run.
   * @param {any} agent
   * @param {string} rawInput
   * @returns {string | undefined}
   */
  take(agent, rawInput) {
    return rawInput.trim() === NOTICE ? this.#waiting.get(agent)?.shift() : undefined
  }
}
