// Asking the engine.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.api.js',
  factory() {
    /**
     * @typedef {(route: string, options?: {query?: Record<string, unknown>, body?: object}) => Promise<any>} Api
     * Never rejects: a failure is an answer with `error`.
     */

    /** Reading waits for this, so that a page reopened at once shows what was saved as it closed. */
    let lastWrite = Promise.resolve()

    /** @param {string} language @returns {Api} */
    function apiFor(language) {
      async function ask(route, query, init) {
        try {
          const response = await fetch(`api/vaultmem/${route}?${new URLSearchParams({ language, ...query })}`, init)
          const answer = await response.json()
          return answer.errors ? { error: Object.values(answer.errors)[0] } : answer
        } catch (error) {
          return { error: error.message }
        }
      }
      return (route, { query, body } = {}) => {
        const asked = lastWrite.then(() => ask(route, query, body && { method: 'POST', body: JSON.stringify(body) }))
        if (body) lastWrite = asked
        return asked
      }
    }

    return { apiFor }
  },
})
