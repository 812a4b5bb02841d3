// A file for each session that was served, so that the next start can catch up on it. The shim writes it, since
// a turn may have had no engine. It also holds what the shim knew and DSH's log does not say.
import { appendFile, mkdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { binding } from './installed.js'

/**
 * What holds from one event of a session on.
 * @typedef {{seq: number, directory?: string, hasGuests?: boolean}} Finding
 */

/** @param {string} id */
const fileOf = id => join(binding.marks, encodeURIComponent(id))

/** Marks a session as served. It never throws. @param {string} id @param {Finding} [finding] */
export async function mark(id, finding) {
  try {
    await mkdir(binding.marks, { recursive: true, mode: 0o700 })
    await appendFile(fileOf(id), finding ? `${JSON.stringify(finding)}\n` : '')
  } catch {
    // The session is still caught up when it is resumed.
  }
}

/** @param {string} id @returns {Promise<Finding[]>} */
export async function markedFindings(id) {
  const text = await readFile(fileOf(id), 'utf8').catch(() => '')
  return text.split('\n').flatMap(line => {
    try {
      return [JSON.parse(line)]
    } catch {
      return [] // empty, or cut short by a crash
    }
  })
}
