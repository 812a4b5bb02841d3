// The tab of people and topics: a list of them, and all that is known of one.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.subjects.js',
  async factory(require) {
    const { createElement: h, Fragment, useState } = require('react')
    const { fill, Hint, Part, Problem, Tick, useAnswer, usePage } = await require.async('./client.parts.js')
    const { Memory } = await require.async('./client.memory.js')

    const otherNames = (words, { aliases }) => aliases.length > 0 && fill(words.also_called, { names: aliases.join(', ') })

    const folded = text => text.normalize('NFKC').trim().toLowerCase()

    /** @param {{companion: boolean, isBack: boolean, choose: (name: string) => void}} props */
    function List({ companion, isBack, choose }) {
      const { words } = usePage()
      const [typed, setTyped] = useState('')
      const found = useAnswer('subjects', { companion })
      const matches = ({ name, aliases }) => [name, ...aliases].some(each => folded(each).includes(folded(typed)))
      const shown = found?.subjects?.filter(matches)
      const item = subject => h('li', { key: subject.name, className: 'vm-row vm-tight vm-subject' },
        h('div', null, h('button', { onClick: () => choose(subject.name) }, subject.name)),
        h(Hint, null, [fill(words.total, { total: subject.memories }), otherNames(words, subject)].filter(Boolean).join(' · ')))
      const search = { type: 'search', 'aria-label': words.find_subject, placeholder: words.find_subject }
      return h(Fragment, null,
        h('input', { ...search, className: 'vm-wide', autoFocus: isBack, onChange: event => setTyped(event.target.value) }),
        h(Problem, { text: found?.error }),
        shown?.length === 0 && h(Hint, null, found.subjects.length ? words.no_such_subject : words.no_subjects),
        shown?.length > 0 && h('ul', { className: 'vm-card' }, shown.map(item)))
    }

    /** @param {{name: string, companion: boolean, back: () => void}} props */
    function Subject({ name, companion, back }) {
      const { words } = usePage()
      const found = useAnswer('subjects', { name, companion })
      const group = key => found[key].length > 0 && h(Part, { title: words[key] },
        h('ul', { className: 'vm-card' }, found[key].map(memory => h(Memory, { key: memory.id, memory }))))
      return h(Fragment, null,
        h('div', { className: 'vm-line vm-apart' },
          h('button', { onClick: back, autoFocus: true }, words.all_subjects),
          found?.subject?.uri && h('a', { className: 'vm-quiet', href: found.subject.uri }, words.open)),
        h(Problem, { text: found?.error }),
        found?.subject && h(Fragment, null,
          h(Part, { title: found.subject.name, hint: otherNames(words, found.subject) }),
          group('holding'),
          group('timeline')))
    }

    /** @param {{companion: boolean, showCompanion: (isShown: boolean) => void}} props */
    function Subjects({ companion, showCompanion }) {
      const { words } = usePage()
      const [name, setName] = useState(null) // empty after going back, when the button with the focus is gone
      return h(Fragment, null,
        h(Tick, { label: words.companion, checked: companion, onChange: showCompanion }),
        name
          ? h(Subject, { name, companion, back: () => setName('') })
          : h(List, { companion, isBack: name === '', choose: setName }))
    }

    return { Subjects }
  },
})
