// What every part of the page uses: asking the engine, keeping drafts, and a few small components.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.parts.js',
  factory(require) {
    const { createContext, createElement: h, useContext, useEffect, useId, useRef, useState } = require('react')

    /**
     * Holds `api`, `words`, `version`, which rises when the vault changes, and `report`, which says that it did.
     * `report({text, undo: {change}})` also shows an outcome, and `report()` leaves the last one standing.
     */
    const Shared = createContext(null)
    const usePage = () => useContext(Shared)

    /**
     * The latest answer to a GET, or null before the first. It is asked again when memories change.
     * @param {string} route @param {Record<string, unknown>} query @param {number} [pauseMs]
     */
    function useAnswer(route, query, pauseMs = 0) {
      const { api, version } = usePage()
      const [answer, setAnswer] = useState(null)
      useEffect(() => {
        let isLatest = true
        const timer = setTimeout(() => api(route, { query }).then(found => isLatest && setAnswer(found)), pauseMs)
        return () => {
          isLatest = false
          clearTimeout(timer)
        }
      }, [route, JSON.stringify(query), version])
      return answer
    }

    /** Text that was typed and is not saved, by field. It outlives the dialog, but not the window. */
    const drafts = new Map()

    /** @param {string} key @returns {[string | null, (text: string | null) => void]} */
    function useDraft(key) {
      const [draft, setDraft] = useState(drafts.get(key) ?? null)
      function keep(text) {
        if (text === null) drafts.delete(key)
        else drafts.set(key, text)
        setDraft(text)
      }
      return [draft, keep]
    }

    /** Give a ref whose element is scrolled into view whenever there is new `content`. @param {unknown} content */
    function useInView(content) {
      const element = useRef(null)
      useEffect(() => {
        if (content) element.current.scrollIntoView({ block: 'nearest' })
      }, [content])
      return element
    }

    /** Enter and Escape also work a Chinese input method's candidates, which must not act on the page. */
    const isKey = (event, key) => event.key === key && !event.nativeEvent.isComposing

    /** @param {string} text @param {Record<string, unknown>} values */
    const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString())
    /** @param {string} time */
    const minuteOf = time => time.slice(0, 16).replace('T', ' ')
    const Hint = ({ children }) => h('p', { className: 'vm-hint' }, children)
    const Problem = ({ text }) => (text ? h('p', { className: 'vm-error', role: 'alert' }, text) : null)

    /** @param {{label: string, checked: boolean, onChange: (checked: boolean) => void}} props */
    const Tick = ({ label, checked, onChange }) =>
      h('label', { className: 'vm-tick vm-hint' },
        h('input', { type: 'checkbox', checked, onChange: event => onChange(event.target.checked) }), label)

    /** @param {{choices: [string, string][], onChange: (value: string) => void}} props */
    const Select = ({ choices, onChange, ...rest }) =>
      h('select', { ...rest, onChange: event => onChange(event.target.value) },
        choices.map(([value, label]) => h('option', { key: value, value }, label)))

    /** @param {{title: string, hint?: string, children?: any}} props */
    function Part({ title, hint, children }) {
      const id = useId()
      return h('section', { className: 'vm-tight', 'aria-labelledby': id },
        h('h3', { id }, title), hint && h(Hint, null, hint), children)
    }

    /**
     * The value that a field or a memory was given elsewhere while the person typed, and the choice between the two.
     * @param {{text: string, keepMine: () => void, keepTheirs: () => void}} props
     */
    function NewValue({ text, keepMine, keepTheirs }) {
      const { words } = usePage()
      const frame = useInView(true)
      const onMouseDown = event => event.preventDefault() // leaving the field would save, and move the buttons
      return h('div', { className: 'vm-inset vm-tight', ref: frame },
        h('p', { className: 'vm-text' }, text ? words.now_holds + text : words.now_empty),
        h('div', { className: 'vm-line' },
          h('button', { type: 'button', onMouseDown, onClick: keepTheirs }, words.keep_theirs),
          h('button', { type: 'button', onMouseDown, onClick: keepMine }, words.keep_mine)))
    }

    return {
      drafts, fill, Hint, isKey, minuteOf, NewValue, Part, Problem, Select, Shared, Tick, useAnswer, useDraft, useInView,
      usePage,
    }
  },
})
