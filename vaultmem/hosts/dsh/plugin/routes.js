// The settings page's routes. Only `connection.fetch` is used: routes on `webServer` have no authentication.
import { inPlainWords, within } from './engine.js'
import { contract } from './installed.js'

const WAIT_MS = { GET: 15_000, POST: 600_000 }

/** @param {any} ctx @param {import('./engine.js').Engine} engine @param {import('./guard.js').Guard} guard */
export function serveRoutes(ctx, engine, guard) {
  /** @param {string} route @param {Request} request */
  async function answer(route, request) {
    const { method } = request
    try {
      const query = Object.fromEntries(new URL(request.url).searchParams)
      const asked = engine.call('route', { route, method, query, body: await request.text() })
      const { status, body } = await within(asked, WAIT_MS[method])
      return Response.json(body, { status })
    } catch (error) {
      return Response.json({ ok: false, error: inPlainWords(error) }, { status: 503 })
    }
  }

  /** @param {any} web */
  function register(web) {
    for (const [route, methods] of Object.entries(contract.routes)) {
      const path = `/api/vaultmem/${route}`
      web.connection.fetch.register({ path, methods, requestBody: 'buffered', fetch: request => answer(route, request) })
    }
  }

  // Runs only in profiles that have a web server.
  ctx.inject(['connection'], web => guard.attempt('page', () => register(web)))
}
