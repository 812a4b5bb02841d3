// Asking the engine. It has its own wording, for when the engine cannot be reached.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.api.js',
  factory() {
    /**
     * @typedef {(route: string, options?: {query?: Record<string, unknown>, body?: object}) => Promise<any>} Api
     * Never rejects: a failure is an answer with `error`.
     */

    const LOGIN_STATUSES = [401, 403]
    const WORDING = {
      en: {
        unreachable: 'DSH cannot be reached. Check that it is still running, then try again.',
        loggedOut: 'Your login to DSH has expired. Open DSH again from the address that it shows when it starts.',
        unreadable: 'DSH gave an answer that this page cannot read. Try again, and restart DSH if this goes on.',
      },
      zh: {
        unreachable: '连不上 DSH。请确认它还在运行，然后再试一次。',
        loggedOut: 'DSH 的登录已过期。请用它启动时显示的地址重新打开。',
        unreadable: '这个页面读不懂 DSH 的回应。请再试一次；如果一直这样，请重启 DSH。',
      },
    }

    /** Reading waits for this, so that a page reopened at once shows what was saved as it closed. */
    let lastWrite = Promise.resolve()

    /** @param {string} language @returns {Api} */
    function apiFor(language) {
      const words = WORDING[language]
      async function ask(route, query, init) {
        const address = `api/vaultmem/${route}?${new URLSearchParams({ language, ...query })}`
        const response = await fetch(address, init).catch(() => null)
        if (!response) return { error: words.unreachable }
        if (LOGIN_STATUSES.includes(response.status)) return { error: words.loggedOut }
        const answer = await response.json().catch(() => null)
        if (!answer) return { error: words.unreadable }
        return answer.errors ? { error: Object.values(answer.errors)[0] } : answer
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
