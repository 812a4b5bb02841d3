// Forgetting a memory: shows what would go, and only then offers to do it.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.forgetting.js',
  async factory(require) {
    const { createElement: h, useEffect, useState } = require('react')
    const { fill, Hint, Problem, Tick, useInView, usePage } = await require.async('./client.parts.js')

    /**
     * The other memories from the same messages. Each is kept until its tick is taken off.
     * @param {{others: {id: string, text: string}[], unticked: string[], setUnticked: (ids: string[]) => void}} props
     */
    function Others({ others, unticked, setUnticked }) {
      const { words } = usePage()
      function choice({ id, text }) {
        const isKept = !unticked.includes(id)
        const onChange = () => setUnticked(isKept ? [...unticked, id] : unticked.filter(each => each !== id))
        return h('label', { key: id, className: 'vm-tick' },
          h('input', { type: 'checkbox', checked: isKept, onChange }),
          fill(words.forget_keep, { text }),
          !isKept && h('b', null, words.forget_goes_too))
      }
      return h('div', null, h('p', null, h('b', null, words.forget_others)), others.map(choice))
    }

    /** @param {{memory: any, close: () => void, dropDrafts: () => void}} props */
    function Forgetting({ memory, close, dropDrafts }) {
      const { api, words, report } = usePage()
      const [taken, setTaken] = useState([])
      const [unticked, setUnticked] = useState([])
      const [preview, setPreview] = useState(null)
      const [isBusy, setBusy] = useState(false)
      const body = { id: memory.id, words: taken, keep_others: true, except_for: unticked }
      const asked = JSON.stringify(body)
      useEffect(() => {
        let isLatest = true
        api('forget', { body }).then(answer => isLatest && setPreview({ ...answer, asked }))
        return () => {
          isLatest = false
        }
      }, [asked])
      const panel = useInView(preview) // the answer makes it taller, which would push its buttons out of view
      const isReady = preview?.groups && preview.asked === asked && !isBusy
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
        h('p', null, h('b', null, heading)),
        h('ul', { className: 'vm-source' }, items.map((item, key) => h('li', { key }, item))))
      const frame = { className: 'vm-inset vm-tight', ref: panel }
      return h('div', { ...frame, role: 'group', 'aria-label': words.actions.forget },
        h('p', { 'aria-live': 'polite' }, h('b', null, preview ? words.forget_warning : words.working)),
        h('div', { className: 'vm-preview vm-tight', style: { maxHeight: '42vh' }, tabIndex: 0 },
          preview?.others?.length > 0 && h(Others, { others: preview.others, unticked, setUnticked }),
          preview?.groups?.map(group)),
        offered.length > 0 && h(Tick, {
          label: fill(words.forget_words, { words: offered.join(', ') }),
          checked: taken.length > 0,
          onChange: isTicked => setTaken(isTicked ? offered : []),
        }),
        h(Hint, null, words.forget_also, words.forget_reach),
        h(Problem, { text: preview?.error }),
        h('div', { className: 'vm-line' },
          h('button', { className: 'vm-danger', onClick: forget, 'aria-disabled': !isReady }, words.forget_confirm),
          h('button', { onClick: close, autoFocus: true }, words.cancel)))
    }

    return { Forgetting }
  },
})
