// Test-only: changing what vaultmem alone sees of the running host. The host's own code still gets the real thing.

const OUR_FOLDER = /dsh-vaultmem[\\/]/

/** Ways to take back each change that is in force. */
const undoing = []

export function undoAll() {
  for (const undo of undoing.splice(0).reverse()) undo()
}

/** Replaces each of vaultmem's listeners to a hook with `wrap(listener)`. */
export function wrapListeners(ctx, hook, wrap) {
  const entries = ctx.events._hooks[hook].filter(entry => entry.ctx.fiber.name === 'vaultmem')
  if (!entries.length) throw new Error(`vaultmem does not listen to ${hook}`)
  for (const entry of entries) {
    const original = entry.callback
    entry.callback = wrap(original)
    undoing.push(() => (entry.callback = original))
  }
}

function isReadByVaultmem() {
  const frames = new Error().stack.split('\n').slice(1)
  const reader = frames.find(frame => !/seams\.mjs|[\\/]cordis[\\/]|<anonymous>\)/.test(frame))
  return OUR_FOLDER.test(reader ?? '')
}

/** Has vaultmem read `replace(value)` where the host reads a member's value. */
export function replaceMember(target, name, replace) {
  const own = Object.getOwnPropertyDescriptor(target, name)
  const value = target[name]
  Object.defineProperty(target, name, { configurable: true, get: () => (isReadByVaultmem() ? replace(value) : value) })
  undoing.push(() => (own ? Object.defineProperty(target, name, own) : delete target[name]))
}

export function serviceOf(ctx, name) {
  const service = ctx.get(name)
  return service[Symbol.for('cordis.original')] ?? service
}

/** Calls `change` with each agent that is created from now on, before vaultmem hears of it. */
export function onAgent(ctx, change) {
  undoing.push(ctx.on('agent/created', ({ agent }) => void change(agent), { prepend: true }))
}

/** Has vaultmem see `rewrite(event, header)` for each event of a session, live and in the log. */
export function rewriteEvents(ctx, rewrite) {
  wrapListeners(ctx, 'session/event', listener => (session, event) => listener(session, rewrite(event, session.header)))
  replaceMember(serviceOf(ctx, 'sessionQuery'), 'observeSession', observe => async function (...given) {
    const observed = await observe.apply(this, given)
    return {
      events: observed.events.map(event => rewrite(event, observed.header)),
      inheritedEventCount: observed.inheritedEventCount,
      [Symbol.dispose]: () => observed[Symbol.dispose](),
    }
  })
}
