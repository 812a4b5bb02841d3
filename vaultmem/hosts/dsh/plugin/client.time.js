// The form for a memory's time.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.time.js',
  async factory(require) {
    const { createElement: h, useId, useState } = require('react')
    const { Hint, usePage } = await require.async('./client.parts.js')

    /** @param {{memory: any, save: (time: Record<string, string>) => Promise<boolean>, close: () => void}} props */
    function TimeForm({ memory, save, close }) {
      const { words } = usePage()
      const id = useId()
      const stored = Object.fromEntries(['date', 'repeat', 'lunar', 'until'].map(name => [name, memory[name] ?? '']))
      const [time, setTime] = useState(stored)
      const isChanged = Object.keys(stored).some(name => time[name] !== stored[name])
      async function onSubmit(event) {
        event.preventDefault()
        const isDone = isChanged && await save(time)
        if (isDone) close()
      }
      function field(name, tag, more, children) {
        const onChange = event => setTime({ ...time, [name]: event.target.value })
        return h('div', { className: 'vm-line' },
          h('label', { htmlFor: id + name }, words.time[name]),
          h(tag, { id: id + name, value: time[name], onChange, ...more }, children))
      }
      const repeats = Object.entries(words.repeats)
        .map(([name, label]) => h('option', { key: name, value: name === 'once' ? '' : name }, label))
      return h('form', { className: 'vm-inset vm-tight', 'aria-label': words.actions.time, onSubmit },
        field('date', 'input', { type: 'date', autoFocus: true }),
        field('repeat', 'select', {}, repeats),
        field('lunar', 'input', { type: 'text', placeholder: words.time.lunar_example }),
        field('until', 'input', { type: 'date' }),
        h(Hint, null, words.time.hint),
        h('div', { className: 'vm-line' },
          h('button', { type: 'submit', disabled: !isChanged }, words.save),
          h('button', { type: 'button', onClick: close }, words.cancel)))
    }

    return { TimeForm }
  },
})
