// Forgetting a memory: shows what would go, and only then offers to do it.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.forgetting.js',
  async factory(require) {
    const { createElement: h, useEffect, useState } = require('react')
    const { fill, Hint, Problem, Tick, usePage } = await require.async('./client.parts.js')

    /** @param {{memory: any, close: () => void, dropDrafts: () => void}} props */
    function Forgetting({ memory, close, dropDrafts }) {
      const { api, words, report } = usePage()
      const [taken, setTaken] = useState([])
      const [preview, setPreview] = useState(null)
      const [isBusy, setBusy] = useState(false)
      const body = { id: memory.id, words: taken }
      useEffect(() => {
        let isLatest = true
        api('forget', { body }).then(answer => isLatest && setPreview({ ...answer, taken }))
        return () => {
          isLatest = false
        }
      }, [taken])
      const isReady = preview?.groups && preview.taken === taken && !isBusy
      async function forget() {
        if (!isReady) return
        setBusy(true)
        const { error, remaining, warning } = await api('forget', { body: { ...body, confirmed: true } })
        setBusy(false)
        if (error) return setPreview({ ...preview, error })
        dropDrafts()
        const rest = remaining.length ? fill(words.forget_remaining, { notes: remaining.join(', ') }) : ''
        report({ text: `${words.outcomes.forget}${rest} ${warning}`.trim() })
      }
      const offered = taken.length ? taken : preview?.words ?? []
      const group = ([heading, items]) => h('div', { key: heading },
        h('p', null, heading),
        h('ul', { className: 'vm-hint vm-source' }, items.map((item, key) => h('li', { key }, item))))
      return h('div', { className: 'vm-inset vm-tight', role: 'group', 'aria-label': words.actions.forget },
        h('p', { 'aria-live': 'polite' }, h('b', null, preview ? words.forget_warning : words.working)),
        h('div', { className: 'vm-preview vm-tight' }, preview?.groups?.map(group)),
        offered.length > 0 && h(Tick, {
          label: fill(words.forget_words, { words: offered.join(', ') }),
          checked: taken.length > 0,
          onChange: isTicked => setTaken(isTicked ? offered : []),
        }),
        h(Hint, null, words.forget_reach),
        h(Problem, { text: preview?.error }),
        h('div', { className: 'vm-line' },
          h('button', { className: 'vm-danger', onClick: forget, 'aria-disabled': !isReady }, words.forget_confirm),
          h('button', { onClick: close, autoFocus: true }, words.cancel)))
    }

    return { Forgetting }
  },
})
