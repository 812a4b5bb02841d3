// The plugin's entry. The rest is imported only once it is current, so an upgrade takes effect at this very start.
import { refreshCopy } from './refresh.js'

refreshCopy()

export const { name, inject, apply } = await import('./plugin.js')
