// The form for a memory's time.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.time.js',
  async factory(require) {
    const { createElement: h, useId } = require('react')
    const { Hint, usePage } = await require.async('./client.parts.js')
    const { fieldsOf, useEditing } = await require.async('./client.editing.js')

    /** @param {{memory: any, revise: (action: string, body: object) => Promise<any>, close: () => void}} props */
    function TimeForm({ memory, revise, close }) {
      const { words } = usePage()
      const id = useId()
      const bodyOf = time => ({ time })
      const { typed, type, save, finish, warning } = useEditing({ memory, action: 'time', bodyOf, revise, close })
      const stored = Object.fromEntries(Object.entries(fieldsOf(memory, 'time')).map(([name, value]) => [name, value ?? '']))
      const time = typed ?? stored
      const isChanged = Object.keys(stored).some(name => time[name] !== stored[name])
      function onSubmit(event) {
        event.preventDefault()
        if (isChanged) save()
      }
      function field(name, tag, more, children) {
        const onChange = event => type({ ...time, [name]: event.target.value })
        return h('div', { className: 'vm-line' },
          h('label', { htmlFor: id + name }, words.time[name]),
          h(tag, { id: id + name, value: time[name], onChange, ...more }, children))
      }
      const repeats = Object.entries(words.repeats)
        .map(([name, label]) => h('option', { key: name, value: name === 'once' ? '' : name }, label))
      return h('form', { className: 'vm-inset vm-tight', 'aria-label': words.actions.time, onSubmit },
        field('date', 'input', { type: 'date', autoFocus: true }),
        field('repeat', 'select', { disabled: time.lunar.trim() !== '' }, repeats), // a lunar day repeats each year
        field('lunar', 'input', { type: 'text', placeholder: words.time.lunar_example }),
        field('until', 'input', { type: 'date' }),
        h(Hint, null, words.time.hint),
        warning,
        h('div', { className: 'vm-line' },
          h('button', { type: 'submit', disabled: !isChanged }, words.save),
          h('button', { type: 'button', onClick: finish }, words.cancel)))
    }

    return { TimeForm }
  },
})
