// The two tabs that list memories: all of them, and what has happened lately.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.lists.js',
  async factory(require) {
    const { createElement: h, Fragment, useState } = require('react')
    const { fill, Hint, minuteOf, Part, Problem, Select, Tick, useAnswer, usePage } = await require.async('./client.parts.js')
    const { Memory } = await require.async('./client.memory.js')

    const TYPING_PAUSE_MS = 250
    const AT_A_TIME = 20
    const MEMORY_ID = /^m\W?\d+$/i
    const UNFILTERED = { query: '', scope: '', kind: '', importance: '', state: 'current', limit: AT_A_TIME }

    const rows = memories => memories.map(memory => h(Memory, { key: memory.id, memory }))

    /** @param {{companion: boolean, showCompanion: (isShown: boolean) => void}} props */
    function Memories({ companion, showCompanion }) {
      const { words } = usePage()
      const [filters, setFilters] = useState(UNFILTERED)
      const found = useAnswer('memories', { ...filters, companion }, filters.query ? TYPING_PAUSE_MS : 0)
      const narrow = changes => setFilters({ ...filters, limit: AT_A_TIME, ...changes })
      const select = (name, choices) =>
        h(Select, { 'aria-label': words[name], value: filters[name], choices, onChange: value => narrow({ [name]: value }) })
      // A project leaves the choices with its last memory, and the companion when it is hidden again.
      const scopes = found?.scopes ?? []
      if (filters.scope && found?.scopes && !scopes.some(([scope]) => scope === filters.scope)) narrow({ scope: '' })
      const nothing = MEMORY_ID.test(filters.query.normalize('NFKC').trim()) ? words.nothing_by_id : words.nothing
      const whyEmpty = scopes.length || filters.query ? nothing : words.nothing_yet
      const search = { type: 'search', 'aria-label': words.search, placeholder: words.search, className: 'vm-wide' }
      return h(Fragment, null,
        h('input', { ...search, onChange: event => narrow({ query: event.target.value }) }),
        h('div', { className: 'vm-line vm-filters' },
          select('scope', [['', words.every_scope], ...scopes]),
          select('kind', [['', words.every_kind], ...found?.kinds ?? []]),
          select('importance', [['', words.every_importance], ...Object.entries(words.importances)]),
          select('state', Object.entries(words.shown_states))),
        h('div', { className: 'vm-line vm-apart' },
          h(Tick, { label: words.companion, checked: companion, onChange: showCompanion }),
          found?.memories && h('p', { className: 'vm-hint', 'aria-live': 'polite' }, fill(words.total, found))),
        h(Problem, { text: found?.error }),
        found?.total === 0 && h(Hint, null, whyEmpty),
        found?.total > 0 && h('ul', { className: 'vm-card vm-memories' }, rows(found.memories)),
        found?.total > filters.limit
          && h('button', { onClick: () => narrow({ limit: filters.limit + AT_A_TIME }) }, words.more))
    }

    /** @param {{learned: any[]}} props */
    function Learned({ learned }) {
      const { words } = usePage()
      const item = ({ memory, what, time, replaces, replaced_by: successor, change }) =>
        h(Memory, { key: memory.id, memory, change, when: `${words.whats[what]} ${minuteOf(time)}` },
          replaces && h(Hint, null, fill(words.replaces, { text: replaces })),
          successor && h(Hint, null, fill(words.replaced_by, { text: successor })))
      return h(Part, { title: words.learned, hint: !learned.length && words.nothing_learned },
        learned.length > 0 && h('ul', { className: 'vm-card' }, learned.map(item)))
    }

    /** @param {{dropped: any[]}} props */
    function Dropped({ dropped }) {
      const { words } = usePage()
      const item = (each, key) => h('li', { key, className: 'vm-row' },
        h('p', null, each.text),
        h(Hint, null, [fill(words.why, each), each.place, minuteOf(each.time)].join(' · ')))
      return h(Part, { title: words.dropped, hint: dropped.length ? words.dropped_hint : words.nothing_dropped },
        dropped.length > 0 && h('ul', { className: 'vm-card' }, dropped.map(item)))
    }

    /** @param {{turn: any}} props */
    function LastTurn({ turn }) {
      const { words } = usePage()
      if (!turn || turn.hidden) return h(Part, { title: words.turn, hint: turn ? words.turn_hidden : words.no_turn })
      const quoted = lines => lines.map(line => h('li', { key: line, className: 'vm-row' }, line))
      function group(name, items = rows) {
        const title = fill(words[name], { count: turn[name].length })
        return turn[name].length
          ? h('details', { className: 'vm-card' }, h('summary', null, title), h('ul', null, items(turn[name])))
          : h(Hint, null, title)
      }
      return h(Part, { title: words.turn, hint: `${turn.place} · ${minuteOf(turn.time)}` },
        group('matched'), group('standing'), group('quotations', quoted))
    }

    /** @param {{companion: boolean, showCompanion: (isShown: boolean) => void}} props */
    function Recent({ companion, showCompanion }) {
      const { words } = usePage()
      const found = useAnswer('recent', { companion })
      return h(Fragment, null,
        h(Tick, { label: words.companion, checked: companion, onChange: showCompanion }),
        h(Problem, { text: found?.error }),
        found?.learned && h(Fragment, null, h(LastTurn, found), h(Learned, found), h(Dropped, found)))
    }

    return { Memories, Recent }
  },
})
