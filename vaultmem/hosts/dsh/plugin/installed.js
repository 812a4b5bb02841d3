// How this plugin was installed: as a copy of the shim, or as the whole package. See `maintenance/plugin.py`.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const folder = fileURLToPath(new URL('.', import.meta.url))
const root = join(folder, '../../../..')

/** @param {string} file */
const readJson = file => JSON.parse(readFileSync(file, 'utf8'))

/** Null in a copy. */
export const packageRoot = existsSync(join(root, 'vaultmem/hosts/dsh/plugin')) ? root : null

export let bindingFolder = folder

/**
 * Undefined until the plugin is set up.
 * @type {{python: string, vault: string, home: string, profile: string, marks: string, loaded: string,
 *   language: 'en' | 'zh'}}
 */
export let binding

/** @param {string} profileFolder */
export function loadBinding(profileFolder) {
  if (packageRoot) bindingFolder = join(profileFolder, 'vaultmem')
  const file = join(bindingFolder, 'binding.json')
  binding = existsSync(file) ? readJson(file) : undefined
}

/**
 * @type {{tools: {name: string, description: string, parameters: object}[], events: string[], verbs: string[],
 *   routes: Record<string, string[]>}}
 */
export const contract = readJson(join(folder, 'contract.json'))
