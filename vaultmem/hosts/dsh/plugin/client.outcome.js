// The bar that says what was just done, and offers to take it back.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.outcome.js',
  async factory(require) {
    const { createElement: h, useEffect, useRef, useState } = require('react')
    const { fill, Problem, usePage } = await require.async('./client.parts.js')

    const HEIGHT = '--vm-outcome-height'
    const OFFERED_MS = 10 * 60_000

    /**
     * @typedef {{text: string, undo?: {change: number | null}, undone?: string, problem?: string,
     *   isPrivate?: boolean}} Done
     * Undo is offered only if there is a `change`. `undone` is the text of the outcome that this one took back.
     * `isPrivate` says that it quotes a companion memory.
     */

    /** The last outcome outlives the dialog, which one Escape closes, and which saves a field as it does. */
    let last = null

    /**
     * Keep the outcome that the bar shows. A recent offer to undo comes back when the page is opened again.
     * @param {string} vault A change's number means another change in another vault.
     */
    function useOutcome(vault) {
      function standingOffer(withPrivate) {
        const isRecent = last?.vault === vault && Date.now() - last.time < OFFERED_MS
        const offer = isRecent && last.outcome.undo?.change ? last.outcome : null
        return offer?.isPrivate && !withPrivate ? null : offer
      }
      const [outcome, setOutcome] = useState(() => standingOffer(false))
      return {
        outcome,
        show(latest) {
          last = latest && { outcome: latest, vault, time: Date.now() }
          setOutcome(latest)
        },
        fail: problem => setOutcome(shown => shown && { ...shown, problem }),
        showPrivate(isShown) {
          if (isShown) setOutcome(outcome ?? standingOffer(true))
          else if (outcome?.isPrivate) setOutcome(null)
        },
      }
    }

    /**
     * Word the answer of the `undo` route, naming the memories that went or came back, or else what had been done.
     * @param {any} words @param {any} answer @param {Done} taken @returns {Done}
     */
    function outcomeOfUndo(words, { change, removed, restored }, taken) {
      if (taken.undone) return { text: fill(words.undone.again, { text: taken.undone }), undo: { change } }
      const named = [
        ...removed.map(text => fill(words.undone.removed, { text })),
        ...restored.map(text => fill(words.undone.restored, { text })),
      ]
      const details = named.length ? named : [fill(words.undone.other, taken)]
      return { text: [words.outcomes.undo, ...details].join(' '), undo: { change }, undone: taken.text }
    }

    /** @param {{outcome: Done, fail: (problem: string) => void, dismiss: () => void}} props */
    function Outcome({ outcome, fail, dismiss }) {
      const { api, words, report } = usePage()
      const bar = useRef(null)
      const isBusy = useRef(false)
      // The button that was pressed may go with its memory, and the keyboard would be left with no place.
      useEffect(() => {
        const rescue = () => document.activeElement === document.body && bar.current?.focus({ preventScroll: true })
        const observer = new MutationObserver(rescue)
        observer.observe(bar.current.parentElement, { childList: true, subtree: true })
        rescue()
        return () => observer.disconnect()
      }, [outcome])
      // What is scrolled into view has to stop above the bar, whose height depends on its text.
      useEffect(() => {
        const { style } = bar.current.parentElement
        const observer = new ResizeObserver(([{ target }]) => style.setProperty(HEIGHT, `${target.offsetHeight}px`))
        observer.observe(bar.current)
        return () => {
          observer.disconnect()
          style.removeProperty(HEIGHT)
        }
      }, [])
      async function undo() {
        if (isBusy.current) return
        isBusy.current = true
        const answer = await api('undo', { body: { change: outcome.undo.change } })
        isBusy.current = false
        if (answer.error) fail(answer.error)
        else report({ ...outcomeOfUndo(words, answer, outcome), isPrivate: outcome.isPrivate })
      }
      function close() {
        const chosenTab = bar.current.parentElement.querySelector('[role=tab][aria-selected=true]')
        chosenTab.focus({ preventScroll: true }) // the button is about to go
        dismiss()
      }
      return h('div', { className: 'vm-outcome vm-line', role: 'status', tabIndex: -1, ref: bar },
        h('div', { style: { flex: 1, minWidth: 0 } }, h('p', null, outcome.text), h(Problem, { text: outcome.problem })),
        outcome.undo?.change && h('button', { onClick: undo }, words.actions.undo),
        h('button', { className: 'vm-quiet', 'aria-label': words.dismiss, onClick: close }, '✕'))
    }

    return { Outcome, outcomeOfUndo, useOutcome }
  },
})
