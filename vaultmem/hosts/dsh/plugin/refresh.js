// Bringing a copy of the shim up to date after vaultmem was upgraded.
import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
// The query gives it a place of its own in the module cache, so that the others import the new file.
import { engineCommand } from './python.js?before-refresh'

const WAIT_MS = 30_000
const folder = fileURLToPath(new URL('.', import.meta.url))

/** The manifest is left out, since the copy's has a version added. @param {string} source */
function isCurrent(source) {
  const isSame = name => readFileSync(join(source, name)).equals(readFileSync(join(folder, name)))
  try {
    return readdirSync(source).every(name => name === 'package.json' || name.startsWith('.') || isSame(name))
  } catch {
    return false
  }
}

/** The engine rewrites the copy as it starts, and then ends, having no input. */
export function refreshCopy() {
  let binding
  try {
    binding = JSON.parse(readFileSync(join(folder, 'binding.json'), 'utf8'))
  } catch {
    return // a package, which pnpm keeps current
  }
  if (isCurrent(binding.shim)) return
  const { program, args, options } = engineCommand(binding, folder)
  spawnSync(program, args, { ...options, stdio: 'ignore', timeout: WAIT_MS })
}
