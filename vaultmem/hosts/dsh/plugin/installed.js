// What `vaultmem dsh install` wrote beside this file.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

/** @param {string} name */
const readJson = name => JSON.parse(readFileSync(new URL(name, import.meta.url), 'utf8'))

export const folder = fileURLToPath(new URL('.', import.meta.url))

/**
 * @type {{python: string, vault: string, home: string, profile: string, marks: string, loaded: string,
 *   language: 'en' | 'zh'}}
 */
export const binding = readJson('binding.json')

/**
 * @type {{tools: {name: string, description: string, parameters: object}[], events: string[], verbs: string[],
 *   routes: Record<string, string[]>}}
 */
export const contract = readJson('contract.json')
