// The Python child, and JSON-RPC with it in both directions.
import { spawn } from 'node:child_process'
import { binding, bindingFolder, packageRoot } from './installed.js'
import { engineCommand } from './python.js'
import { say } from './wording.js'

const FAILURES_BEFORE_PAUSING = 3
const PAUSE_MS = 15_000
const EXIT_WAIT_MS = 3_000

/** How long to wait for an engine that may still be starting. */
export const START_WAIT_MS = 4_900

/** The engine gave no answer. Any other error in the shim comes from a seam of the host's. */
export class EngineError extends Error {}

/** The engine was too slow. Unlike a crash, that needs no notice. */
export class Timeout extends EngineError {}

/** Gives a sentence for the person. An error that is not the engine's goes to DSH's log. @param {any} error */
export function inPlainWords(error) {
  if (error instanceof EngineError) return error.message
  console.error('vaultmem:', error)
  return say('unexpected')
}

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {number} milliseconds
 * @param {() => Error} [failure] By default, the engine was too slow.
 * @returns {Promise<T>}
 */
export function within(promise, milliseconds, failure = () => new Timeout(say('tooSlow', milliseconds))) {
  /** @type {NodeJS.Timeout} */
  let timer
  const expiry = new Promise((_, reject) => {
    timer = setTimeout(() => reject(failure()), milliseconds)
  })
  return Promise.race([promise, expiry]).finally(() => clearTimeout(timer))
}

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<T>}
 */
export function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(new EngineError(say('cancelled')))
    signal?.addEventListener('abort', abort, { once: true })
    promise.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort))
  })
}

export class Engine {
  /** What the engine may ask of the host, by name. @type {Record<string, (params: any) => unknown>} */
  instructions = {}

  /** @type {import('node:child_process').ChildProcessWithoutNullStreams | undefined} */
  #child
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  #waiting = new Map()
  #lastId = 0
  #failures = 0
  #failedAt = 0
  #reason = ''
  #stopped = false
  #isHeld = false

  /** Starts the engine if need be. @param {string} method @param {object} [params] @returns {Promise<any>} */
  call(method, params = {}) {
    return new Promise((resolve, reject) => {
      const child = this.#running()
      this.#waiting.set(++this.#lastId, { resolve, reject })
      send(child, { id: this.#lastId, method, params })
    })
  }

  /**
   * For work whose failure the engine reports by itself, or a later call will.
   * @param {string} method
   * @param {object} [params]
   */
  tell(method, params) {
    this.call(method, params).catch(() => {})
  }

  /** Python takes a moment to start, so it does that while the host does. */
  warmUp() {
    if (!this.#isHeld) this.#running()
  }

  /**
   * Keeps the engine down while its files or its vault are replaced. Turns go on without memory, and are recorded afterwards.
   * @template T
   * @param {() => Promise<T>} work
   * @returns {Promise<T>}
   */
  async holdDuring(work) {
    this.#isHeld = true
    try {
      await this.#endChild()
      return await work()
    } finally {
      this.#isHeld = false
      this.#failures = 0
      if (!this.#stopped) this.#running()
    }
  }

  get isRunning() {
    return this.#child !== undefined
  }

  stop() {
    this.#stopped = true
    return this.#endChild()
  }

  /** The child ends when its input closes, having finished the writes that it has begun. */
  async #endChild() {
    const child = this.#child
    if (!child) return
    const ended = new Promise(resolve => child.once('close', resolve))
    child.stdin.end()
    await within(ended, EXIT_WAIT_MS).catch(() => child.kill('SIGKILL'))
  }

  #running() {
    if (this.#stopped) throw new EngineError('vaultmem has been unloaded.')
    if (this.#isHeld) throw new EngineError(say('updating'))
    if (this.#child) return this.#child
    if (this.#failures >= FAILURES_BEFORE_PAUSING && Date.now() - this.#failedAt < PAUSE_MS) {
      throw new EngineError(this.#reason)
    }
    const { program, args, options } = engineCommand(binding, bindingFolder)
    const child = spawn(program, args, options)
    this.#child = child
    let complaint = ''
    onLines(child.stderr, line => (complaint = line.trim() || complaint))
    onLines(child.stdout, line => this.#receive(child, line))
    child.stdin.on('error', () => {}) // `close` follows
    child.on('error', error => this.#ended(child, `${binding.python} cannot be started: ${error.message}`))
    child.on('close', (code, signal) => this.#ended(child, signal ?? (complaint || `exit status ${code}`)))
    this.tell('start')
    return child
  }

  /** @param {object} child @param {string} cause */
  #ended(child, cause) {
    if (child !== this.#child) return
    this.#child = undefined
    this.#failures += 1
    this.#failedAt = Date.now()
    this.#reason = say('notRunning', cause, packageRoot ? say('installAgain') : say('runSetup'))
    for (const { reject } of this.#waiting.values()) reject(new EngineError(this.#reason))
    this.#waiting.clear()
  }

  /** @param {import('node:child_process').ChildProcessWithoutNullStreams} child @param {string} line */
  async #receive(child, line) {
    let message
    try {
      message = JSON.parse(line)
    } catch {
      return // something that Python printed while starting
    }
    this.#failures = 0
    if (!message?.method) {
      const caller = this.#waiting.get(message?.id)
      this.#waiting.delete(message?.id)
      if (message?.error) caller?.reject(new EngineError(message.error.message))
      else caller?.resolve(message.result)
      return
    }
    const reply = content => message.id !== undefined && send(child, { id: message.id, ...content })
    try {
      // Sending can throw too, since the host's values need not be JSON. Uncaught, that would end the host.
      reply({ result: (await this.instructions[message.method](message.params)) ?? null })
    } catch (error) {
      reply({ error: { code: -32000, message: String(error?.message ?? error) } })
    }
  }
}

/** @param {import('node:child_process').ChildProcessWithoutNullStreams} child @param {object} message */
function send(child, message) {
  if (child.stdin?.writable) child.stdin.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n')
}

/** @param {import('node:stream').Readable | undefined} stream @param {(line: string) => unknown} handle */
export function onLines(stream, handle) {
  let unfinished = ''
  stream?.setEncoding('utf8').on('data', chunk => {
    const lines = (unfinished + chunk).split('\n')
    unfinished = lines.pop() ?? ''
    lines.forEach(handle)
  })
}
