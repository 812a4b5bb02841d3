// The card at the top of the page: whether memory works, and in which vault.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.status.js',
  async factory(require) {
    const { createElement: h, useEffect, useState } = require('react')
    const { fill, Hint, Problem, usePage } = await require.async('./client.parts.js')

    const EVERY_MS = 3000

    /** @param {{status: any}} props */
    function Details({ status }) {
      const { words } = usePage()
      const facts = {
        worker: words.states[status.worker] + (status.backlog_messages ? fill(words.backlog, status) : ''),
        prompt: words.routes[status.prompt || 'unknown'],
        sessions: fill(words.sessions_value, { open: status.open_sessions, all: status.counts.sessions }),
        holds: fill(words.holds_value, status.counts),
        spend: fill(status.daily_tokens ? words.spend_value : words.spend_uncapped, status),
        last_error: status.failure || words.none,
        version: status.version,
      }
      return h('details', null,
        h('summary', { className: 'vm-hint' }, words.details),
        h('dl', { className: 'vm-facts' }, Object.entries(facts).map(([name, value]) =>
          h('div', { key: name }, h('dt', { className: 'vm-hint' }, words[name]), h('dd', null, value)))))
    }

    /** @param {{vault: string, onNews: () => void}} props `onNews`: the lists may be out of date. */
    function Status({ vault, onNews }) {
      const { api, words } = usePage()
      const [status, setStatus] = useState(null)
      useEffect(() => {
        let timer, seen
        let isOpen = true
        async function look() {
          const found = await api('status')
          if (!isOpen) return
          const marks = JSON.stringify([found.revision, found.counts, found.last_success, found.backlog_messages, found.items_dropped])
          if (seen && marks !== seen) onNews()
          seen = marks
          setStatus(found)
          timer = setTimeout(look, EVERY_MS)
        }
        look()
        return () => {
          isOpen = false
          clearTimeout(timer)
        }
      }, [vault])
      const className = status?.works ? 'vm-verdict vm-works' : 'vm-verdict'
      return h('div', { className: 'vm-card vm-padded vm-tight vm-status' },
        status && h('p', { className, 'aria-live': 'polite' }, status.error ?? status.sentence),
        status?.notices?.map(text => h(Problem, { key: text, text })),
        h(Hint, null, words.vault_is + vault),
        status?.counts && h(Details, { status }))
    }

    return { Status }
  },
})
