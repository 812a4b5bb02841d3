// Test-only: breaking one seam between vaultmem and the host, in one of three ways.
import { onAgent, replaceMember, rewriteEvents, serviceOf, wrapListeners } from './seams.mjs'

const STRANGE = { novel: 1 }
const UNREADABLE = new Proxy({}, { get: (_target, name) => (name === 'then' || typeof name === 'symbol' ? undefined : fail()) })
const WATERFALLS = ['system-prompt/assemble', 'agent/pre-step']

function fail() {
  throw new Error('this seam is broken')
}

const brokenMethod = { 'missing': undefined, 'throwing': fail, 'of another shape': () => STRANGE }

/** Gives a listener `bad` for all its arguments but the way on. */
const withArguments = bad => listener => (...given) => listener(...given.map(each => (typeof each === 'function' ? each : bad)))

/** Gives a listener `bad` as the host's result, and hands the host its own if that comes back unchanged. */
const withResult = bad => listener => async (...given) => {
  const real = await given.at(-1)()
  const returned = await listener(...given.slice(0, -1), async () => bad)
  return returned === bad ? real : returned
}

const skipped = () => (...given) => (typeof given.at(-1) === 'function' ? given.at(-1)() : undefined)

function breakHook(ctx, hook, how) {
  if (how === 'missing') return wrapListeners(ctx, hook, skipped)
  const bad = how === 'throwing' ? UNREADABLE : STRANGE
  wrapListeners(ctx, hook, WATERFALLS.includes(hook) ? withResult(bad) : withArguments(bad))
}

/** `seam` is a hook such as `llm/stream`, a method such as `tokenMeter.measure`, or an event such as `log:turn/end`. */
export function breakSeam(ctx, seam, how) {
  const [owner, method] = seam.split('.')
  if (seam.startsWith('log:')) {
    rewriteEvents(ctx, event => (`log:${event.type}` === seam ? { ...event, data: STRANGE } : event))
  } else if (!method) {
    breakHook(ctx, seam, how)
  } else if (owner === 'session') {
    onAgent(ctx, agent => replaceMember(agent.session, method, () => brokenMethod[how]))
  } else {
    replaceMember(serviceOf(ctx, owner), method, () => brokenMethod[how])
  }
}
