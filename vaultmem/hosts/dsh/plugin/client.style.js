// The page's style sheet. Colours come from the host's variables, so light and dark need no code of ours.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.style.js',
  factory: () => ({
    STYLE: `
      .vm { container-type: inline-size; padding-bottom: 24px; font-size: 14px; line-height: 22px;
        color: var(--dsw-alias-label-primary); overflow-wrap: anywhere }
      .vm-stack { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px }
      .vm-tight { display: grid; grid-template-columns: minmax(0, 1fr); gap: 4px }
      .vm-line { display: flex; flex-wrap: wrap; gap: 4px 8px; align-items: center }
      .vm-apart { justify-content: space-between }
      .vm :is(h2, h3, p, ul, dl, dd) { margin: 0 }
      .vm h2 { font-size: 16px; font-weight: 500 }
      .vm h2 + .vm-hint { margin-top: -12px }
      .vm pre { margin: 0; white-space: pre-wrap }
      .vm progress { width: 100%; accent-color: var(--dsw-alias-state-business-primary) }
      .vm h3 { font-size: 14px; font-weight: 600 }
      .vm ul { list-style: none; padding: 0 }
      .vm-hint, .vm-error, .vm-warning { font-size: 12px; line-height: 18px }
      .vm-hint { color: var(--dsw-alias-label-secondary) }
      /* The host's red alone has too little contrast for text. The text colour darkens or lightens it. */
      .vm { --vm-red: color-mix(in srgb, var(--dsw-alias-state-error-primary) 65%, var(--dsw-alias-label-primary)) }
      .vm-error { color: var(--vm-red) }
      .vm-warning { border-left: 2px solid var(--dsw-alias-state-warn-primary); padding-left: 8px }
      .vm .vm-card { border: 1px solid var(--dsw-alias-border-l2); border-radius: 12px; padding: 0 16px }
      .vm .vm-padded { padding: 12px 16px }
      .vm summary { cursor: pointer; border-radius: 4px }
      .vm-card > summary { padding: 12px 0; font-weight: 500 }
      .vm-card h3 { padding: 16px 0 8px }

      .vm-verdict { font-weight: 500; padding-left: 16px; position: relative }
      .vm-verdict::before { content: ''; position: absolute; left: 0; top: 7px; width: 8px; height: 8px;
        border-radius: 50%; background: var(--dsw-alias-state-error-primary) }
      .vm-works::before { background: var(--dsw-alias-state-success-primary) }
      .vm-facts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(200px, 100%), 1fr));
        gap: 8px 16px; padding-top: 8px }

      .vm :is(input, textarea, select, button) { font: inherit; color: inherit; box-sizing: border-box; max-width: 100%;
        border: 1px solid var(--dsw-alias-border-l2); border-radius: 8px; padding: 4px 10px; background: transparent }
      .vm option { background: var(--dsw-alias-bg-layer-2) }
      .vm textarea { resize: vertical; field-sizing: content; min-height: 54px; max-height: 240px }
      .vm textarea, .vm input.vm-wide { width: 100%; display: block }
      .vm ::placeholder { color: var(--dsw-alias-label-tertiary) }
      .vm :focus-visible { outline: 2px solid var(--dsw-alias-state-business-primary); outline-offset: -1px }
      .vm [aria-invalid=true] { border-color: var(--dsw-alias-state-error-primary) }
      .vm button { cursor: pointer; padding: 4px 12px; font-size: 13px }
      .vm :is(button, a):hover { background: var(--dsw-alias-interactive-bg-hover) }
      .vm button:is(:disabled, [aria-disabled=true]) { opacity: .4; cursor: default }
      .vm .vm-quiet { border: 0; border-radius: 6px; padding: 1px 6px; font-size: 12px; text-decoration: none;
        color: var(--dsw-alias-state-business-primary) }
      .vm .vm-danger { color: var(--vm-red); border-color: currentColor }
      .vm .vm-danger:hover { background: transparent; text-decoration: underline }
      .vm input:is([type=checkbox], [type=radio]) { margin: 0; flex: none; accent-color: var(--dsw-alias-state-business-primary) }
      .vm input[type=checkbox]:focus-visible { outline-offset: 2px }
      .vm-tick { display: flex; gap: 6px; align-items: center; cursor: pointer }
      .vm input[role=switch] { appearance: none; width: 36px; height: 20px; padding: 2px; border: 0;
        border-radius: 10px; cursor: pointer; background: var(--dsw-alias-border-l4) }
      .vm input[role=switch]::before { content: ''; display: block; width: 16px; height: 16px; border-radius: 50%;
        background: #fff; transition: transform .15s }
      .vm input[role=switch]:checked { background: var(--dsw-alias-state-business-primary) }
      .vm input[role=switch]:checked::before { transform: translateX(16px) }

      .vm [role=tablist] { display: flex; flex-wrap: wrap; border-bottom: 1px solid var(--dsw-alias-border-l2) }
      .vm [role=tab] { border: 0; border-bottom: 2px solid transparent; border-radius: 0; padding: 6px 12px;
        font-size: 14px; color: var(--dsw-alias-label-secondary) }
      .vm [role=tab][aria-selected=true] { color: inherit; border-color: var(--dsw-alias-state-business-primary) }

      .vm-row { padding: 10px 0; border-top: 1px solid var(--dsw-alias-border-l1) }
      .vm-row:first-child { border-top: 0 }
      .vm-label { flex: 1 1 170px; min-width: 0 }
      .vm-row input[type=text]:not(.vm-wide) { width: 150px }
      .vm-row input[type=text][inputmode] { width: 100px; text-align: right }
      .vm [aria-pressed=true] { font-weight: 600; border-color: var(--dsw-alias-state-business-primary) }
      .vm-filters > select { flex: 1 1 100px; min-width: 0 }
      .vm-text { white-space: pre-line }
      .vm .vm-source { border-left: 2px solid var(--dsw-alias-border-l3); padding-left: 8px }
      .vm-actions { gap: 0 2px; margin-left: -6px }
      .vm-inset { border-radius: 8px; padding: 10px 12px; background: var(--dsw-alias-interactive-bg-hover) }
      .vm-preview { max-height: 240px; overflow-y: auto }
      .vm-outcome { position: sticky; bottom: 8px; flex-wrap: nowrap; border-radius: 8px; padding: 8px 12px;
        border: 1px solid var(--dsw-alias-border-l3); background: var(--dsw-alias-bg-layer-2);
        box-shadow: var(--dsw-elevation-prominent) }
      .vm-outcome p { flex: 1 }
      .vm-outcome button { flex: none }
      .vm * { scroll-margin-bottom: calc(var(--vm-outcome-height, 0px) + 48px) }

      @container (max-width: 400px) {
        .vm .vm-card { padding-inline: 12px }
        .vm [role=tab] { padding-inline: 8px }
      }
      /* DSH's side list would take half of a narrow dialog. While this page is open, it runs along the top. */
      @media (max-width: 640px) {
        [role=dialog]:has(.vm) { flex-direction: column }
        [role=dialog]:has(.vm) > nav { width: auto; gap: 8px; padding-top: 16px }
        [role=dialog]:has(.vm) > nav > :last-child { flex-flow: row wrap; gap: 0 }
        [role=dialog]:has(.vm) > nav button { height: 32px; padding-block: 0 }
        [role=dialog]:has(.vm) > nav + * { min-height: 0 }
        [role=dialog]:has(.vm) > nav + * > :first-child:not(:has(.vm)) { position: absolute; top: -4px; right: 0 }
        [role=dialog]:has(.vm) .vm { padding-top: 12px }
      }
    `,
  }),
})
